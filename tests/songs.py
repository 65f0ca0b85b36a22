"""Recordings of two kinds of note, whose bounds are known."""

import numpy as np
import soundfile

from wildear.annotations import Event, write_raven

RATE = 16000
HERTZ = {"low": 900, "=high": 3000}


def song(events, seconds, *, seed=0, rate=RATE, pitch=1):
    samples = np.random.default_rng(seed).normal(0, 0.01, round(seconds * rate))
    for event in events:
        time = np.arange(round(event.duration * rate)) / rate
        first = round(event.start * rate)
        swell = np.sin(np.pi * time / event.duration) ** 0.3
        samples[first : first + len(time)] += 0.3 * swell * np.sin(2 * np.pi * HERTZ[event.label] * pitch * time)
    return samples.astype(np.float32)


def notes(seconds, seed=0):
    """Of about 90 ms, and some only 4 ms apart."""
    random, events, start = np.random.default_rng(seed), [], 0.2
    while start < seconds - 0.3:
        end = round(start + random.uniform(0.08, 0.12), 3)
        events.append(Event(start, end, str(random.choice(list(HERTZ)))))
        start = round(end + random.choice([0.004, 0.15, 0.4, 0.9]), 3)
    return events


def write_song(path, events, seconds, *, table=False, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, song(events, seconds, rate=rate, **options), rate)
    if table:
        write_raven(path.with_suffix(".Table.1.selections.txt"), events, rate=rate)
    return path
