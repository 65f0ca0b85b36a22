"""Causal Demucs (Défossez, Synnaeve and Adi, 2020): a waveform U-Net around an LSTM."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wildear.learning.networks.waveform_unet import DEVIATION_FLOOR, WaveformUNet, deviation

SINC_REACH = 56  # taps on each side
LSTM_LAYERS = 2


class Demucs(WaveformUNet):
    """`(batch, frames)` in and out. With `hidden` 48 this is dns48, and with 64 dns64."""

    def __init__(self, *, hidden: int = 48, depth: int = 5) -> None:
        widths = [hidden * 2**level for level in range(depth)]
        super().__init__(widths, stride=4, oversampling=4)
        self.lstm = nn.ModuleDict({"lstm": nn.LSTM(widths[-1], widths[-1], LSTM_LAYERS)})
        self.rescale_weights()

    def bottleneck(self, x: Tensor) -> Tensor:
        steps: Tensor = self.lstm["lstm"](x.permute(2, 0, 1))[0]
        return steps.permute(1, 2, 0)

    def forward(self, samples: Tensor) -> Tensor:
        scale = deviation(samples)
        x = double_rate(double_rate(self.pad(samples / (scale + DEVIATION_FLOOR))))
        return halve_rate(halve_rate(self.run_levels(x)))[:, : samples.shape[-1]] * scale


def double_rate(samples: Tensor) -> Tensor:
    return torch.stack([samples, _midpoints(samples)[:, 1:]], dim=-1).flatten(1)


def halve_rate(samples: Tensor) -> Tensor:
    """The length must be even."""
    return (samples[:, ::2] + _midpoints(samples[:, 1::2])[:, :-1]) / 2


def _midpoints(samples: Tensor) -> Tensor:
    """The signal half a sample before each sample, and after the last, by windowed sinc interpolation."""
    window = torch.hann_window(4 * SINC_REACH + 1, periodic=False)[1::2]
    kernel = torch.sinc(torch.arange(-SINC_REACH, SINC_REACH) + 0.5) * window
    return F.conv1d(samples[:, None], kernel.to(samples)[None, None], padding=SINC_REACH)[:, 0]
