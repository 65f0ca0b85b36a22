"""The steps that turn a call and a noise into a training example."""

import numpy as np
from numpy.random import Generator

from wildear.dsp.metrics import TINY, energy
from wildear.dsp.resampling import fit_length
from wildear.dsp.types import Floats


def scale_to_snr(noise: Floats, call: Floats, snr_db: float) -> Floats:
    """Scale the noise so that the call's energy is `snr_db` above its own."""
    return noise * np.float32(np.sqrt(energy(call) / (energy(noise) + TINY)) * 10 ** (-snr_db / 20))


def peak_normalise(samples: Floats) -> Floats:
    return samples / np.float32(np.abs(samples).max() + TINY)


def pad_randomly(samples: Floats, frames: int, random: Generator) -> Floats:
    lead = random.integers(max(frames - len(samples), 0) + 1)
    return fit_length(np.concatenate([np.zeros(lead, np.float32), samples]), frames)


def repeat_to(samples: Floats, frames: int) -> Floats:
    return np.resize(samples, frames)


def filter_by(samples: Floats, response: Floats) -> Floats:
    """Convolve with an impulse response, and keep the input's length."""
    from scipy.signal import fftconvolve

    return np.asarray(fftconvolve(samples, response[: len(samples)])[: len(samples)], np.float32)


def equalise(samples: Floats, rate: float, hertz: Floats | list[float], gains_db: Floats | list[float]) -> Floats:
    """Apply a zero-phase gain curve that is straight, in decibels over octaves, between the given points."""
    from scipy.fft import next_fast_len

    size = next_fast_len(len(samples), real=True)
    spectrum = np.fft.rfft(samples, size, norm="ortho")
    octaves = np.log2(np.arange(1, len(spectrum) + 1, dtype=np.float32) * np.float32(rate / size))
    spectrum *= np.exp(np.interp(octaves, np.log2(hertz), gains_db).astype(np.float32) * np.float32(np.log(10) / 20))
    return np.fft.irfft(spectrum, size, norm="ortho")[: len(samples)].astype(np.float32, copy=False)


def colour_randomly(samples: Floats, rate: float, spread_db: float, tilt_db: float, random: Generator) -> Floats:
    """Equalise with random bumps of about `spread_db`, on a slope of `tilt_db` an octave."""
    octaves = np.linspace(-10, 0, random.integers(4, 20), dtype=np.float32)
    gains = random.normal(0, spread_db, len(octaves)) + tilt_db * (octaves + 5)
    return equalise(samples, rate, rate / 2 * 2**octaves, gains.astype(np.float32))


def wander(frames: int, turns: float, random: Generator) -> Floats:
    """A smooth random curve of about unit deviation that changes direction about `turns` times."""
    knots = random.standard_normal(int(turns) + 2).astype(np.float32)
    span = frames // (len(knots) - 1) + 1
    blend = (1 - np.cos(np.linspace(0, np.pi, span, endpoint=False, dtype=np.float32))) / 2
    return np.asarray(knots[:-1, None] + np.diff(knots)[:, None] * blend, np.float32).ravel()[:frames]


def log_uniform(low: float, high: float, random: Generator) -> float:
    return float(low * (high / low) ** random.random())


def join(noises: list[Floats], overlap: int) -> Floats:
    """End to end, with equal-power crossfades of up to `overlap` samples."""
    parts = [noises[0]]
    for noise in noises[1:]:
        last = parts.pop()
        shared = min(overlap, len(last) // 2, len(noise) // 2)
        angle = np.linspace(0, np.pi / 2, shared, dtype=np.float32)
        blend = last[len(last) - shared :] * np.cos(angle) + noise[:shared] * np.sin(angle)
        parts += [last[: len(last) - shared], blend, noise[shared:]]
    return np.concatenate(parts)


def fade(samples: Floats, frames: int) -> Floats:
    """Raise the start and lower the end along a half cosine of `frames`."""
    frames = min(frames, len(samples) // 2)
    ramp = np.sin(np.linspace(0, np.pi / 2, frames, dtype=np.float32)).reshape(-1, *[1] * (samples.ndim - 1)) ** 2
    faded = samples.copy()
    faded[:frames] *= ramp
    faded[len(faded) - frames :] *= ramp[::-1]
    return faded
