"""Whisper's encoder, on a clip's true length and not padded to 30 s. Its first blocks are the shipped encoder."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from wildear.learning.networks.encoder import EncoderNetwork
from wildear.learning.networks.transformer import Block

POSITIONS = 1500


class Whisper(EncoderNetwork):
    """The input is `(batch, frames, bands)`. Without `final_norm`, this is the start of a deeper encoder."""

    positions: Tensor

    def __init__(
        self, *, bands: int = 80, width: int = 384, depth: int = 4, heads: int = 6, final_norm: bool = True
    ) -> None:
        super().__init__()
        self.width, self.depth = width, depth
        self.convolutions = nn.ModuleList([nn.Conv1d(bands, width, 3, 1, 1), nn.Conv1d(width, width, 3, 2, 1)])
        self.layers = nn.ModuleList(Block(width, heads, 4 * width, norm_first=True) for _ in range(depth))
        self.layer_norm = nn.LayerNorm(width) if final_norm else nn.Identity()
        speeds = torch.exp(-math.log(10_000) / (width // 2 - 1) * torch.arange(width // 2))
        angles = torch.arange(POSITIONS)[:, None] * speeds
        self.register_buffer("positions", torch.cat([angles.sin(), angles.cos()], dim=1))

    @property
    def front_end(self) -> nn.Module:
        return self.convolutions

    def extract(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        features = inputs.transpose(1, 2)
        for convolution in self.convolutions:
            features = F.gelu(convolution(features))
        return features.transpose(1, 2), features.new_zeros(())

    def contextualise(self, features: Tensor, depth: int | None = None) -> list[Tensor]:
        # Layer 0 leaves the positions out: they would swamp its deviation over time.
        layers, frames = [features], features + self.positions[: features.shape[1]]
        for block in self.layers[:depth]:
            layers.append(frames := block(frames))
        if len(layers) > self.depth:
            layers[-1] = self.layer_norm(layers[-1])
        return layers
