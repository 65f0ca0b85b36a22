"""Sounds whose clean form is known."""

from pathlib import Path

import numpy as np
import soundfile

EXAMPLE = Path(__file__).parents[1] / "examples/birds_10s.wav"


def chirps(rate, seconds=4.0, pace=1.0):
    """Rising notes at about a fifth of the rate, with pauses. `pace` shortens them, for ultrasound."""
    time = np.arange(int(seconds * rate)) / rate * pace
    within = time % 0.8
    hertz = min(rate / pace, 20000) * (0.15 + 0.2 * within)
    loudness = np.sin(np.pi * np.clip((within - 0.2) / 0.3, 0, 1)) ** 2
    return (0.3 * loudness * np.sin(2 * np.pi * np.cumsum(hertz) / rate * pace)).astype(np.float32)


def in_noise(call, snr_db=5.0, seed=0):
    noise = np.random.default_rng(seed).standard_normal(call.shape)
    return (call + noise * call.std() * 10 ** (-snr_db / 20)).astype(np.float32)


def level_db(estimate, reference):
    return 10 * np.log10((np.sum(estimate.astype(float) ** 2) + 1e-30) / np.sum(reference.astype(float) ** 2))


def write_noisy(path, rate=16000, seconds=2.0, seed=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, in_noise(chirps(rate, seconds), seed=seed), rate, **options)
    return path
