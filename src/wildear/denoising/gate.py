"""A classical spectral gate: a Wiener gain over each band's noise floor. It needs no training, so it can teach."""

from collections.abc import Iterator

import numpy as np

from wildear.denoising.blocks import in_blocks
from wildear.denoising.front_end import OFFSET_REACH, band_powers, noise_floor, without_offset
from wildear.denoising.grid import CELL_VALUES, CELLS_A_STEP, Grid
from wildear.dsp.sliding import opening, sliding_mean
from wildear.dsp.types import Audio, Floats

SPLIT = 2  # a window of 32 ms
FLOOR_STEPS = 8
REACH = OFFSET_REACH + FLOOR_STEPS + 2
BLOCK_STEPS = 96
OVERSUBTRACTION = 9.0  # the floor is a low geometric mean, well under the power of the noise
CHORUS_FIRST_BAND = 12 * CELL_VALUES // SPLIT  # 1.5 kHz: steady peaks below are mostly machines, above mostly animals
CHORUS_BANDS = 48
CHORUS_MARGIN = 1.0  # natural log of power


class Gate:
    name = "gate"

    def stream(self, audio: Audio, *, threads: int) -> Iterator[Floats]:
        grid = Grid.at(audio.rate)
        return in_blocks(
            audio,
            lambda samples, keep: gate_block(samples, grid)[keep],
            frames=BLOCK_STEPS * grid.step,
            reach=REACH * grid.step,
            threads=threads,
        )


def gate_block(samples: Floats, grid: Grid) -> Floats:
    padded = without_offset(samples, grid)
    power = band_powers(padded, grid, SPLIT) + np.float32(1e-30)
    floor = noise_floor(np.log(power), len(samples), grid, FLOOR_STEPS)
    # A call that never pauses lifts the floor of its own bands, so those are judged by their neighbours instead.
    # In a clip this short, any call may fill the whole of it.
    first = CHORUS_FIRST_BAND if len(samples) > FLOOR_STEPS * grid.step else 3
    floor[:, first:] = np.minimum(floor, opening(floor.T, CHORUS_BANDS).T + CHORUS_MARGIN)[:, first:]
    noise = OVERSUBTRACTION * np.repeat(np.exp(floor), CELLS_A_STEP * SPLIT, axis=0)
    power = power.reshape(noise.shape)
    nearby = sliding_mean(sliding_mean(power, 1).T, 1).T
    gain = np.maximum(1 - noise / (0.3 * power + 0.7 * nearby), 0)
    cleaned: Floats = grid.synthesise(grid.analyse(padded, SPLIT) * grid.spread(gain, SPLIT), SPLIT)
    return cleaned[grid.cell : grid.cell + len(samples)]
