"""Speed and memory of denoising, through the command and through Python, beside noisereduce on all cores.

    python benchmarks/denoise_speed.py

Run it on an idle machine. The command's time includes starting Python; noisereduce's covers reading, gating and
writing, with its workers already started. The sound is the example recording, repeated.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import noisereduce
import numpy as np
import soundfile
from joblib import Parallel, delayed
from timing import time_command

import wildear
from wildear.cli.output import print_rows
from wildear.dsp.resampling import resample

EXAMPLE = Path(__file__).parents[1] / "examples/birds_10s.wav"
# Files, seconds each, rate, channels and format.
CASES = [
    (1, 10, 48000, 1, "wav"),
    (1, 1800, 16000, 1, "wav"),
    (1000, 3, 16000, 1, "wav"),
    (1, 1800, 48000, 1, "wav"),
    (1000, 3, 48000, 1, "wav"),
    (1, 600, 44100, 2, "flac"),
    (1, 300, 44100, 2, "mp3"),
    (1, 120, 48000, 8, "wav"),
    (1, 120, 250000, 1, "wav"),
]


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def gate_file(path: Path, jobs: int) -> None:
    samples, rate = soundfile.read(path, dtype="float32")
    gated = noisereduce.reduce_noise(y=samples.T, sr=rate, n_jobs=jobs).T
    soundfile.write(path.with_suffix(".gated.wav" if path.suffix == ".wav" else ".gated.flac"), gated, rate)


def measure(files: int, seconds: int, rate: int, channels: int, suffix: str, folder: Path) -> dict[str, object]:
    example, example_rate = soundfile.read(EXAMPLE, dtype="float32")
    source = resample(example, example_rate, rate)
    (folder / "in").mkdir()
    paths = [folder / f"in/{number}.{suffix}" for number in range(files)]
    for number, path in enumerate(paths):
        sound = [np.resize(np.roll(source, 999 * (number + channel)), seconds * rate) for channel in range(channels)]
        soundfile.write(path, np.stack(sound, axis=1), rate)

    command, peak_mb = time_command("denoise", folder / "in", "-o", folder / "command")
    python = seconds_for(lambda: wildear.denoise_files(folder / "in", folder / "python"))
    if files == 1:
        peer = seconds_for(lambda: gate_file(paths[0], -1))
    else:
        peer = seconds_for(lambda: Parallel(n_jobs=-1)(delayed(gate_file)(path, 1) for path in paths))
    return {
        "input": f"{files} x {seconds} s, {rate} Hz, {channels} ch, {suffix}",
        "command_s": command,
        "python_s": python,
        "noisereduce_s": peer,
        "x_real_time": round(files * seconds / command),
        "x_noisereduce": peer / command,
        "peak_mb": round(peak_mb),
    }


def main() -> None:
    noisereduce.reduce_noise(y=np.random.default_rng(0).standard_normal(2_000_000), sr=16000, n_jobs=-1)
    with tempfile.TemporaryDirectory() as folder:
        wildear.denoise_files(EXAMPLE, folder)
    rows = []
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(*case, Path(folder)))
    print_rows(rows)


if __name__ == "__main__":
    main()
