"""Mel spectrograms and cepstra, in the conventions of Whisper, Kaldi and BEANS."""

from functools import cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from wildear.dsp.resampling import fit_length
from wildear.dsp.types import Floats

Scale = Literal["htk", "kaldi", "slaney"]
_SLANEY_KNEE_HZ, _SLANEY_KNEE_MEL, _SLANEY_STEP = 1000.0, 15.0, np.log(6.4) / 27


def to_mel(hertz: ArrayLike, scale: Scale = "htk") -> NDArray[np.float64]:
    ratio = np.asarray(hertz, np.float64) / _SLANEY_KNEE_HZ
    if scale != "slaney":
        return np.asarray(1127 * np.log1p(ratio / 0.7))
    return np.asarray(np.minimum(ratio, 1) * _SLANEY_KNEE_MEL + np.log(np.maximum(ratio, 1)) / _SLANEY_STEP)


def to_hertz(mels: NDArray[np.float64], scale: Scale = "htk") -> NDArray[np.float64]:
    if scale != "slaney":
        return np.asarray(700 * np.expm1(mels / 1127))
    above = np.exp(np.maximum(mels - _SLANEY_KNEE_MEL, 0) * _SLANEY_STEP)
    return np.asarray(_SLANEY_KNEE_HZ * np.minimum(mels / _SLANEY_KNEE_MEL, 1) * above)


@cache
def mel_filters(
    rate: float, size: int, bands: int, *, low_hz: float = 0.0, high_hz: float | None = None, scale: Scale = "htk"
) -> Floats:
    """`(bins, bands)` triangles for an FFT of `size`. Slaney's have an equal area, and Kaldi's are straight in mels."""
    low, high = to_mel([low_hz, high_hz or rate / 2], scale)
    edges = to_hertz(np.linspace(low, high, bands + 2), scale)
    bins = np.fft.rfftfreq(size, 1 / rate)
    if scale == "kaldi":
        bins, edges = to_mel(bins), to_mel(edges)
    filters = np.stack([np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(bands)], axis=1)
    if scale == "slaney":
        filters *= 2 / (edges[2:] - edges[:-2])
    return filters.astype(np.float32)


@cache
def hann(length: int) -> Floats:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def power_spectrum(frames: Floats, size: int | None = None) -> Floats:
    """Of each row of tapered samples."""
    size = size or frames.shape[-1]
    spectrum = np.fft.rfft(frames, size, norm="ortho")  # only a scaled transform stays in single precision
    power = np.square(spectrum.real, dtype=np.float32)
    power += np.square(spectrum.imag, dtype=np.float32)
    power *= size
    return power


def power_spectrogram(samples: Floats, size: int, hop: int) -> Floats:
    """`(frames, bins)` with a Hann window. Frame `n` is centred on sample `n * hop`, and the ends are mirrored."""
    padded = np.pad(samples, size // 2, mode="reflect")
    return power_spectrum(sliding_window_view(padded, size)[::hop] * hann(size))


@cache
def cosine_basis(bands: int, count: int) -> Floats:
    """`(bands, count)`: the first terms of the orthonormal DCT-II."""
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(count))) * np.sqrt(2 / bands)
    basis[:, 0] /= np.sqrt(2)
    return np.asarray(basis, np.float32)


def whisper_features(samples: Floats, bands: int = 80) -> Floats:
    """`(frames, bands)` of 16 kHz sound, at 100 frames a second: 80 dB of log-mel power, scaled to about -1 to 1."""
    power = power_spectrogram(samples, 400, 160)[:-1] @ mel_filters(16_000, 400, bands, scale="slaney")
    levels = np.log10(np.maximum(power, np.float32(1e-10)))
    return np.asarray(np.maximum(levels, levels.max() - 8) / 4 + 1, np.float32)


def beans_mel(samples: Floats, rate: int) -> Floats:
    """`(frames, 128)` mel power over 50 ms, every 10 ms."""
    size = int(0.05 * rate)
    return power_spectrogram(samples, size, int(0.01 * rate)) @ mel_filters(rate, size, 128)


def beans_mfcc(samples: Floats, rate: int) -> Floats:
    """`(frames, 20)` cepstra of the top 80 dB of `beans_mel`."""
    decibels = 10 * np.log10(np.maximum(beans_mel(samples, rate), np.float32(1e-10)))
    return np.asarray(np.maximum(decibels, decibels.max() - 80) @ cosine_basis(128, 20), np.float32)


def kaldi_mfcc(samples: Floats) -> Floats:
    """`(frames, 39)` of 16 kHz sound: 13 cepstra over 25 ms, every 10 ms, with their first and second deltas."""
    frames = sliding_window_view(fit_length(samples, max(len(samples), 400)), 400)[::160]
    frames = frames - frames.mean(axis=1, keepdims=True)
    emphasised = frames - np.float32(0.97) * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
    povey = (np.hanning(400) ** 0.85).astype(np.float32)
    power = power_spectrum(emphasised * povey, 512) @ mel_filters(16_000, 512, 23, low_hz=20, scale="kaldi")
    lifter = 1 + 11 * np.sin(np.pi * np.arange(13, dtype=np.float32) / 22)
    cepstra = np.log(np.maximum(power, np.finfo(np.float32).eps)) @ cosine_basis(23, 13) * lifter
    slopes = deltas(cepstra)
    return np.concatenate([cepstra, slopes, deltas(slopes)], axis=1)


def deltas(values: Floats) -> Floats:
    """The slope of a line through each row and two on either side."""
    padded = np.pad(values, ((2, 2), (0, 0)), mode="edge")
    return np.asarray((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10, np.float32)
