"""Small tasks that workers can import, and that misbehave on request."""

import errno
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from wildear.errors import WildearError, warn
from wildear.files import write_text


class Weights:
    """Counts how often it has arrived in this process."""

    arrivals = 0

    def __init__(self):
        self.values = bytes(1_000_000)

    def __setstate__(self, state):
        Weights.arrivals += 1
        vars(self).update(state)


@dataclass
class Errand:
    """Does what its file says."""

    path: Path
    weights: Weights

    def is_up_to_date(self):
        return self.path.with_suffix(".done").exists()

    def run(self, *, threads, advance):
        order, began = self.path.read_text(), self.path.with_suffix(".began")
        is_first_try = not began.exists()
        write_text(began, str(os.getpid()))
        if order == "crash" or (order == "crash once" and is_first_try):
            os._exit(3)
        if order == "refuse":
            raise WildearError("It cannot be read.")
        if order == "fill the disk":
            raise OSError(errno.ENOSPC, "No space left on device")
        if order == "warn":
            print("A library prints.", flush=True)
            warn("It is damaged.")
        while order == "linger" or (order == "linger once" and is_first_try):
            advance(0.001)
            time.sleep(0.01)
        write_text(self.path.with_suffix(".done"), order)
        return {"name": self.path.name, "process": os.getpid(), "arrivals": Weights.arrivals, "threads": threads}


def errands(folder, orders):
    weights = Weights()
    for number, order in enumerate(orders):
        (folder / f"{number}.task").write_text(order)
    return [Errand(folder / f"{number}.task", weights) for number in range(len(orders))]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def process_of(task):
    began = task.path.with_suffix(".began")
    wait_for(began.exists)
    return psutil.Process(int(began.read_text()))


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
