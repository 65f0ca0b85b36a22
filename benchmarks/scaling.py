"""Two one-thread workers against one, and Dask against the local runner. It needs two idle cores for two minutes.

python benchmarks/scaling.py [SCALE]    # SCALE multiplies the amount of audio
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import soundfile
from distributed import Client

EXAMPLE = Path(__file__).parents[1] / "examples/birds_10s.wav"
RATE = 16_000
LEAST_SPEED_UP, MOST_DASK_COST = 1.7, 1.15
# Files, and seconds in each. Every case takes one core about twelve seconds.
CASES = {
    ("denoise", "short"): (3500, 1),
    ("denoise", "long"): (4, 1800),
    ("embed", "short"): (2000, 1),
    ("embed", "long"): (4, 1200),
}


def write_recordings(folder: Path, count: int, seconds: float) -> None:
    folder.mkdir()
    example = soundfile.read(EXAMPLE, dtype="int16")[0]
    for number in range(count):
        samples = np.resize(np.roll(example, 97 * number), round(seconds * RATE))
        soundfile.write(folder / f"{number:05}.wav", samples, RATE)


@contextmanager
def dask_cluster(folder: Path) -> Iterator[str]:
    common = ["--host", "127.0.0.1", "--scheduler-file", "scheduler.json", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", "."]
    (folder / "scheduler.json").unlink(missing_ok=True)
    with ExitStack() as stack:
        for role in (["scheduler", "--port", "0"], worker, worker):
            command = [sys.executable, "-m", "dask", *role, *common]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
        with Client(scheduler_file=str(folder / "scheduler.json")) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address


def seconds_of(command: str, folder: Path, *options: str) -> float:
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "wildear", command, "in", "-o", "out", *options]
    subprocess.run(arguments, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    seconds = time.perf_counter() - start
    shutil.rmtree(folder / "out")
    return seconds


def main(scale: float = 1.0) -> None:
    print("| Command | Files | One worker (s) | Two (s) | Dask (s) | Two, × one | Dask, × two |")  # noqa: RUF001
    print("|---|---|---|---|---|---|---|")
    misses = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for (command, kind), (count, length) in CASES.items():
            count, length = (round(count * scale), length) if kind == "short" else (count, length * scale)
            write_recordings(folder / "in", count, length)
            one, two = (seconds_of(command, folder, "--workers", workers) for workers in "12")
            with dask_cluster(folder) as address:  # only now, as even an idle one takes a little of each core
                dask = seconds_of(command, folder, "--cluster", address)
            shutil.rmtree(folder / "in")
            misses += (one / two < LEAST_SPEED_UP) + (dask / two > MOST_DASK_COST)
            figures = " | ".join(f"{figure:.2f}" for figure in (one, two, dask, one / two, dask / two))
            print(f"| {command} | {count:,} of {length:g} s | {figures} |", flush=True)
    if misses:
        sys.exit(f"{misses} figure(s) miss {LEAST_SPEED_UP} times for two workers, or {MOST_DASK_COST} for Dask.")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
