"""At which frequencies sound stands above the noise floor, and whether any of it reaches into a band.

Each moment counts by how far it stands out and not by its energy, so loud rumble cannot outweigh a whistle.
A moment that also stands out within the band is heard, as a click or a song's harmonics are. Outside the band,
only what could be a call counts: raindrops, gusts and a codec's flicker stand out too.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wildear.dsp.mel import hann, power_spectrum
from wildear.dsp.resampling import resample
from wildear.dsp.types import Floats

STANDS_OUT_DB = 10.0  # steady noise hardly ever reaches this, once four bins are added
MOST_DB = 20.0  # above that, a louder moment counts no more
SPILL_DB = 15.0  # what is this much fainter within the band than outside it is a mere trace
BINS_A_CELL = 4
FLOOR_FRAMES = 128
FEWEST_FRAMES = 16  # for a floor
CALL_FRAMES = 4  # about 30 ms above the band, and 0.6 s below it
ULTRASOUND_HZ = 22_000
PULSE_WEIGHT = 3  # echolocation is brief, and little else sounds like it
TONE_WEIGHT = 0.2
LOW_RATE = 16  # times the band's lower edge
LOW_FRAME = 256
LOW_STANDS_OUT_DB = 14.0  # rumble is less steady than hiss


@dataclass(frozen=True)
class Prominence:
    """Weights are decibels over the threshold, averaged over time."""

    heard: float = 0.0
    missed: NDArray[np.floating] = field(default_factory=lambda: np.empty(0))
    missed_hz: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))


def prominence(samples: Floats, rate: float, band: tuple[float, float]) -> Prominence:
    """Of one channel."""
    samples = samples - samples.mean()
    above, below = _above(samples, rate, *band), _below(samples, rate, band[0])
    missed, hertz = np.concatenate([above.missed, below.missed]), np.concatenate([above.missed_hz, below.missed_hz])
    return Prominence(max(above.heard, below.heard), missed, hertz)


def _above(samples: Floats, rate: float, low: float, high: float) -> Prominence:
    size = 2 ** min(max(round(math.log2(rate / high * 64)), 6), max(len(samples).bit_length() - 1, 0))
    if size < 64:
        return Prominence()
    bins = power_spectrum(samples[: len(samples) // size * size].reshape(-1, size) * hann(size))[:, 1:]
    power = np.asarray(sum(bins[:, offset::BINS_A_CELL] for offset in range(BINS_A_CELL)))
    hertz = (np.arange(power.shape[1]) + 0.5) * BINS_A_CELL * rate / size
    edge = max(int(np.searchsorted(hertz, high)), 1)
    decibels = _over_floor(power)
    first = max(int(np.searchsorted(hertz, 2 * low)), 1)  # lower cells hold what is below the band too
    inside = decibels[:, first:edge].max(axis=1, initial=0)
    if edge == len(hertz):
        return Prominence(float(_weight(inside).mean()))

    # A call that fills a brief clip is its own floor, so it counts if it dwarfs all within the band.
    spectrum = power.mean(axis=0)
    loudest, within = edge + int(spectrum[edge:].argmax()), spectrum[min(1, edge - 1) : edge].max()
    if len(power) < FEWEST_FRAMES and spectrum[loudest] > (10 if hertz[loudest] > ULTRASOUND_HZ else 100) * within:
        return Prominence(0.0, np.array([MOST_DB], np.float32), hertz[[loudest]])
    # So does an unbroken tone. That may be a recorder's whine, so any real sound within the band outweighs it.
    tones = np.array([loudest] if np.median(power[:, loudest]) > 100 * within else [], np.intp)

    rows, peaks = np.arange(len(power)), edge + decibels[:, edge:].argmax(axis=1)
    outside, level = decibels[rows, peaks], power[rows, peaks]
    is_outside = (outside > STANDS_OUT_DB) & (inside < np.maximum(outside - SPILL_DB, STANDS_OUT_DB))
    sides = np.maximum(power[rows, np.maximum(peaks - 3, 0)], power[rows, np.minimum(peaks + 3, len(hertz) - 1)])
    is_whistle = _lasting(is_outside & (level > 10 * sides), peaks)
    is_pulse = is_outside & (hertz[peaks] > ULTRASOUND_HZ) & (level > power[:, edge - 1])
    is_missed = is_whistle | is_pulse
    heard = _weight(inside[~is_outside]).sum() / len(rows)
    missed = _weight(outside) * np.where(is_pulse, np.float32(PULSE_WEIGHT), np.float32(1))
    weights = np.append(missed[is_missed] / len(rows), np.full(len(tones), TONE_WEIGHT, np.float32))
    return Prominence(float(heard), weights, hertz[np.append(peaks[is_missed], tones)])


def _below(samples: Floats, rate: float, low: float) -> Prominence:
    low_rate = LOW_RATE * low
    hertz = (np.arange(LOW_FRAME // 2) + 0.5) * low_rate / LOW_FRAME
    hertz = hertz[hertz < 0.45 * rate]
    edge = int(np.searchsorted(hertz, 0.85 * low))
    if len(samples) / rate * low_rate < 4 * LOW_FRAME or not 4 < edge < len(hertz):
        return Prominence()
    frames = sliding_window_view(resample(samples, rate, low_rate), LOW_FRAME)[:: LOW_FRAME // 2]
    bins = power_spectrum(frames * hann(LOW_FRAME))[:, : len(hertz) + 1]
    power = bins[1:, 1:] + bins[1:, :-1] + bins[:-1, 1:] + bins[:-1, :-1]
    decibels = _over_floor(power)
    rows, peaks = np.arange(len(power)), 4 + decibels[:, 4:edge].argmax(axis=1)
    inside, outside, level = decibels[:, edge:].max(axis=1), decibels[rows, peaks], power[rows, peaks]
    # A gust or a knock is as loud at the very bottom, and a call is not.
    is_call = (outside > LOW_STANDS_OUT_DB) & (level > 10 * power[rows, peaks // 3])
    is_missed = _lasting(is_call & (inside < np.maximum(outside - SPILL_DB, LOW_STANDS_OUT_DB)), peaks)
    heard = _weight(inside[~is_missed]).sum() / len(rows)
    return Prominence(float(heard), _weight(outside[is_missed]) / len(rows), hertz[peaks[is_missed]])


def _over_floor(power: Floats) -> Floats:
    """Decibels over each frequency's median. Where that is digital silence, 90 dB under the loudest stands in."""
    floor = np.median(power[:: math.ceil(len(power) / FLOOR_FRAMES)], axis=0)
    floor = np.maximum(floor, max(1e-9 * float(power.max()), 1e-30))
    return np.asarray(10 * np.log10(power / floor + np.float32(1e-3)), np.float32)


def _weight(decibels: Floats) -> Floats:
    return np.asarray(np.clip(decibels - STANDS_OUT_DB, 0, MOST_DB), np.float32)


def _lasting(chosen: NDArray[np.bool_], cells: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The chosen frames that belong to an unbroken line."""
    goes_on = np.append(False, chosen[:-1] & chosen[1:] & (np.abs(np.diff(cells)) <= 2))
    lines = np.cumsum(~goes_on)
    return np.asarray(chosen & (np.bincount(lines)[lines] >= CALL_FRAMES))
