"""Altered copies of a clip to train on. Each takes `(frames, channels)` and their true rate."""

from dataclasses import dataclass

import numpy as np

from wildear.dsp.mixing import colour_randomly, scale_to_snr
from wildear.dsp.resampling import resample
from wildear.dsp.types import Floats

WEATHER_SNR_DB = (0.0, 20.0)
NOISE_TILT_DB = (-6.0, 0.0)  # an octave


@dataclass(frozen=True, eq=False)
class Overlay:
    """Mixes a sound into the clip."""

    samples: Floats
    rate: float
    """True hertz."""
    snr_db: float
    place: float
    """From 0 at the clip's start to 1 at its end."""

    def __call__(self, sound: Floats, rate: float) -> Floats:
        added = resample(self.samples, self.rate, rate)[: len(sound)]
        first = round(self.place * (len(sound) - len(added)))
        mixed = sound - sound.mean(axis=0)
        for channel in mixed[first : first + len(added)].T:
            channel += scale_to_snr(added, channel, -self.snr_db) if channel.any() else added
        return np.asarray(mixed)


@dataclass(frozen=True)
class Weather:
    """The clip as through another microphone, in other noise."""

    seed: int

    def __call__(self, sound: Floats, rate: float) -> Floats:
        random, channels = np.random.default_rng(self.seed), []
        for channel in (sound - sound.mean(axis=0)).T:
            hiss = random.standard_normal(len(channel), np.float32)
            noise = colour_randomly(hiss, rate, 5, random.uniform(*NOISE_TILT_DB), random)
            noisy = channel + scale_to_snr(noise, channel, random.uniform(*WEATHER_SNR_DB))
            channels.append(colour_randomly(noisy, rate, 3, 0, random))
        return np.stack(channels, axis=1)
