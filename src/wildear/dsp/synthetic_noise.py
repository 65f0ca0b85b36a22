"""Made-up weather, machines and crowds, to stretch a small collection of real noise."""

import numpy as np
from numpy.random import Generator

from wildear.dsp.metrics import TINY
from wildear.dsp.mixing import colour_randomly, equalise, filter_by, log_uniform, peak_normalise, scale_to_snr, wander
from wildear.dsp.synthetic_calls import band_noise, envelope, harmonics, pulsing
from wildear.dsp.types import Floats


def hiss(frames: int, rate: int, random: Generator) -> Floats:
    white = random.standard_normal(frames, np.float32)
    return colour_randomly(white, rate, random.uniform(1, 7), random.uniform(-8, 0.5), random)


def gusts(frames: int, rate: int, random: Generator) -> Floats:
    """Wind, surf or thunder: layers of noise that swell and flutter apart from each other."""
    sound = np.zeros(frames, np.float32)
    for _ in range(random.integers(1, 4)):
        layer = hiss(frames, rate, random)
        swell = random.uniform(0.2, 1.2) * wander(frames, frames / rate * log_uniform(0.3, 3, random), random)
        flutter = random.uniform(0, 0.5) * wander(frames, frames / rate * log_uniform(4, 40, random), random)
        sound += layer / (layer.std() + TINY) * np.exp(swell + flutter)
    return sound


def crackle(frames: int, rate: int, random: Generator) -> Floats:
    """Rain, fire or snapping shrimp: impulses at random times, a few of them far louder than the rest."""
    sound = np.zeros(frames, np.float32)
    count, spread = int(frames / rate * log_uniform(0.4, 150, random)) + 1, random.uniform(0.5, 1.6)
    ring = log_uniform(0.0002, 0.01, random)
    for _ in range(5):
        impulses = np.zeros(frames, np.float32)
        impulses[random.integers(frames, size=count)] = random.lognormal(0, spread, count)
        length = int(6 * rate * ring * log_uniform(0.5, 2, random)) + 16
        burst = colour_randomly(random.standard_normal(length, np.float32), rate, 6, random.uniform(-3, 3), random)
        sound += filter_by(impulses, peak_normalise(burst) * np.exp(-np.linspace(0, 6, length, dtype=np.float32)))
    return sound + scale_to_snr(hiss(frames, rate, random), sound, random.uniform(-8, 25))


def machine(frames: int, rate: int, random: Generator) -> Floats:
    """Engines and mains hum: low, steady harmonics over noise that may throb with them."""
    bed = hiss(frames, rate, random)
    if random.random() < 0.5:
        bed *= 0.3 + pulsing(frames, log_uniform(1.5, 30, random) / rate, random)
    pitch = log_uniform(15, 220, random) * 2 ** (log_uniform(0.0005, 0.02, random) * wander(frames, 4, random))
    hum = colour_randomly(harmonics(pitch, rate, 25, random.uniform(0.3, 1.5), random), rate, 8, 0, random)
    return bed + scale_to_snr(hum, bed, random.uniform(-10, 10))


def crowd(frames: int, rate: int, random: Generator) -> Floats:
    """Many voices in a room."""
    sound = np.zeros(frames, np.float32)
    for _ in range(int(frames / rate * log_uniform(10, 40, random))):
        length = min(int(rate * random.uniform(0.08, 0.35)), frames)
        pitch = random.uniform(90, 260) * 2 ** (0.12 * wander(length, 1, random))
        first, second = random.uniform(300, 800), random.uniform(1000, 2400)
        formants = [100, first, (first + second) / 2, second, 2700, 3100, 5000]
        vowel = equalise(harmonics(pitch, rate, 20, 0.6, random), rate, formants, [-12, 0, -18, -5, -22, -12, -30])
        start = random.integers(frames - length + 1)
        sound[start : start + length] += vowel * envelope(length, random) * random.lognormal(0, 0.5)
    room = random.standard_normal(rate // 2, np.float32) * np.exp(-np.linspace(0, 7, rate // 2, dtype=np.float32))
    room[0] = random.uniform(0, 40)
    sound = filter_by(sound, room)
    return sound + scale_to_snr(gusts(frames, rate, random), sound, random.uniform(3, 20))


def rumble(frames: int, rate: int, random: Generator) -> Floats:
    """Wind on the microphone, flow past a hydrophone, distant traffic."""
    sound = band_noise(frames, rate, log_uniform(10, 250, random), random.uniform(0.8, 2), random)
    sound *= np.exp(random.uniform(0.1, 1.2) * wander(frames, frames / rate * log_uniform(0.5, 10, random), random))
    return sound + scale_to_snr(hiss(frames, rate, random), sound, random.uniform(10, 35))


def synthetic_noise(frames: int, rate: int, random: Generator) -> Floats:
    """One made-up noise, at a peak of one."""
    kinds = (hiss, gusts, gusts, crackle, crackle, crackle, machine, machine, crowd, rumble)
    return peak_normalise(kinds[random.integers(len(kinds))](frames, rate, random))
