"""A small survey of two sites and two nights, with whistles and hums whose times are known."""

import numpy as np
import soundfile

import wildear
from wildear.recognition.verdicts import Spot

RATE, SECONDS = 16000, 16
ODD = "<img src=x onerror=alert(1)>&#"
NORTH = "north/20240501_230000.wav"
CALLS = {
    NORTH: {"whistle": [2, 6, 11], "hum": [14]},
    "north/20240502_010000.wav": {"whistle": [1, 9], "hum": [4]},
    "north/20240502_230000.wav": {"whistle": [], "hum": [3, 8]},
    "south/20240501_230000.wav": {"whistle": [4, 13], "hum": [7]},
    "south/20240502_230000.wav": {"whistle": [3, 7, 12], "hum": []},
}
WHISTLES = {(path, start) for path, calls in CALLS.items() for start in calls["whistle"]}


def scene(seed, seconds=SECONDS, whistle=(), hum=()):
    random, time = np.random.default_rng(seed), np.arange(RATE) / RATE
    sound = 0.01 * random.standard_normal(seconds * RATE)
    for starts, hertz, sweep in ((whistle, 1500, 600), (hum, 300, 0)):
        for start in starts:
            phase = random.uniform(0.97, 1.03) * hertz * time + sweep * time**2
            sound[start * RATE : (start + 1) * RATE] += 0.4 * np.sin(2 * np.pi * phase) * np.sin(np.pi * time)
    return sound


def write(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate)
    return path


def embed(folder, **options):
    options = {"encoder": "mfcc", "window": 1, "slow": 1, "workers": 1} | options
    return wildear.embed(folder / "in", folder / "store", **options)


def make_survey(folder):
    for seed, (path, calls) in enumerate(CALLS.items()):
        write(folder / "in" / path, scene(seed, **calls))
    write(folder / "call.wav", scene(99, 1, whistle=[0]))
    embed(folder)


def spot(session, start, path=NORTH, length=1):
    entry = next(each for each in session.catalogue.entries if each.path == path)
    return Spot(path, entry.digest, 1, float(start), float(start + length))


def places(items):
    return [(item["spot"]["path"], item["spot"]["start"]) for item in items]


def teach(session):
    session.notebook.answer([spot(session, 2), spot(session, 4, "south/20240501_230000.wav")], "yes", "whistle")
    session.notebook.answer(
        [spot(session, 0), spot(session, 14), spot(session, 0, "south/20240501_230000.wav")], "no", "whistle"
    )
