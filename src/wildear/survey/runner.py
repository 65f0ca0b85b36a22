"""The one job runner: many recordings on all cores, with progress, and with failures kept apart.

Workers are threads. Decoding, NumPy and ONNX Runtime all release the interpreter's lock, and threads share one copy
of the model and start at once.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from wildear.cores import count_workers, single_threaded_blas
from wildear.errors import WildearError
from wildear.progress import progress

Status = Literal["done", "up to date", "failed"]


class Task(Protocol):
    """The work on one recording."""

    @property
    def path(self) -> Path: ...

    def is_up_to_date(self) -> bool: ...

    def run(self, *, threads: int, advance: Callable[[float], None]) -> Any:
        """Call `advance` now and then with the share just finished. It raises when the job is interrupted."""
        ...


@dataclass(frozen=True)
class Outcome:
    status: Status
    problem: str | None = None
    result: Any = None
    """What the task's `run` returned."""


def run_tasks(
    tasks: Sequence[Task], *, description: str, workers: int | None = None, cluster: str | None = None
) -> list[Outcome]:
    """Run what is missing or stale, and return each task's outcome in order."""
    workers = count_workers(workers)
    outcomes: dict[int, Outcome] = {}
    sizes: dict[int, int] = {}
    for index, task in enumerate(tasks):
        try:
            if task.is_up_to_date():
                outcomes[index] = Outcome("up to date")
            else:
                sizes[index] = task.path.stat().st_size
        except Exception as error:
            outcomes[index] = _failure(task, error)

    total = sum(sizes.values())
    interrupted = threading.Event()
    with progress(description, total) as advance_bar, single_threaded_blas():

        def run(index: int, threads: int) -> None:
            left = 1.0

            def advance(share: float) -> None:
                nonlocal left
                if interrupted.is_set():
                    raise CancelledError
                left -= share
                advance_bar(share * sizes[index])

            try:
                outcomes[index] = Outcome("done", result=tasks[index].run(threads=threads, advance=advance))
            except Exception as error:
                outcomes[index] = _failure(tasks[index], error)
            advance_bar(left * sizes[index])

        # A recording that would leave the other cores idle at the end gets all of them.
        large = [index for index, size in sizes.items() if size * 2 * workers > total]
        for index in large:
            run(index, workers)
        with ThreadPoolExecutor(workers) as pool:
            try:
                list(pool.map(lambda index: run(index, 1), [index for index in sizes if index not in large]))
            finally:
                interrupted.set()
    return [outcomes[index] for index in range(len(tasks))]


def _failure(task: Task, error: Exception) -> Outcome:
    """Whatever went wrong with one recording, the rest of the season still gets done."""
    if isinstance(error, WildearError):
        return Outcome("failed", str(error))
    return Outcome("failed", f"{task.path} failed ({type(error).__name__}: {error}).")
