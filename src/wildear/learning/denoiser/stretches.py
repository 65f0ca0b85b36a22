"""Finding noise in a recording of calls."""

import numpy as np

from wildear.denoising.grid import Grid
from wildear.dsp.excerpts import hop_power
from wildear.dsp.mixing import join
from wildear.dsp.sliding import opening, sliding_mean
from wildear.dsp.types import Floats
from wildear.errors import warn

CALL_SHARE = 0.15  # of a cell's power, kept by the teacher
CLEAR_SHARE, CLEAR_GAIN = 1e-4, 0.9  # a far smaller share is a call too, if the teacher was sure of it
MARGIN_CELLS = 2
SHORTEST_CELLS = 4
HUMP_BINS, TONE_BINS = 48, 9
HUMPS_FROM_BIN = 32  # 1 kHz; below it, most noise is a broad hump itself
CHORUS_RATIO = 8.0
UNBROKEN_QUANTILE = 0.1
CALL_BAND_SHARE = 0.01  # of the power at the calls' strongest frequency
USUAL_QUANTILE, LARGEST_BURST = 0.35, 1.5


def call_free(recorded: Floats, target: Floats, grid: Grid) -> Floats:
    """The stretches where the teacher heard no call, joined. Empty if there are none."""
    power = hop_power(recorded, grid.cell)
    kept, removed = hop_power(target, grid.cell), hop_power(recorded - target, grid.cell)
    # Where the teacher's gain was g, kept / shared is g, however loud the rumble in other bands.
    shared = (power + kept - removed) / 2
    is_clear = (kept > CLEAR_SHARE * power) & (kept > CLEAR_GAIN * shared)
    is_call = (kept > CALL_SHARE * power) | is_clear
    quiet = sliding_mean((is_call | (power == 0)).astype(np.float32), MARGIN_CELLS) == 0
    runs = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2)
    stretches = [recorded[start * grid.cell : end * grid.cell] for start, end in runs if end - start >= SHORTEST_CELLS]
    if not stretches:
        return recorded[:0]
    noise = without_chorus(join(stretches, grid.cell // 4), recorded, grid)
    return without_bursts(noise, target, grid) if is_call.any() else noise


def without_bursts(noise: Floats, target: Floats, grid: Grid) -> Floats:
    """Level whatever rises out of the noise in the band of the calls.

    Between the calls that a teacher heard lie fainter ones that it missed, and a student would learn to remove those.
    """
    calls = sliding_mean(_power(target, grid).mean(axis=0), 8)
    power = sliding_mean(sliding_mean(_power(noise, grid), 1).T, 3).T + np.float32(1e-30)
    usual = np.quantile(power[: 2 * len(noise) // grid.cell], USUAL_QUANTILE, axis=0)
    gains = np.minimum(LARGEST_BURST * usual / power, 1) ** 0.5
    return _filtered(noise, np.where(calls > CALL_BAND_SHARE * calls.max(), gains, 1), grid)


def without_chorus(noise: Floats, recorded: Floats, grid: Grid) -> Floats:
    """Level the noise wherever the whole recording has an unbroken peak.

    It may be an animal that never pauses and that the teacher missed, and that must not be learned as noise.
    """
    power = _power(recorded, grid)[1 : 2 * len(recorded) // grid.cell]
    usual = np.quantile(sliding_mean(power, 2), UNBROKEN_QUANTILE, axis=0) + np.float32(1e-30)
    neighbours = opening(usual, HUMP_BINS)
    # Padded, so that a rumble that falls from the lowest bin is no peak.
    neighbours[:HUMPS_FROM_BIN] = opening(np.pad(usual, (TONE_BINS, 0), "edge"), TONE_BINS)[TONE_BINS:][:HUMPS_FROM_BIN]
    excess = usual / neighbours
    peaks = excess > CHORUS_RATIO
    if not peaks.any():
        return noise
    if usual[peaks].sum() > usual.sum() / 2:
        warn(
            "A loud, steady sound lies between the calls. It may be an animal that never pauses, so it is not learned "
            "as noise: if it is a machine, give --noise a recording of it."
        )
    skirts = sliding_mean(peaks.astype(np.float32), 3) > 0
    return _filtered(noise, np.where(skirts, excess**-0.5, 1), grid)


def _power(samples: Floats, grid: Grid) -> Floats:
    return np.asarray(np.abs(grid.analyse(grid.pad(samples), 2)) ** 2)


def _filtered(samples: Floats, gains: Floats, grid: Grid) -> Floats:
    filtered: Floats = grid.synthesise(grid.analyse(grid.pad(samples), 2) * gains.astype(np.float32), 2)
    return filtered[grid.cell : grid.cell + len(samples)]
