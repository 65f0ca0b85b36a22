"""HuBERT, the network of AVES. wav2vec 2.0 has the same one, and differs only in how it was trained."""

import math
from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from wildear.learning.networks.encoder import EncoderNetwork
from wildear.learning.networks.transformer import Block

KERNELS = (10, 3, 3, 3, 3, 2, 2)
STRIDES = (5, 2, 2, 2, 2, 2, 2)

_LARGE = {"width": 1024, "depth": 24, "heads": 16, "inner": 4096}
SIZES: dict[str, dict[str, Any]] = {
    "small": {"width": 192, "depth": 4, "heads": 3, "inner": 768, "channels": 128, "dropout": 0.0, "layer_drop": 0.0},
    "base": {"width": 768, "depth": 12, "heads": 12, "inner": 3072},
    "large": _LARGE
    | {"norm_first": True, "convolution_norm": "layer", "normalise": True}
    | {"dropout": 0.0, "layer_drop": 0.0, "front_end_gradient": 1.0},
    "birdaves-large": _LARGE,
}
"""`large` is stock HuBERT-large, as in the AVES paper. BirdAVES's large models keep the design of `base`."""


class Convolution(nn.Module):
    """A "group" norm scales each channel over all time, and a "layer" norm each frame over all channels."""

    def __init__(self, inputs: int, channels: int, kernel: int, stride: int, *, norm: str | None, bias: bool) -> None:
        super().__init__()
        self.conv = nn.Conv1d(inputs, channels, kernel, stride, bias=bias)
        nn.init.kaiming_normal_(self.conv.weight)
        self.layer_norm: nn.Module = nn.Identity()
        if norm:
            self.layer_norm = nn.GroupNorm(channels, channels) if norm == "group" else nn.LayerNorm(channels)

    def forward(self, features: Tensor) -> Tensor:
        features = self.conv(features)
        if isinstance(self.layer_norm, nn.LayerNorm):
            return F.gelu(self.layer_norm(features.transpose(1, 2)).transpose(1, 2))
        return F.gelu(self.layer_norm(features))


class Positions(nn.Module):
    """A wide, grouped convolution, whose weights are a direction and a length for each place in the kernel."""

    def __init__(self, width: int, kernel: int, groups: int) -> None:
        super().__init__()
        self.kernel, self.groups = kernel, groups
        self.weight_v = nn.Parameter(torch.randn(width, width // groups, kernel) * math.sqrt(4 / (kernel * width)))
        self.weight_g = nn.Parameter(self._lengths().detach())
        self.bias = nn.Parameter(torch.zeros(width))

    @property
    def weight(self) -> Tensor:
        return self.weight_v * (self.weight_g / self._lengths())

    def forward(self, frames: Tensor) -> Tensor:
        mixed = F.conv1d(frames.transpose(1, 2), self.weight, self.bias, padding=self.kernel // 2, groups=self.groups)
        return F.gelu(mixed[..., : frames.shape[1]]).transpose(1, 2)

    def _lengths(self) -> Tensor:
        return self.weight_v.square().sum(dim=(0, 1), keepdim=True).sqrt()


class Hubert(EncoderNetwork):
    """The input is `(batch, samples)`, and the defaults are AVES-base.

    `normalise` is for `encoding.front_ends`, which then standardises the samples. The gradient that reaches the
    convolutions is multiplied by `front_end_gradient`.
    """

    def __init__(
        self,
        *,
        width: int = 768,
        depth: int = 12,
        heads: int = 12,
        inner: int = 3072,
        channels: int = 512,
        norm_first: bool = False,
        normalise: bool = False,
        convolution_norm: Literal["group", "layer"] = "group",
        convolution_bias: bool = False,
        projection_norm: bool = True,
        position_kernel: int = 128,
        position_groups: int = 16,
        dropout: float = 0.1,
        layer_drop: float = 0.05,
        front_end_gradient: float = 0.1,
    ) -> None:
        super().__init__()
        if min(width, depth, heads, inner, channels, position_kernel, position_groups) < 1:
            raise ValueError("every size must be at least 1")
        if width % heads or width % position_groups:
            raise ValueError("width must be a multiple of heads and of position_groups")
        if convolution_norm not in ("group", "layer"):
            raise ValueError('convolution_norm must be "group" or "layer"')
        self.width, self.depth, self.norm_first = width, depth, norm_first
        self.layer_drop, self.front_end_gradient = layer_drop, front_end_gradient
        self.convolutions = nn.Sequential()
        for index, (kernel, stride) in enumerate(zip(KERNELS, STRIDES, strict=True)):
            norm = convolution_norm if index == 0 or convolution_norm == "layer" else None
            inputs = channels if index else 1
            self.convolutions.append(Convolution(inputs, channels, kernel, stride, norm=norm, bias=convolution_bias))
        self.projection_norm = nn.LayerNorm(channels) if projection_norm else nn.Identity()
        self.projection = nn.Linear(channels, width)
        self.positions = Positions(width, position_kernel, position_groups)
        self.layer_norm = nn.LayerNorm(width)
        self.layers = nn.ModuleList(
            Block(width, heads, inner, norm_first=norm_first, dropout=dropout) for _ in range(depth)
        )
        self.dropout = nn.Dropout(dropout)
        for module in self.layers.modules():
            if isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=0.02)
                nn.init.zeros_(module.bias)

    @property
    def front_end(self) -> nn.Module:
        return self.convolutions

    def extract(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        features = self.convolutions(inputs[:, None])
        if self.training and features.requires_grad:
            features.register_hook(lambda gradient: gradient * self.front_end_gradient)
        projected = self.projection(self.projection_norm(features.transpose(1, 2)))
        return self.dropout(projected), features.float().square().mean()

    def contextualise(self, features: Tensor, depth: int | None = None) -> list[Tensor]:
        frames = features + self.positions(features)
        layers = [frames := self.dropout(frames if self.norm_first else self.layer_norm(frames))]
        for block in self.layers[:depth]:
            if self.training and self.layer_drop and torch.rand(()) < self.layer_drop:
                # A gradient of zero, since processes that train together wait for one from every weight.
                frames = frames + 0 * sum(weight.flatten()[0] for weight in block.parameters())
            else:
                frames = block(frames)
            layers.append(frames)
        if self.norm_first and len(layers) > self.depth:
            layers[-1] = self.layer_norm(layers[-1])
        return layers
