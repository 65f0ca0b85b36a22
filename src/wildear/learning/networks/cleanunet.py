"""CleanUNet (Kong et al., 2022): a waveform U-Net around a causal transformer."""

from torch import Tensor, nn
from torch.nn import functional as F

from wildear.learning.networks.waveform_unet import DEVIATION_FLOOR, WaveformUNet, deviation

NORM_EPSILON = 1e-6


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.w_qs, self.w_ks, self.w_vs, self.fc = (nn.Linear(width, width, bias=False) for _ in range(4))
        self.layer_norm = nn.LayerNorm(width, NORM_EPSILON)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (
            project(x).unflatten(-1, (self.heads, -1)).transpose(1, 2) for project in (self.w_qs, self.w_ks, self.w_vs)
        )
        attended = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        normalised: Tensor = self.layer_norm(x + self.fc(attended.transpose(1, 2).flatten(2)))
        return normalised


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.w_1, self.w_2 = nn.Linear(width, inner), nn.Linear(inner, width)
        self.layer_norm = nn.LayerNorm(width, NORM_EPSILON)

    def forward(self, x: Tensor) -> Tensor:
        normalised: Tensor = self.layer_norm(x + self.w_2(F.relu(self.w_1(x))))
        return normalised


class Transformer(nn.Module):
    def __init__(self, width: int, inner: int, heads: int, layers: int) -> None:
        super().__init__()
        self.layer_stack = nn.ModuleList(
            nn.ModuleDict({"slf_attn": Attention(width, heads), "pos_ffn": FeedForward(width, inner)})
            for _ in range(layers)
        )
        self.layer_norm = nn.LayerNorm(width, NORM_EPSILON)

    def sublayers(self) -> list[nn.Module]:
        return [sublayer for layer in self.layer_stack for sublayer in layer.children()]

    def forward(self, x: Tensor) -> Tensor:
        for sublayer in (self.layer_norm, *self.sublayers()):
            x = sublayer(x)
        return x


class CleanUNet(WaveformUNet):
    """`(batch, frames)` in and out. `width`, `inner`, `heads` and `layers` are the transformer's."""

    def __init__(
        self,
        *,
        hidden: int = 64,
        max_hidden: int = 768,
        depth: int = 8,
        width: int = 512,
        inner: int = 2048,
        heads: int = 8,
        layers: int = 5,
    ) -> None:
        if width % heads:
            raise ValueError(f"a width of {width} cannot be split into {heads} heads")
        widths = [min(hidden * 2**level, max_hidden) for level in range(depth)]
        super().__init__(widths, stride=2)
        self.tsfm_conv1 = nn.Conv1d(widths[-1], width, 1)
        self.tsfm_encoder = Transformer(width, inner, heads, layers)
        self.tsfm_conv2 = nn.Conv1d(width, widths[-1], 1)
        self.rescale_weights()

    def bottleneck(self, x: Tensor) -> Tensor:
        widened: Tensor = self.tsfm_conv2(self.tsfm_encoder(self.tsfm_conv1(x).mT).mT)
        return widened

    def forward(self, samples: Tensor) -> Tensor:
        scale = deviation(samples) + DEVIATION_FLOOR
        return self.run_levels(self.pad(samples / scale))[:, : samples.shape[-1]] * scale
