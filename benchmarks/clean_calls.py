"""How often a denoiser turns down a clean call that was cut out with no margin.

    python benchmarks/clean_calls.py DATA/classify default wildear-denoiser-1

The calls are the loudest of those validation clips whose background lies 23 dB or more below it. Each is cut at two
depths and played at three speeds.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import wildear
from wildear.dsp.metrics import decibels, energy
from wildear.recognition.labels import read_labels
from wildear.recordings.reader import open_recording

ESC_ANIMALS = {"cat", "chirping_birds", "cow", "crickets", "crow", "dog", "frog", "hen", "pig", "rooster", "sheep"}
DEPTHS, SPEEDS = (20, 100), (0.5, 1, 2)


def validation_clips(data: Path) -> Iterator[tuple[str, Path]]:
    for name in ("cats", "marine-mammals", "esc50"):
        for clip in read_labels(data / name / "labels.csv").clips:
            if clip.split == "valid" and (name != "esc50" or clip.label in ESC_ANIMALS):
                yield clip.label, clip.path


def cuts(path: Path) -> Iterator[tuple[np.ndarray, int]]:
    recording = open_recording(path)
    samples, hop = recording.read()[:, 0], recording.rate // 50
    samples = samples - samples.mean()
    power = np.square(samples[: len(samples) // hop * hop].reshape(-1, hop)).mean(axis=1)
    if len(power) < 10 or np.quantile(power[power > 1e-7 * power.max()], 0.1) > power.max() / 200:
        return
    for depth in DEPTHS:
        quiet = np.flatnonzero(np.convolve(power > power.max() / depth, np.ones(5), "same") == 0)
        start = quiet[quiet < power.argmax()].max(initial=-1) + 1
        end = quiet[quiet > power.argmax()].min(initial=len(power))
        for speed in SPEEDS:
            yield samples[start * hop : end * hop], int(recording.rate * speed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="+")
    options = parser.parse_args()
    calls = [(label, *cut) for label, path in validation_clips(options.data) for cut in cuts(path)]
    for name in options.models:
        model = wildear.load_denoiser(name)
        losses = [decibels(energy(call), energy(wildear.denoise(call, rate, model=model))) for _, call, rate in calls]
        harmed = Counter(label for (label, *_), loss in zip(calls, losses, strict=True) if loss > 2)
        counts = {f"lose_{limit}_db": int(sum(loss > limit for loss in losses)) for limit in (2, 10)}
        print(json.dumps({"model": name, "calls": len(calls), **counts, "by_label": dict(harmed.most_common())}))


if __name__ == "__main__":
    main()
