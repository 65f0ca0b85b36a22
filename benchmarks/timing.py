"""Timing the `wildear` command from outside."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil


def time_command(*arguments: object) -> tuple[float, float]:
    """Seconds from starting Python to its exit, and the peak resident megabytes of all its processes."""
    start, peak = time.perf_counter(), 0
    command = psutil.Popen([sys.executable, "-m", "wildear", *map(str, arguments)], stdout=subprocess.DEVNULL)
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (command, *command.children(recursive=True))))
        time.sleep(0.025)
    if command.returncode:
        sys.exit(command.returncode)
    return time.perf_counter() - start, peak / 2**20
