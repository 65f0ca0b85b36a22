"""Measuring calls on a spectrogram, by a threshold below their peak."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wildear.dsp.metrics import TINY
from wildear.dsp.types import Floats

THRESHOLD_DB = 30.0
HOPS_A_WINDOW = 4

STANDS_OUT_DB = 15.0  # over the median of its own frequency; steady noise does so in one cell of a billion
FAINTEST_SOUND_DB = -30.0


@dataclass(frozen=True)
class Spectrogram:
    power: Floats
    """`(frames, bins)`, scaled so that a steady tone's cell holds its mean square."""
    hop: float
    """Seconds. Frame `n` is centred on `n * hop`."""
    bin_hz: float

    @classmethod
    def of(cls, samples: Floats, rate: int, window: float) -> "Spectrogram":
        """With a Hann window of `window` seconds, padded to at least twice its length."""
        hop = max(round(window * rate / HOPS_A_WINDOW), 1)
        length = hop * HOPS_A_WINDOW
        size = 1 << (2 * length - 1).bit_length()
        taper = np.hanning(length + 1)[:-1].astype(np.float32)
        # After zeros, a rumble that is there from the first sample would begin with a click in every band.
        padded = np.pad(samples, length // 2, mode="reflect", reflect_type="odd")
        frames = sliding_window_view(padded, length)[::hop] * taper
        power = np.abs(np.fft.rfft(frames, size, norm="ortho")) ** 2 * (2 * size / taper.sum() ** 2)
        return cls(np.asarray(power, np.float32), hop / rate, rate / size)


class Box(NamedTuple):
    """A selection, in frames and bins."""

    frames: slice
    bins: slice


WHOLE = Box(slice(0, None), slice(0, None))


class Measures(NamedTuple):
    duration: float
    low: float
    high: float
    peak: float
    level_db: float
    """Of the strongest cell."""


def measure(spectrogram: Spectrogram, box: Box = WHOLE, *, threshold_db: float = THRESHOLD_DB) -> Measures:
    """The extent of all within `threshold_db` of the box's strongest cell, and the peak of its mean spectrum."""
    cells = spectrogram.power[box]
    over_time, over_frequency = _decibels(cells.max(axis=1)), _decibels(cells.max(axis=0))
    level = float(over_time.max())
    start, end = _extent(over_time, level - threshold_db)
    low, high = _extent(over_frequency, level - threshold_db)
    peak = _summit(_decibels(cells.mean(axis=0)))
    low, high, peak = ((box.bins.start + place) * spectrogram.bin_hz for place in (low, high, peak))
    return Measures((end - start) * spectrogram.hop, low, high, peak, level)


def select_calls(clean: Spectrogram, *, most: int, threshold_db: float = THRESHOLD_DB) -> list[Box]:
    """Boxes around the strongest calls of a clean recording, with the room that an analyst would leave.

    A box reaches half the call's length to either side, but only halfway to the next call, and from two thirds of
    its lowest frequency to one and a half times its highest.
    """
    levels = _decibels(clean.power.max(axis=1))
    calls = _runs(levels > levels.max() - threshold_db, bridge=HOPS_A_WINDOW)
    boxes = []
    for place in sorted(range(len(calls)), key=lambda place: -levels[slice(*calls[place])].max())[:most]:
        start, end = calls[place]
        if levels[start:end].max() < levels.max() - threshold_db / 3:  # its faint parts may lie outside the run
            break
        earliest = (calls[place - 1][1] + start) // 2 if place else 0
        latest = (end + calls[place + 1][0]) // 2 if place + 1 < len(calls) else len(levels)
        room = max((end - start) // 2, HOPS_A_WINDOW)
        frames = slice(max(start - room, earliest), min(end + room, latest))
        tight = measure(clean, Box(frames, WHOLE.bins), threshold_db=threshold_db)
        boxes.append(Box(frames, slice(int(tight.low / 1.5 / clean.bin_hz), int(tight.high * 1.5 / clean.bin_hz) + 2)))
    return boxes


class CallLike(NamedTuple):
    """What a sound needs, besides its level, to pass for a call."""

    shortest: float
    lowest_hz: float


def call_like_sounds(spectrogram: Spectrogram, like: CallLike, *, reference_power: float) -> list[tuple[float, float]]:
    """The start and end of each unbroken trace that stands out, is not faint, and is long and high enough.

    Faint is judged against `reference_power`, the mean square before denoising, so that turning a sound far down
    removes it even though it still stands out from what is left. Traces that overlap in time are one sound.
    """
    from scipy.ndimage import find_objects, label

    power = spectrogram.power[:, math.ceil(like.lowest_hz / spectrogram.bin_hz) :]
    background = np.median(power, axis=0) * 10 ** (STANDS_OUT_DB / 10)
    marked = power > np.maximum(background, reference_power * 10 ** (FAINTEST_SOUND_DB / 10))
    sounding = np.zeros(len(power), bool)
    for frames, _ in find_objects(label(marked, np.ones((3, 3)))[0]):
        sounding[frames] |= (frames.stop - frames.start) * spectrogram.hop >= like.shortest
    return [(start * spectrogram.hop, end * spectrogram.hop) for start, end in _runs(sounding, bridge=0)]


def _decibels(power: Floats) -> NDArray[np.float64]:
    return 10 * np.log10(power.astype(np.float64) + TINY)


def _runs(marked: NDArray[np.bool_], *, bridge: int) -> list[tuple[int, int]]:
    """The `(start, end)` of each run of true values, across breaks of up to `bridge`."""
    places = np.flatnonzero(marked)
    groups = np.split(places, np.flatnonzero(np.diff(places) > bridge + 1) + 1)
    return [(int(group[0]), int(group[-1]) + 1) for group in groups if len(group)]


def _extent(levels: NDArray[np.float64], threshold: float) -> tuple[float, float]:
    """Where the levels first rise through the threshold and last fall through it, between grid points."""
    above = np.flatnonzero(levels >= threshold)

    def crossing(inside: int, outside: int) -> float:
        if not 0 <= outside < len(levels):
            return float(inside)
        return float(np.interp(threshold, levels[[outside, inside]], [outside, inside]))

    return crossing(above[0], above[0] - 1), crossing(above[-1], above[-1] + 1)


def _summit(levels: NDArray[np.float64]) -> float:
    """The top of a parabola through the highest level and its neighbours."""
    top = int(levels.argmax())
    if not 0 < top < len(levels) - 1:
        return float(top)
    before, at, after = levels[top - 1 : top + 2]
    return float(top + (before - after) / (2 * (before - 2 * at + after)))
