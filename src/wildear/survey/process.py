"""A worker process, from outside. If it dies, that costs at most the recording that it was working on.

A pool from `multiprocessing` would run the user's script again in each worker. Both it and loky's lose all the work in
hand when one worker dies, without saying which task was at fault.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO

from wildear.survey.ledger import Finished, Report
from wildear.survey.parcel import Briefing, Parcel, pack
from wildear.survey.task import Hopeless, Outcome

TRIES = 2  # a worker may have been killed through no fault of the recording
EXIT_SECONDS = 5.0  # a worker that is stuck in a library may never see that its input has ended
_PROGRAM = "from wildear.survey.worker import serve; serve()"
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class WorkerProcess:
    """It starts when first needed. One thread calls `run` and then `close`; any may call `stop`."""

    def __init__(self, briefing: Briefing) -> None:
        self._briefing = briefing
        self._child: _Child | None = None
        self._is_stopped = False
        self._starting = threading.Lock()

    def run(self, parcels: Sequence[Parcel], threads: int) -> Iterator[Report]:
        """Every task gets its `Finished`, unless the worker is stopped."""
        waiting, deaths = deque(parcels), 0
        while waiting and (child := self._living_child()):
            try:
                child.send((list(waiting), threads))
                while waiting:
                    report = child.receive()
                    if isinstance(report, Finished):
                        waiting.popleft()
                        deaths = 0
                    yield report
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                self._child = None
                last_words = child.close()
                if (deaths := deaths + 1) == TRIES and not self._is_stopped:
                    parcel, deaths = waiting.popleft(), 0
                    yield Finished(parcel.task, pack(_lost(parcel, child, last_words)))

    def stop(self) -> None:
        with self._starting:
            self._is_stopped = True
            if child := self._child:
                child.hang_up()

    def close(self) -> None:
        self.stop()
        if child := self._child:
            self._child = None
            child.close()

    def _living_child(self) -> "_Child | None":
        with self._starting:
            if self._is_stopped:
                return None
            self._child = self._child or _Child(self._briefing)
            return self._child


class _Child:
    def __init__(self, briefing: Briefing) -> None:
        self.has_begun = False
        self._unsent: list[object] = [briefing]
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": search_path},
        )
        assert self.process.stdin and self.process.stdout
        self._requests: IO[bytes] = self.process.stdin
        self._reports: IO[bytes] = self.process.stdout

    def send(self, request: object) -> None:
        self._requests.write(b"".join(map(pickle.dumps, [*self._unsent, request])))
        self._requests.flush()
        self._unsent = []

    def receive(self) -> Report:
        report: Report = pickle.load(self._reports)
        self.has_begun = True
        return report

    def hang_up(self) -> None:
        with suppress(OSError):
            self._requests.close()

    def close(self) -> str:
        """Wait for its end, and return the last line that it printed."""
        self.hang_up()
        self._reports.close()
        try:
            self.process.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        with self._log:
            self._log.seek(0)
            return b"".join(deque(self._log, 1)).decode(errors="replace").strip()


def _lost(parcel: Parcel, child: _Child, last_words: str) -> Outcome:
    code = child.process.returncode
    how = (signal.strsignal(-code) if code < 0 else None) or last_words or f"exit status {code}"
    if not child.has_begun:
        return Hopeless("failed", f"A worker process cannot start ({how}): check that wildear is installed for it.")
    return Outcome(
        "failed",
        f"{parcel.path} twice ended the process that was reading it ({how}): "
        "convert it to WAV or leave it out, or give fewer --workers if memory ran out.",
    )
