"""Levels and scores in decibels."""

import numpy as np

from wildear.dsp.types import Floats

TINY = 1e-20


def energy(samples: Floats) -> float:
    return float(np.vdot(samples, samples))


def decibels(power: float, reference: float = 1.0) -> float:
    return float(10 * np.log10((power + TINY) / (reference + TINY)))


def si_sdr(estimate: Floats, reference: Floats) -> float:
    """Scale-invariant signal-to-distortion ratio of two `(frames,)` arrays, without removing their means."""
    ours, theirs = estimate.astype(np.float64), reference.astype(np.float64)
    target = theirs * (ours @ theirs) / (theirs @ theirs + TINY)
    error = ours - target
    # Silence is the worst estimate, and must not score 0 / 0.
    return decibels(float(target @ target), float(error @ error)) if ours.any() else -100.0
