"""What is known so far of a job's tasks, wherever they run."""

import threading
import warnings
from collections.abc import Callable, Mapping
from typing import NamedTuple

from wildear.errors import WildearError
from wildear.survey.parcel import unpack
from wildear.survey.task import DISK_FULL, Hopeless, Outcome, Stopped


class Advanced(NamedTuple):
    task: int
    share: float


class Warned(NamedTuple):
    text: str
    category: type[Warning]


class Finished(NamedTuple):
    task: int
    outcome: bytes
    """Packed, so that a Dask worker passes it on without importing what is in it."""


Report = Advanced | Warned | Finished


class Ledger:
    def __init__(self, weights: Mapping[int, int], advance_bar: Callable[[float], None]) -> None:
        self.weights = weights
        self.outcomes: dict[int, Outcome] = {}
        self.stopped = threading.Event()
        self.on_stop: list[Callable[[], None]] = []
        self._left = dict.fromkeys(weights, 1.0)
        self._advance_bar = advance_bar

    def advance(self, task: int, share: float) -> None:
        if self.stopped.is_set():
            raise Stopped
        self._move(task, share)

    def finish(self, task: int, outcome: Outcome) -> None:
        if isinstance(outcome, Hopeless):
            raise WildearError(outcome.problem)
        self.outcomes[task] = outcome
        self._move(task, 1.0)
        if outcome.problem == DISK_FULL:
            self.stop()

    def stop(self) -> None:
        self.stopped.set()
        for action in self.on_stop:
            action()

    def take(self, report: Report) -> None:
        """Of a worker in another process."""
        if isinstance(report, Advanced):
            self._move(*report)
        elif isinstance(report, Warned):
            warnings.warn(report.text, report.category, stacklevel=1)
        else:
            self.finish(report.task, unpack(report.outcome))

    def _move(self, task: int, share: float) -> None:
        share = min(share, self._left[task])  # a task that is tried again reports its beginning twice
        self._left[task] -= share
        self._advance_bar(share * self.weights[task])
