"""The time-frequency grid that mask denoisers work on, at any rate.

A *cell* is 32 ms long, and 125 Hz high up to 4 kHz; it doubles in height with each octave above.
An STFT that splits a cell into `split` hops has `8 / split` bands in it, so each gives eight values a cell.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildear.dsp.stft import istft, stft
from wildear.dsp.types import Floats

CELL_SECONDS = 0.032
CELL_VALUES = 8
CELLS_A_STEP = 8  # slow statistics, and the network's coarsest level, advance a step at a time
OCTAVE_ROWS = (32, 16, 16, 8)  # cells in 0-4, 4-8, 8-16 and 16-24 kHz
LOWEST_RATE, HIGHEST_RATE = 8000, 48000
# Cell lengths in samples whose FFTs are quick.
CELL_LENGTHS = (256, 288, 320, 352, 384, 432, 480, 512, 576, 640, 704, 768, 864, 960, 1024, 1152, 1280, 1408, 1536)


def apparent_rate(rate: float) -> float:
    """Ultrasound is heard slowed down and infrasound sped up, which gives their calls the pace of a bird's."""
    return min(max(rate, LOWEST_RATE), HIGHEST_RATE)


@dataclass(frozen=True)
class Grid:
    cell: int  # samples

    @staticmethod
    def at(rate: float) -> "Grid":
        return Grid(min(CELL_LENGTHS, key=lambda length: abs(length - rate * CELL_SECONDS)))

    @property
    def step(self) -> int:
        return self.cell * CELLS_A_STEP

    @property
    def rows(self) -> int:
        """Cells along frequency, rounded up to whole steps. Those beyond the Nyquist frequency are silent."""
        return (int(_band_of_bin(self.cell, 1)[-1]) // (CELL_VALUES * CELLS_A_STEP) + 1) * CELLS_A_STEP

    def pad(self, samples: Floats) -> Floats:
        """Put a cell of zeros in front, and at least one behind, so that `analyse` gives whole steps."""
        steps = -(-(len(samples) + self.cell) // self.step)
        padded = np.zeros(steps * self.step + self.cell, np.float32)
        padded[self.cell : self.cell + len(samples)] = samples
        return padded

    def analyse(self, padded: Any, split: int, xp: Any = np) -> Any:
        """The STFT with `split` hops a cell, centred on the same instants whatever the split."""
        hop = self.cell // split
        margin = (self.cell - hop) // 2
        return stft(padded[..., margin : padded.shape[-1] - margin], hop, xp)

    def synthesise(self, spectrum: Any, split: int, xp: Any = np) -> Any:
        """Invert `analyse`, padding included."""
        samples = istft(spectrum, xp)
        margin = xp.zeros_like(samples[..., : (self.cell + self.cell // split) // 2])
        return xp.concatenate([margin, samples, margin], axis=-1)

    def add_band_power(self, spectrum: NDArray[np.complex64], split: int, bands: Floats) -> None:
        """Put the mean power of `(hops, bins)` into `(hops, bands)` of zeros."""
        power = np.abs(spectrum)
        power *= power
        first_bin = first_band = 0
        for octave, rows in enumerate(OCTAVE_ROWS):
            width = 2**octave
            count = min(rows * CELL_VALUES // split, (self.cell // split - first_bin) // width)
            these = bands[:, first_band : first_band + count]
            for offset in range(width if count else 0):
                these += power[:, first_bin + offset : first_bin + count * width : width]
            these *= 1 / width
            first_bin, first_band = first_bin + count * width, first_band + count

    def spread(self, bands: Any, split: int) -> Any:
        """Give each bin the value of its band."""
        return bands[..., _band_of_bin(self.cell, split)]


@cache
def _band_of_bin(cell: int, split: int) -> NDArray[np.intp]:
    widths = np.repeat(2 ** np.arange(len(OCTAVE_ROWS)), np.array(OCTAVE_ROWS) * CELL_VALUES // split)
    bands = np.repeat(np.arange(len(widths)), widths)[: cell // split]
    return np.append(bands, bands[-1])  # the Nyquist bin joins the band below it
