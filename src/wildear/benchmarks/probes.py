"""Synthetic calls for measuring bias: truly clean, fading at the end, and at rates that the benchmark lacks.

They are made apart from the synthetic calls and noise that models are trained on.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from wildear.dsp.measurements import CallLike
from wildear.dsp.mixing import equalise, peak_normalise, scale_to_snr
from wildear.dsp.types import Floats

FADE_DB = 40  # more than the threshold of measurement, so that a call's measured end lies in its fade


def _tone(pitch: NDArray[np.floating[Any]], rate: int, *, loudest: float, overtone_db: float) -> Floats:
    """A contour with one overtone, which swells until `loudest` of its length and then fades evenly in decibels."""
    position = np.linspace(0, 1, len(pitch))
    envelope = 10 ** (np.interp(position, [0, loudest, 1], [-12, 0, -FADE_DB]) / 20)
    envelope *= np.sin(np.pi / 2 * np.clip(np.minimum(position, 1 - position) / 0.05, 0, 1)) ** 2
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    overtone = 10 ** (overtone_db / 20) * np.clip((0.48 * rate - 2 * pitch) / (0.03 * rate), 0, 1)
    return np.asarray(envelope * (np.sin(phase) + overtone * np.sin(2 * phase)), np.float32)


def fading_note(rate: int, random: Generator) -> Floats:
    """A bird's slurred note of 0.15 to 0.4 s, from between 2 and 5 kHz up or down by as much as 0.6 octaves."""
    position = np.linspace(0, 1, int(rate * random.uniform(0.15, 0.4)))
    pitch = random.uniform(2000, 5000) * 2 ** (random.choice([-1, 1]) * random.uniform(0.2, 0.6) * position)
    return _tone(pitch, rate, loudest=random.uniform(0.15, 0.4), overtone_db=-40)


def fast_whistle(rate: int, random: Generator) -> Floats:
    """A dolphin's whistle of 0.2 to 0.45 s that loops between 4 and 23 kHz, at up to 260 kHz a second."""
    time = np.arange(int(rate * random.uniform(0.2, 0.45))) / rate
    loop = np.sin(2 * np.pi * (random.uniform(2, 6) * time + random.random()))
    pitch = random.uniform(11_000, 16_000) + random.uniform(3000, 7000) * loop
    return _tone(pitch, rate, loudest=random.uniform(0.3, 0.6), overtone_db=-20)


def bat_sweep(rate: int, random: Generator) -> Floats:
    """A hyperbolic downsweep of 3 to 10 ms, from between 60 and 110 kHz to between 22 and 45 kHz."""
    frames = int(rate * random.uniform(0.003, 0.01))
    periods = np.linspace(1 / random.uniform(60_000, 110_000), 1 / random.uniform(22_000, 45_000), frames)
    return _tone(1 / periods, rate, loudest=random.uniform(0.4, 0.7), overtone_db=-40)


def _shaped(frames: int, rate: int, gains_db: dict[float, float], random: Generator) -> Floats:
    return equalise(random.standard_normal(frames, np.float32), rate, list(gains_db), list(gains_db.values()))


def stream_noise(frames: int, rate: int, random: Generator) -> Floats:
    """Running water: level up to 1 kHz, and falling by 3 dB an octave above."""
    return _shaped(frames, rate, {1000: 0, 32_000: -15}, random)


def ship_noise(frames: int, rate: int, random: Generator) -> Floats:
    """Cavitation that throbs with the propeller and reaches into the whistles' band, over an engine's harmonics."""
    time = np.arange(frames) / rate
    throb = 1 + 0.5 * np.sin(2 * np.pi * random.uniform(4, 14) * time)
    bed = (_shaped(frames, rate, {20: -10, 100: 0, 1000: -6, 48_000: -30}, random) * throb).astype(np.float32)
    firing = random.uniform(30, 90)
    engine = np.sum([np.sin(2 * np.pi * (n * firing * time + random.random())) / n for n in range(1, 13)], axis=0)
    return bed + scale_to_snr(engine.astype(np.float32), bed, 3)


def detector_noise(frames: int, rate: int, random: Generator) -> Floats:
    """A bat detector's hiss, with its microphone's resonance and some audible noise below."""
    resonance = random.uniform(20_000, 30_000)
    return _shaped(frames, rate, {2000: 10, 10_000: 0, resonance: 6, 60_000: -2, 200_000: -6}, random)


@dataclass(frozen=True)
class Probe:
    name: str
    rate: int
    window: float
    """Seconds, for the spectrogram that the calls are measured on."""
    like: CallLike
    seconds: float
    calls: int
    call: Callable[[int, Generator], Floats]
    noise: Callable[[int, int, Generator], Floats]

    def make(self, take: int) -> tuple[Floats, Floats]:
        """Evenly spaced calls and a noise as long, always the same for one `take`."""
        random = np.random.default_rng([self.rate, take])
        clean = np.zeros(int(self.seconds * self.rate), np.float32)
        for place in range(self.calls):
            call = self.call(self.rate, random)
            start = int((place + random.uniform(0.4, 0.6)) * len(clean) / self.calls) - len(call) // 2
            clean[start : start + len(call)] = call
        return peak_normalise(clean), peak_normalise(self.noise(len(clean), self.rate, random))


TAKES = 6
PROBES = (
    Probe("fading-notes-48k", 48_000, 0.016, CallLike(0.05, 1000), 4.0, 4, fading_note, stream_noise),
    Probe("whistles-96k", 96_000, 0.004, CallLike(0.05, 4000), 4.0, 4, fast_whistle, ship_noise),
    Probe("bats-250k", 250_000, 0.0005, CallLike(0.002, 20_000), 1.0, 10, bat_sweep, detector_noise),
    Probe("bats-384k", 384_000, 0.0005, CallLike(0.002, 20_000), 1.0, 10, bat_sweep, detector_noise),
)
