"""What Demucs and CleanUNet share: a U-Net of gated convolutions on the waveform.

Attribute names and the order of layers give the keys of the published checkpoints, so they must not change.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

DEVIATION_FLOOR = 1e-3
REFERENCE_WEIGHT_DEVIATION = 0.1


class WaveformUNet(nn.Module):
    """Levels of `widths` channels, each `stride` times shorter than the last. Kernels are two strides long."""

    def __init__(self, widths: Sequence[int], *, stride: int, oversampling: int = 1) -> None:
        super().__init__()
        self.encoder, self.decoder = nn.ModuleList(), nn.ModuleList()
        for level, (narrow, wide) in enumerate(pairwise([1, *widths])):
            self.encoder.append(nn.Sequential(nn.Conv1d(narrow, wide, 2 * stride, stride), nn.ReLU(), *_gate(wide)))
            expand = nn.Sequential(*_gate(wide), nn.ConvTranspose1d(wide, narrow, 2 * stride, stride))
            self.decoder.insert(0, expand.append(nn.ReLU()) if level else expand)
        span = 1
        for _ in widths:
            span = (span + 1) * stride
        # Each step of the bottleneck sees `span` input samples, and starts `hop` after the one before.
        self.span = span // oversampling
        self.hop: int = stride ** len(widths) // oversampling

    @torch.no_grad()
    def rescale_weights(self) -> None:
        """Bring each convolution's deviation halfway, geometrically, to a common one."""
        for module in self.modules():
            if isinstance(module, nn.Conv1d | nn.ConvTranspose1d):
                excess = (module.weight.std() / REFERENCE_WEIGHT_DEVIATION).sqrt()
                for parameter in module.parameters():
                    parameter.div_(excess)

    def pad(self, samples: Tensor) -> Tensor:
        """Add zeros until the last step of the bottleneck ends on the last sample."""
        frames = samples.shape[-1]
        return F.pad(samples, (0, self.span + self.hop * max(0, math.ceil((frames - self.span) / self.hop)) - frames))

    def bottleneck(self, x: Tensor) -> Tensor:
        """`(batch, channels, steps)` in and out."""
        raise NotImplementedError

    def run_levels(self, samples: Tensor) -> Tensor:
        x = samples[:, None]
        skips = []
        for block in self.encoder:
            x = block(x)
            skips.append(x)
        x = self.bottleneck(x)
        for block in self.decoder:
            x = block(x + skips.pop())
        return x[:, 0]


def deviation(samples: Tensor) -> Tensor:
    """Each row's unbiased standard deviation; that of a single sample is 0."""
    return samples.std(dim=-1, keepdim=True, correction=min(1, samples.shape[-1] - 1))


def _gate(width: int) -> list[nn.Module]:
    return [nn.Conv1d(width, 2 * width, 1), nn.GLU(dim=1)]
