"""Speed and memory of `wildear detect` beside `wildear embed`, on one long recording and on many short ones.

    python benchmarks/detect_speed.py MODEL RECORDINGS [--minutes 10 60] [--rate 48000] [--workers N]

The recordings are repeated to fill each length, so give some that hold the model's calls.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import psutil
import soundfile
from timing import time_command

from wildear.dsp.resampling import resample
from wildear.recordings.find import find_recordings
from wildear.recordings.reader import open_recording

CLIP_SECONDS = 10


def write_files(folder: Path, sound: np.ndarray, rate: int, *, count: int, seconds: int) -> None:
    folder.mkdir()
    for index in range(count):
        turned = np.roll(sound, -index * seconds * rate)
        with soundfile.SoundFile(folder / f"{index}.wav", "w", rate, 1, "PCM_16") as file:
            for start in range(0, seconds * rate, len(sound)):
                file.write(turned[: seconds * rate - start])


def measured(*arguments: object) -> tuple[float, float, float]:
    """Seconds on the clock and on the processors, and peak megabytes."""

    def spent() -> float:
        times = psutil.Process().cpu_times()
        return times.children_user + times.children_system

    before = spent()
    seconds, megabytes = time_command(*arguments)
    return seconds, spent() - before, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("--minutes", type=int, nargs="+", default=[10, 60])
    parser.add_argument("--rate", type=int, default=48000)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    recordings = [open_recording(each.path) for each in find_recordings(options.recordings)[:20]]
    sound = np.concatenate([resample(each.read(0, 60)[:, 0], each.rate, options.rate) for each in recordings])
    workers = ["--workers", options.workers] if options.workers else []
    cases = [*((1, 60 * each) for each in options.minutes), (60 * options.minutes[0] // CLIP_SECONDS, CLIP_SECONDS)]

    print(
        "| Input | embed, x real time | detect | Ratio | Ratio in CPU time | embed, MB | detect |\n" + "|---" * 7 + "|"
    )
    for count, seconds in cases:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_files(folder / "in", sound, options.rate, count=count, seconds=seconds)
            runs = [
                [
                    measured(*command, folder / "in", "-o", folder / f"{command[0]}-{repeat}", *workers)
                    for command in (["embed"], ["detect", options.model])
                ]
                for repeat in range(options.repeats)
            ]
        embed, detect = np.median(runs, axis=0)
        speeds = " | ".join(f"{count * seconds / each[0]:.0f}" for each in (embed, detect))
        ratios = f"{embed[0] / detect[0]:.2f} | {embed[1] / detect[1]:.2f}"
        print(f"| {count} x {seconds} s | {speeds} | {ratios} | {embed[2]:.0f} | {detect[2]:.0f} |", flush=True)


if __name__ == "__main__":
    main()
