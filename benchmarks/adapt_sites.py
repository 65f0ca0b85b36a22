"""How much `wildear adapt` gains over the shipped model at three made-up sites.

    python benchmarks/adapt_sites.py DATA runs/sites

`adapt` gets mixtures of each train split with the first half of the noise, at -5 to 10 dB. The models are scored on
mixtures of the test split with the second half. With `--develop`, the last quarter of the train split and of the
noise's first half stand in for the test data, for trying settings.
"""

import argparse
import csv
import json
from pathlib import Path

import numpy as np

import wildear
from wildear.dsp.metrics import si_sdr
from wildear.dsp.mixing import colour_randomly, repeat_to, scale_to_snr, wander
from wildear.dsp.resampling import resample
from wildear.dsp.synthetic_calls import harmonics
from wildear.recordings.reader import open_recording
from wildear.recordings.writer import write_audio

RATE = 16000
SITES = ("finches-coffee-shop", "cats-fire-shrimp", "finches-engine")
TEST_MIXTURES = 100


def read(path: Path) -> np.ndarray:
    recording = open_recording(path)
    return resample(recording.read()[:, 0], recording.rate, RATE)


def engine(seconds: int = 120) -> np.ndarray:
    """A whine that wanders through the finches' band, over rumble, with an echosounder's ping every 0.8 s."""
    random, frames = np.random.default_rng(0), seconds * RATE
    whine = harmonics(1100 * 2 ** (0.15 * wander(frames, seconds, random)), RATE, 6, 0.7, random)
    time = np.arange(frames) / RATE % 0.8
    pings = np.sin(2 * np.pi * (3500 + 8000 * time) * time) * np.sin(np.pi * np.minimum(time / 0.04, 1))
    rumble = colour_randomly(random.standard_normal(frames, np.float32), RATE, 2, -3, random)
    return (whine + scale_to_snr(pings, whine, 3) + scale_to_snr(rumble, whine, 5)).astype(np.float32)


def material(site: str, data: Path) -> tuple[dict[str, list[Path]], list[np.ndarray]]:
    """The calls by split, and the noises."""
    noise = data / "denoise-benchmark/noise"
    if site == "cats-fire-shrimp":
        with (data / "classify/cats/labels.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        calls = {
            split: [data / "classify/cats" / row["path"] for row in rows if row["split"] == split]
            for split in ("train", "test")
        }
        return calls, [read(next(noise.glob(f"*/*{name}*"))) for name in ("fireplace", "snappingshrimp")]
    calls = {split: sorted(data.glob(f"detect/finch-syllables/{split}/*.opus")) for split in ("train", "test")}
    return calls, [engine() if site == "finches-engine" else read(next(noise.glob("*/*coffee-shop*")))]


def mix(path: Path, noises: list[np.ndarray], random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    call, noise = read(path), noises[random.integers(len(noises))]
    noise = repeat_to(np.roll(noise, random.integers(len(noise))), len(call))
    mixture = call + scale_to_snr(noise, call, random.uniform(-5, 10))
    gain = 0.7 / np.abs(mixture).max()
    return call * gain, mixture * gain


def run(site: str, options: argparse.Namespace) -> dict[str, object]:
    calls, noises = material(site, options.data)
    seen, unseen = zip(*(np.array_split(noise, 2) for noise in noises), strict=True)
    if options.develop:
        kept = len(calls["train"]) * 3 // 4
        calls = {"train": calls["train"][:kept], "test": calls["train"][kept:]}
        seen, unseen = zip(*(np.split(noise, [len(noise) * 3 // 4]) for noise in seen), strict=True)
    folder, random = options.runs / site, np.random.default_rng(0)
    for path in calls["train"]:
        write_audio(folder / "recordings" / f"{path.stem}.wav", mix(path, seen, random)[1], RATE)
    noise = None
    if site == "finches-engine":
        write_audio(noise := folder / "noise/engine.wav", 0.7 * seen[0] / np.abs(seen[0]).max(), RATE)
    adapted = wildear.adapt(
        folder / "recordings", folder / "model", noise=noise, minutes=options.minutes, recipe=options.recipe
    )
    tests = [mix(calls["test"][index % len(calls["test"])], unseen, random) for index in range(TEST_MIXTURES)]
    figures = {"noisy": np.median([si_sdr(mixture, call) for call, mixture in tests])}
    for name, model in (("shipped", "default"), ("adapted", adapted.model)):
        denoiser = wildear.load_denoiser(model)
        scores = [si_sdr(wildear.denoise(mixture, RATE, model=denoiser), call) for call, mixture in tests]
        figures[name] = np.median(scores)
    figures["gain"] = figures["adapted"] - figures["shipped"]
    figures["gain_reported_by_adapt"] = adapted.after_db - adapted.before_db
    return {"site": site} | {name: round(float(value), 2) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--sites", nargs="+", choices=SITES, default=SITES)
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--recipe", type=Path)
    parser.add_argument("--develop", action="store_true")
    options = parser.parse_args()
    for site in options.sites:
        print(json.dumps(run(site, options)), flush=True)


if __name__ == "__main__":
    main()
