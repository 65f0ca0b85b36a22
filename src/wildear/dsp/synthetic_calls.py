"""Made-up animals: the only targets that are truly clean, and the only ones that a teacher has not shaped."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from wildear.dsp.mixing import colour_randomly, equalise, log_uniform, peak_normalise, scale_to_snr, wander
from wildear.dsp.types import Floats


def harmonics(pitch: NDArray[np.floating[Any]], rate: int, count: int, rolloff: float, random: Generator) -> Floats:
    """Partials of a pitch contour in hertz, the n-th of about n ** -rolloff, silent near the Nyquist frequency."""
    phase = (2 * np.pi * (np.cumsum(pitch, dtype=np.float64) / rate % 1)).astype(np.float32)
    sound = np.zeros(len(pitch), np.float32)
    for number in range(1, min(count, int(rate / 2 / pitch.min())) + 1):
        gain = float(number**-rolloff * np.exp(random.normal(0, 0.5)))
        audible = np.clip((0.49 * rate - number * pitch) / (0.02 * rate), 0, 1)
        sound += gain * audible * np.sin(number * phase + random.uniform(0, 2 * np.pi))
    return sound


def envelope(frames: int, random: Generator) -> Floats:
    """A rise and a fall, each sudden or slow, with a wavering middle."""
    position = np.linspace(0, 1, frames, dtype=np.float32)
    rise = np.minimum(position / log_uniform(0.02, 0.5, random), 1)
    fall = np.minimum((1 - position) / log_uniform(0.05, 0.9, random), 1)
    waver = np.exp(random.uniform(0, 0.6) * wander(frames, random.uniform(1, 8), random))
    return np.asarray((rise * fall) ** random.uniform(1, 2.5) * waver, np.float32)


def pulsing(frames: int, pulses_a_frame: float, random: Generator) -> Floats:
    speed = pulses_a_frame * (1 + 0.05 * wander(frames, 4, random))
    wave = 0.5 + 0.5 * np.sin(2 * np.pi * (np.cumsum(speed, dtype=np.float64) % 1).astype(np.float32))
    return np.asarray(1 - random.uniform(0.5, 1) * (1 - wave ** log_uniform(0.7, 6, random)), np.float32)


def band_noise(frames: int, rate: int, centre: float, octaves: float, random: Generator) -> Floats:
    edges = [centre * 2 ** (octaves * step) for step in (-2.5, -0.9, -0.3, 0.3, 0.9, 2.5)]
    gains = [-70, -22, random.normal(0, 3), random.normal(0, 3), -22, -60]
    return equalise(random.standard_normal(frames, np.float32), rate, edges, gains)


def voiced_note(frames: int, rate: int, pitch: float, rich: bool, random: Generator) -> Floats:
    """A whistle, or with `rich` a stack of harmonics: swept, and at times trilled, rough or breathy."""
    seconds = frames / rate
    octaves = log_uniform(0.02, 0.45, random) * wander(frames, log_uniform(0.5, 3 + 8 * seconds, random), random)
    if not rich and seconds < 0.15 and random.random() < 0.5:  # a plunge or a leap, as of a bat or a chipping bird
        octaves += random.uniform(-1.2, 1.8) * (
            np.linspace(1, 0, frames, dtype=np.float32) ** random.uniform(1, 3) - 0.4
        )
    if random.random() < 0.3:
        octaves += log_uniform(0.01, 0.2, random) * pulsing(frames, log_uniform(5, 120, random) / rate, random)
    jitter = log_uniform(0.001, 0.05 if rich else 0.01, random)
    octaves += jitter * wander(frames, seconds * log_uniform(30, 400, random), random)
    count, rolloff = (40, random.uniform(0.2, 1.8)) if rich else (4, random.uniform(2, 7))
    note = peak_normalise(harmonics(pitch * 2**octaves, rate, count, rolloff, random))
    if random.random() < (0.5 if rich else 0.1):
        note *= 1 + log_uniform(0.1, 1.2, random) * wander(frames, seconds * log_uniform(100, 1500, random), random)
    if random.random() < 0.25:
        note *= pulsing(frames, log_uniform(8, 200, random) / rate, random)
    return note * envelope(frames, random)


def phrase(notes: list[Floats], frames: int, gap: float, random: Generator) -> Floats:
    """Notes in turn with about `gap` samples between them, in bouts."""
    sound = np.zeros(frames, np.float32)
    start, unevenness, pause_chance = 0, random.uniform(0, 0.3), random.uniform(0, 0.2) * min(gap / 2000, 1)
    swell = np.exp(random.uniform(0, 0.7) * wander(frames, 6, random))
    while start < frames:
        note = notes[random.integers(len(notes))][: frames - start]
        sound[start : start + len(note)] += note * np.float32(np.exp(random.normal(0, unevenness)))
        start += len(note) + int(gap * np.exp(random.normal(0, unevenness)))
        if random.random() < pause_chance:
            start += int(random.uniform(0.05, 0.4) * frames)
    return np.asarray(sound * swell, np.float32)


def song(frames: int, rate: int, random: Generator, *, rich: bool) -> Floats:
    pitch = log_uniform(70, 2000, random) if rich else log_uniform(250, 10000, random)
    length = log_uniform(0.06, 3, random) if rich else log_uniform(0.012, 1.5, random)
    notes = [
        voiced_note(int(rate * length * log_uniform(0.6, 1.6, random)), rate, note_pitch, rich, random)
        for note_pitch in np.minimum(pitch * 2 ** random.normal(0, 0.3, random.integers(1, 5)), 0.3 * rate).tolist()
    ]
    sound = phrase(notes, frames, rate * length * log_uniform(0.1, 4, random), random)
    return colour_randomly(sound, rate, 6, 0, random) if rich else sound


def stridulation(frames: int, rate: int, random: Generator) -> Floats:
    """An insect or a frog that never pauses: a high tone or band, usually pulsed."""
    centre = log_uniform(1800, 11000, random)
    is_tone = random.random() < 0.5
    if is_tone:
        pitch = centre * 2 ** (log_uniform(0.003, 0.04, random) * wander(frames, log_uniform(5, 500, random), random))
        sound = harmonics(pitch, rate, 3, random.uniform(2, 6), random)
    else:
        sound = band_noise(frames, rate, centre, log_uniform(0.05, 0.6, random), random)
    is_chirped = random.random() < 0.7
    if is_chirped:
        sound *= pulsing(frames, log_uniform(1.5, 15, random) / rate, random)
    if random.random() < 0.8 or not (is_tone or is_chirped):  # a band that is wholly steady is noise
        sound *= pulsing(frames, log_uniform(20, 200, random) / rate, random)
    return sound


def click_train(frames: int, rate: int, random: Generator) -> Floats:
    """Clicks or knocks of one timbre at a steady pace, which sets them apart from crackle."""
    centre = log_uniform(200, 12000, random)
    length = int(rate * log_uniform(4, 60, random) / centre) + 16
    click = band_noise(length, rate, centre, random.uniform(0.3, 1.2), random) * envelope(length, random)
    return phrase([click], frames, rate * log_uniform(0.004, 0.12, random), random)


def rasps(frames: int, rate: int, random: Generator) -> Floats:
    length = int(rate * log_uniform(0.05, 0.8, random))
    note = band_noise(length, rate, log_uniform(500, 8000, random), random.uniform(0.2, 0.9), random)
    note *= envelope(length, random) * pulsing(length, log_uniform(20, 300, random) / rate, random)
    return phrase([note], frames, length * log_uniform(0.3, 4, random), random)


def syllable(frames: int, rate: int, random: Generator) -> Floats:
    """A whistle, a harsh stack of harmonics or a rasp, at a peak of one."""
    kind, centre = random.random(), log_uniform(1200, 7000, random)
    if kind < 0.3:
        return peak_normalise(voiced_note(frames, rate, centre, False, random))
    rasp = band_noise(frames, rate, centre, random.uniform(0.3, 1), random) * envelope(frames, random)
    rasp *= pulsing(frames, log_uniform(40, 400, random) / rate, random)
    if kind > 0.85:
        return peak_normalise(rasp)
    stack = voiced_note(frames, rate, centre * log_uniform(0.15, 0.7, random), True, random)
    stack = equalise(
        stack, rate, [centre / 6, centre, centre * 4], [random.uniform(-35, -10), 0, random.uniform(-20, 0)]
    )
    return peak_normalise(stack + scale_to_snr(rasp, stack, random.uniform(0, 30)))


def synthetic_medley(frames: int, rate: int, random: Generator) -> Floats:
    """A songbird's runs of unlike syllables. The faint and harsh ones are those that teachers take for noise."""
    usual = rate * log_uniform(0.03, 0.15, random)
    gap = usual * log_uniform(0.3, 2, random)
    runs = []
    for _ in range(random.integers(4, 12)):
        note = syllable(int(usual * log_uniform(0.5, 2, random)), rate, random) * log_uniform(0.06, 1, random)
        runs.append(phrase([note], int((len(note) + gap) * int(log_uniform(1, 8, random))), gap, random))
    return peak_normalise(phrase(runs, frames, gap / 4, random))


def synthetic_call(frames: int, rate: int, random: Generator) -> Floats:
    """One made-up animal, at a peak of one. The pitches suit a rate of 32 kHz or more."""
    kind = random.random()
    if kind < 0.72:
        return peak_normalise(song(frames, rate, random, rich=kind < 0.42))
    make = stridulation if kind < 0.88 else click_train if kind < 0.94 else rasps
    return peak_normalise(make(frames, rate, random))
