"""The work on one recording, and how it ended."""

import errno
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from wildear.errors import WildearError
from wildear.models.session import ModelError

Status = Literal["done", "up to date", "failed"]

DISK_FULL = "The disk is full, so the run has stopped: free some space, and repeat the command to go on from here."


class Task(Protocol):
    """It may run in another process, so it is picklable, and all that it has to tell is what `run` returns."""

    @property
    def path(self) -> Path: ...

    def is_up_to_date(self) -> bool:
        """Asked in the caller's process, before any task runs. It must not decode the recording."""
        ...

    def run(self, *, threads: int, advance: Callable[[float], None]) -> Any:
        """Call `advance` now and then with the share just finished. It raises when the job is stopped."""
        ...


@dataclass(frozen=True)
class Outcome:
    status: Status
    problem: str | None = None
    result: Any = None
    """What the task's `run` returned."""


class Hopeless(Outcome):
    """A failure that every other task would meet too."""


class Stopped(BaseException):
    """Unwinds a task whose job is over, past any handler of its own."""


def attempt(task: Task, *, threads: int, advance: Callable[[float], None]) -> Outcome:
    try:
        return Outcome("done", result=task.run(threads=threads, advance=advance))
    except Exception as error:
        return failure(task, error)


def failure(task: Task, error: Exception) -> Outcome:
    """Whatever went wrong with one recording, the rest of the season still gets done."""
    if _is_disk_full(error):
        return Outcome("failed", DISK_FULL)
    if isinstance(error, ModelError):
        return Hopeless("failed", str(error))
    if isinstance(error, WildearError):
        return Outcome("failed", str(error))
    return Outcome("failed", f"{task.path} failed ({type(error).__name__}: {error}).")


def _is_disk_full(error: BaseException | None) -> bool:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    return error is not None and _is_disk_full(error.__cause__)
