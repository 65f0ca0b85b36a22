"""Random changes to a training example."""

import math

import numpy as np
from numpy.random import Generator

from wildear.dsp.mixing import repeat_to, scale_to_snr
from wildear.dsp.types import Floats

RUNGS_AN_OCTAVE = 4
MIXUP_ALPHA = 0.4
MASKS, WIDEST_MASK = 2, 0.15  # along each axis, and as a share of it
BANDS = 80  # in which a waveform is masked


def cropped(samples: Floats, longest: int, random: Generator) -> Floats:
    """To the next length below on a ladder, so that a batch has few lengths and needs no padding."""
    rung = math.floor(RUNGS_AN_OCTAVE * math.log2(len(samples)))
    length = min(math.floor(2 ** (rung / RUNGS_AN_OCTAVE)), longest)
    start = random.integers(len(samples) - length + 1)
    return samples[start : start + length]


def mixed(samples: Floats, other: Floats, random: Generator) -> tuple[Floats, float]:
    """Mixup, and the share that stays `samples`. The other is brought to the same level, or the louder would win."""
    other = repeat_to(np.roll(other, random.integers(len(other))), len(samples))
    if not (samples.any() and other.any()):
        return samples, 1.0
    drawn = random.beta(MIXUP_ALPHA, MIXUP_ALPHA)
    share = max(drawn, 1 - drawn)
    return np.asarray(share * samples + (1 - share) * scale_to_snr(other, samples, 0), np.float32), share


def masked(inputs: Floats, random: Generator) -> Floats:
    """SpecAugment on `(frames, bands)`. A waveform gets the same as silences and band-stop filters."""
    times = _kept(len(inputs), random)
    if inputs.ndim == 1:
        bins = len(inputs) // 2 + 1
        bands = (np.log1p(np.linspace(0, 10, bins)) / np.log(11) * (BANDS - 1)).astype(int)  # near enough to mels
        filtered = np.fft.irfft(np.fft.rfft(inputs) * _kept(BANDS, random)[bands], len(inputs))
        return np.asarray(filtered * times, np.float32)
    return np.where(np.outer(times, _kept(inputs.shape[1], random)), inputs, inputs.mean())


def _kept(size: int, random: Generator) -> Floats:
    kept = np.ones(size, np.float32)
    for width in random.integers(int(WIDEST_MASK * size) + 1, size=MASKS):
        start = random.integers(size - width + 1)
        kept[start : start + width] = 0
    return kept
