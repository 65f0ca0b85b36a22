"""What the mask network sees, and what becomes of its masks. Training and inference both run this code."""

from typing import Any

import numpy as np

from wildear.denoising.grid import CELL_VALUES, CELLS_A_STEP, Grid
from wildear.dsp.sliding import opening, sliding_mean
from wildear.dsp.types import Floats

SPLITS = (1, 8)  # windows of 64 ms, for tones, and of 8 ms, for sweeps and clicks
FEATURES = 2 * CELL_VALUES * len(SPLITS)
MASKS = CELL_VALUES * len(SPLITS)
FLOOR_STEPS = 7  # sound that lasts this long is part of the floor
LEVEL_REACH = 4
OFFSET_REACH = 3
FEATURE_REACH = OFFSET_REACH + LEVEL_REACH + FLOOR_STEPS + 1  # steps on each side that can change a feature
DEPTH = 1e-7  # power this far below the level counts as silence
FEATURE_SCALE = 0.25  # brings log powers to about unit deviation
CHUNK_SAMPLES = 1 << 16  # transforms of this much stay in the cache


def without_offset(samples: Floats, grid: Grid) -> Floats:
    """Pad the samples, and subtract their local mean, whose leakage would bury a quiet recording."""
    padded = grid.pad(samples)
    steps = padded[grid.cell :].reshape(-1, grid.step)
    lengths = np.clip(len(samples) - grid.step * np.arange(len(steps)), 0, grid.step).astype(np.float32)
    steps -= (sliding_mean(steps.sum(axis=1), OFFSET_REACH) / sliding_mean(lengths, OFFSET_REACH))[:, None]
    padded[grid.cell + len(samples) :] = 0
    return padded


def chunks(cells: range, grid: Grid) -> list[tuple[int, int]]:
    size = CHUNK_SAMPLES // grid.cell
    return [(start, min(start + size, cells.stop)) for start in cells[::size]]


def band_powers(padded: Floats, grid: Grid, split: int) -> Floats:
    """`(steps, hops, bands)`."""
    cells = len(padded) // grid.cell - 1
    power = np.zeros((cells * split, grid.rows * CELL_VALUES // split), np.float32)
    for start, stop in chunks(range(cells), grid):
        spectrum = grid.analyse(padded[start * grid.cell : (stop + 1) * grid.cell], split)
        grid.add_band_power(spectrum, split, power[start * split : stop * split])
    return power.reshape(cells // CELLS_A_STEP, CELLS_A_STEP * split, -1)


def noise_floor(log_power: Floats, frames: int, grid: Grid, width: int) -> Floats:
    """Each band's floor, `(steps, bands)`, from `(steps, hops, bands)` that cover `frames` samples and padding."""
    filled = max(frames // grid.step, 1)
    hops = -(-log_power.shape[1] * min(frames, grid.step) // grid.step)
    floor = opening(sliding_mean(log_power[:filled, :hops].mean(axis=1), 1), width)
    return floor[np.minimum(np.arange(len(log_power)), filled - 1)]


def features(padded: Floats, frames: int, grid: Grid, steps: slice = slice(None)) -> Floats:
    """`(cells, rows, FEATURES)` for these steps: log power over the noise floor and over the local level.

    They are ratios, so they do not change with the recording's gain.
    """
    powers = [band_powers(padded, grid, split) for split in SPLITS]
    level = sliding_mean(powers[0].mean(axis=(1, 2)), LEVEL_REACH)[:, None, None] + np.float32(1e-30)
    out = np.empty((len(level[steps]) * CELLS_A_STEP, grid.rows, FEATURES // CELL_VALUES, CELL_VALUES), np.float32)
    for index, (power, split) in enumerate(zip(powers, SPLITS, strict=True)):
        power += DEPTH * level
        log_power = np.log(power, out=power)
        log_power *= FEATURE_SCALE
        over_floor = log_power[steps] - noise_floor(log_power, frames, grid, FLOOR_STEPS)[steps, None]
        np.clip(over_floor, -0.5, 3.5, out=over_floor)
        over_level = log_power[steps]
        over_level -= FEATURE_SCALE * np.log(level[steps]) - 1
        for slot, plane in enumerate((over_floor, over_level)):
            cells = plane.reshape(len(out), split, grid.rows, -1).swapaxes(1, 2)
            out[:, :, 2 * index + slot].reshape(cells.shape)[...] = cells
    return out.reshape(len(out), grid.rows, FEATURES)


def apply_masks(padded: Any, masks: Any, grid: Grid, xp: Any = np) -> Any:
    """Mask the STFT of each split, and add up the sounds. The first and last cell of samples are incomplete."""
    *batch, cells, rows, _ = masks.shape
    total = 0
    for index, split in enumerate(SPLITS):
        mask = masks[..., index * CELL_VALUES : (index + 1) * CELL_VALUES].reshape(*batch, cells, rows, split, -1)
        mask = mask.swapaxes(-2, -3).reshape(*batch, cells * split, -1)
        total = total + grid.synthesise(grid.analyse(padded, split, xp) * grid.spread(mask, split), split, xp)
    return total
