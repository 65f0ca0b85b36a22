"""Labelled clips and recordings of made-up species."""

from pathlib import Path

import numpy as np
import soundfile

import wildear

RATE = 16000
PITCHES = {"owl": 500, "wren": 3000, "tit": 1400}


def voice(name, seconds=0.5, seed=0, rate=RATE, pace=1):
    """A note in faint noise. Any name without a pitch is the noise alone."""
    random, time = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate
    hertz = PITCHES.get(name, 0) * pace * random.uniform(0.95, 1.05)
    note = 0.3 * np.sin(2 * np.pi * hertz * time) * np.sin(np.pi * time / seconds) ** 2
    return (note + 0.01 * random.standard_normal(len(time))).astype(np.float32)


def write(path, samples, rate=RATE, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return Path(path)


def write_classes(folder, counts, seed=0):
    for number, (name, count) in enumerate(counts.items()):
        for index in range(count):
            write(Path(folder, name, f"{index}.wav"), voice(name, seed=seed + 100 * number + index))
    return Path(folder)


def write_annotated(path, calls, seed=0, hum=0):
    """`calls` are `(voice, label)`, one every two seconds, with a Raven table. `hum` is the pitch of the place."""
    sound = voice("quiet", 2 * len(calls) + 1, seed)
    sound += 0.05 * np.sin(2 * np.pi * hum * np.arange(len(sound)) / RATE).astype(np.float32)
    lines = ["Selection\tBegin Time (s)\tEnd Time (s)\tPeak Power (dB)\tAnnotation"]
    for index, (name, label) in enumerate(calls):
        start = 2 * index + 1
        sound[start * RATE :][: round(0.3 * RATE)] += voice(name, 0.3, 1000 + 10 * seed + index)
        lines.append(f"{index + 1}\t{start}\t{start + 0.3}\t-12.5\t{label}")
    write(path, sound).with_suffix(".Table.1.selections.txt").write_text("\n".join(lines) + "\n")


def train(labels, output=None, **options):
    return wildear.train(labels, output, **{"encoder": "mfcc", "views": "plain", "workers": 1} | options)
