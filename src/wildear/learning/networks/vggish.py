"""VGGish, with the names that its PyTorch port gives its parts."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn

from wildear.dsp.mel import hann, mel_filters, power_spectrum
from wildear.dsp.resampling import fit_length
from wildear.dsp.types import Floats
from wildear.learning.checkpoints import read_checkpoint, unwrap
from wildear.learning.networks.registry import load_strictly
from wildear.models.download import cache_folder, download

RATE = 16_000
WINDOW, HOP, FFT = 400, 160, 512
PATCH, BANDS = 96, 64
STAGES = ((64,), (128,), (256, 256), (512, 512))
WEIGHTS_URL = "https://github.com/harritaylor/torchvggish/releases/download/v0.1/vggish-10086976.pth"
CHECKSUM = "sha256:10086976"


def vggish_input(samples: Floats) -> Floats:
    """`(frames, 64)` log-mel magnitudes in whole patches, of which there is at least one."""
    samples = fit_length(samples, max(len(samples), WINDOW + (PATCH - 1) * HOP))
    frames = sliding_window_view(samples, WINDOW)[::HOP]
    magnitudes = np.sqrt(power_spectrum(frames[: len(frames) // PATCH * PATCH] * hann(WINDOW), FFT))
    filters = mel_filters(RATE, FFT, BANDS, low_hz=125, high_hz=7500, scale="kaldi")
    return np.asarray(np.log(magnitudes @ filters + np.float32(0.01)), np.float32)


class VGGish(nn.Module):
    """It gives the mean of its patches' embeddings."""

    width = 128

    def __init__(self) -> None:
        super().__init__()
        self.features, self.embeddings, before = nn.Sequential(), nn.Sequential(), 1
        for stage in STAGES:
            for channels in stage:
                self.features.append(nn.Conv2d(before, channels, 3, padding=1)).append(nn.ReLU())
                before = channels
            self.features.append(nn.MaxPool2d(2))
        before *= PATCH * BANDS // 4 ** len(STAGES)
        for size in (4096, 4096, self.width):
            self.embeddings.append(nn.Linear(before, size)).append(nn.ReLU())
            before = size

    def forward(self, inputs: Tensor) -> Tensor:
        maps = self.features(inputs.reshape(-1, 1, PATCH, BANDS))
        patches: Tensor = self.embeddings(maps.permute(0, 2, 3, 1).flatten(1))  # channels last, as in TensorFlow
        return patches.reshape(len(inputs), -1, self.width).mean(dim=1)

    def load_published(self) -> None:
        path = download(WEIGHTS_URL, cache_folder() / "models" / WEIGHTS_URL.rpartition("/")[2], checksum=CHECKSUM)
        load_strictly(self, unwrap(read_checkpoint(path))[0], source=path)
