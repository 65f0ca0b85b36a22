"""Changing rate and speed."""

import numpy as np
import soxr

from wildear.dsp.types import Floats


def resample(samples: Floats, rate: float, new_rate: float) -> Floats:
    return samples if rate == new_rate else np.asarray(soxr.resample(samples, rate, new_rate), np.float32)


def change_speed(samples: Floats, speed: float) -> Floats:
    """Play like a tape: at speed 2 the sound is half as long and an octave higher."""
    return resample(samples, speed, 1.0)


def fit_length(samples: Floats, frames: int) -> Floats:
    """Cut the end off, or pad it with zeros."""
    if len(samples) >= frames:
        return samples[:frames]
    return np.concatenate([samples, np.zeros((frames - len(samples), *samples.shape[1:]), np.float32)])
