"""Inside a worker process: tasks come in on standard input, and reports go out on standard output.

When its input ends, the job is over or its parent is dead, and so it stops.
"""

import os
import pickle
import signal
import threading
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NoReturn

from wildear import files
from wildear.errors import WildearWarning
from wildear.survey.ledger import Advanced, Finished, Report, Warned
from wildear.survey.parcel import Briefing, Parcel, pack, unpack
from wildear.survey.task import Stopped, Task, attempt, failure

GRACE_SECONDS = 2.0  # for a task to notice the stop and delete its partial files
REPORT_SECONDS = 0.25


def serve() -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    with suppress(Stopped):
        _Server().serve()
    os._exit(0)  # all is written, and unloading the libraries would keep the parent waiting


class _Server:
    def __init__(self) -> None:
        # The pipes move out of the way of any library that prints, or that looks at its input.
        self.requests, self.reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        self.stopped = threading.Event()
        self.sending = threading.Lock()
        self.has_begun = False

    def serve(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        warnings.showwarning = self._forward
        warnings.simplefilter("always", WildearWarning)
        briefing: Briefing = self._receive()
        os.chdir(briefing.folder)
        files.owner = briefing.owner
        shared = unpack(briefing.shared)
        while True:
            parcels, threads = self._receive()
            for parcel in parcels:
                self._run(parcel, shared, threads)

    def _run(self, parcel: Parcel, shared: Sequence[object], threads: int) -> None:
        unreported, reported_at = 0.0, time.monotonic()

        def advance(share: float) -> None:
            nonlocal unreported, reported_at
            if self.stopped.is_set():
                raise Stopped
            unreported += share
            if time.monotonic() - reported_at > REPORT_SECONDS:
                self._send(Advanced(parcel.task, unreported))
                unreported, reported_at = 0.0, time.monotonic()

        task: Task = unpack(parcel.packed, shared)
        advance(0)
        if not self.has_begun:  # from here on, a crash is a recording's fault
            self._send(Advanced(parcel.task, 0))
            self.has_begun = True
        outcome = attempt(task, threads=threads, advance=advance)
        try:
            packed = pack(outcome)
        except Exception as error:
            packed = pack(failure(task, error))
        self._send(Finished(parcel.task, packed))

    def _listen(self) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self.inbox.put(pickle.load(self.requests))
        self.stopped.set()
        self.inbox.put(None)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    def _receive(self) -> Any:
        if (request := self.inbox.get()) is None:
            raise Stopped
        return request

    def _send(self, report: Report) -> None:
        try:
            with self.sending:
                pickle.dump(report, self.reports)
                self.reports.flush()
        except OSError:
            raise Stopped from None

    def _forward(self, message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        known = next(each for each in category.__mro__ if each is WildearWarning or each.__module__ == "builtins")
        self._send(Warned(str(message), known))
