"""Timing the `wildear` command from outside."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil


def time_command(*arguments: object) -> tuple[float, float]:
    """Seconds from starting Python to its exit, and the peak resident megabytes."""
    start, peak = time.perf_counter(), 0
    command = psutil.Popen([sys.executable, "-m", "wildear", *map(str, arguments)], stdout=subprocess.DEVNULL)
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, command.memory_info().rss)
        time.sleep(0.01)
    if command.returncode:
        sys.exit(command.returncode)
    return time.perf_counter() - start, peak / 2**20
