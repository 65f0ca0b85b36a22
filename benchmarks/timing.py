"""Timing the `wildear` command, or any Python, from outside."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import psutil

SAMPLE_SECONDS = 0.025
SAMPLES_A_SEARCH = 8  # looking for new workers reads the whole process table, which would slow them


class Cost(NamedTuple):
    seconds: float
    """From starting Python to its exit."""
    cpu_seconds: float
    """With those of its workers. Windows and macOS do not tell, and give 0."""
    megabytes: float
    """The peak of the resident memory of all its processes together."""


def time_python(*arguments: object, quiet: bool = False) -> Cost:
    """If it fails, this raises `CalledProcessError`, which with `quiet` holds what it printed to standard error."""
    command = [sys.executable, *map(str, arguments)]
    start, spent = time.perf_counter(), _spent_by_children()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE if quiet else None)
    with ThreadPoolExecutor(1) as pool:
        peak = pool.submit(_peak_bytes, process)
        _, messages = process.communicate()
        seconds = time.perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command, stderr=messages)
    return Cost(seconds, _spent_by_children() - spent, peak.result() / 2**20)


def time_command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    try:
        cost = time_python("-m", "wildear", *arguments)
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
    return cost.seconds, cost.megabytes


def _spent_by_children() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def _peak_bytes(process: subprocess.Popen) -> int:
    peak, samples, family = 0, 0, []
    while process.returncode is None:
        with suppress(psutil.NoSuchProcess):
            if samples % SAMPLES_A_SEARCH == 0:
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        samples += 1
        time.sleep(SAMPLE_SECONDS)
    return peak
