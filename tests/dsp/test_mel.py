"""The quick front ends against slow ones that follow their definitions step by step."""

import numpy as np
import pytest
from scipy.fft import dct
from sounds import chirps, in_noise

from wildear.dsp.mel import beans_mfcc, deltas, kaldi_mfcc, mel_filters, to_hertz, to_mel, whisper_features


def mel(hertz):
    return 2595 * np.log10(1 + hertz / 700)


def triangles(points, edges):
    sides = zip(edges, edges[1:], edges[2:], strict=False)
    return np.array([np.minimum((points - a) / (b - a), (c - points) / (c - b)).clip(0) for a, b, c in sides])


def test_kaldi_mfcc():
    sound = in_noise(chirps(16_000, 0.5))
    filters = triangles(mel(np.arange(257) * 16_000 / 512), np.linspace(mel(20), mel(8000), 25))
    expected = []
    for start in range(0, len(sound) - 399, 160):
        frame = sound[start : start + 400].astype(float)
        frame -= frame.mean()
        frame -= 0.97 * np.append(frame[0], frame[:-1])
        frame *= (0.5 - 0.5 * np.cos(2 * np.pi * np.arange(400) / 399)) ** 0.85
        cepstrum = dct(np.log(filters @ np.abs(np.fft.rfft(frame, 512)) ** 2), norm="ortho")[:13]
        expected.append(cepstrum * (1 + 11 * np.sin(np.pi * np.arange(13) / 22)))
    found = kaldi_mfcc(sound)
    assert (found.shape, found.dtype) == ((48, 39), np.float32)
    np.testing.assert_allclose(found[:, :13], expected, atol=2e-3)
    np.testing.assert_allclose(found[:, 13:], deltas(found[:, :26]), atol=1e-5)


def test_deltas_are_slopes_over_five_frames():
    values = np.random.default_rng(0).standard_normal((9, 1)).astype(np.float32)
    padded = values[np.clip(np.arange(-2, 11), 0, 8), 0]
    expected = [np.polyfit(np.arange(5), padded[start : start + 5], 1)[0] for start in range(9)]
    np.testing.assert_allclose(deltas(values)[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_beans_mfcc(rate):
    sound, size, hop = in_noise(chirps(rate, 0.4), snr_db=30), rate // 20, rate // 100
    padded = np.pad(sound.astype(float), size // 2, mode="reflect")
    taper = np.sin(np.pi * np.arange(size) / size) ** 2
    power = [np.abs(np.fft.rfft(padded[at : at + size] * taper)) ** 2 for at in range(0, len(padded) - size + 1, hop)]
    edges = 700 * (10 ** (np.linspace(0, mel(rate / 2), 130) / 2595) - 1)
    decibels = 10 * np.log10(np.maximum(power @ triangles(np.arange(size // 2 + 1) * rate / size, edges).T, 1e-10))
    expected = dct(np.maximum(decibels, decibels.max() - 80), norm="ortho")[:, :20]
    np.testing.assert_allclose(beans_mfcc(sound, rate), expected, atol=0.02)


def test_slaney_scale_and_filters():
    np.testing.assert_allclose(to_mel([200, 1000, 6400], "slaney"), [3, 15, 42])
    np.testing.assert_allclose(to_hertz(np.array([3.0, 15, 42]), "slaney"), [200, 1000, 6400])
    areas = mel_filters(16_000, 16_000, 80, scale="slaney").sum(axis=0)
    np.testing.assert_allclose(areas, 1, atol=1e-2)


def test_silence_and_one_sample_are_finite():
    for sound in (np.zeros(1600, np.float32), np.ones(1, np.float32)):
        for features in (kaldi_mfcc(sound), beans_mfcc(sound, 16_000)):
            assert len(features)
            assert np.isfinite(features).all()
    np.testing.assert_allclose(whisper_features(np.zeros(1600, np.float32)), np.full((10, 80), -1.5), atol=1e-5)
