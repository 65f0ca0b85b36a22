"""Running a job on Dask distributed, whose workers see the same files as this machine."""

from __future__ import annotations

import logging
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.utils import silence_logging_cmgr

from wildear.errors import WildearError, warn
from wildear.survey import node
from wildear.survey.ledger import Advanced, Finished, Ledger
from wildear.survey.parcel import Packer, pack
from wildear.survey.planning import Backlog
from wildear.survey.task import Outcome, Task
from wildear.version import __version__

CONNECT_SECONDS = 10
POLL_SECONDS = 1.0
BATCHES_A_THREAD = 2  # in flight: one at work, and one that waits behind it


def run_on_cluster(tasks: Sequence[Task], ledger: Ledger, address: str) -> None:
    with _connected(address) as client:
        job = _Job(client, tasks, ledger)
        try:
            job.run()
        finally:
            job.end()


@contextmanager
def _connected(address: str) -> Iterator[Client]:
    try:
        client = Client(address or "no address", timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise WildearError(
            f"No Dask scheduler answers at {address!r}: "
            "start one with `dask scheduler`, and give the address that it prints."
        ) from error
    try:
        yield client
    except (OSError, CancelledError) as error:
        raise WildearError(
            f"The cluster at {address} was lost: once it is back, repeat the command to go on from here."
        ) from error
    except (ImportError, RuntimeError) as error:
        raise WildearError(
            f"The cluster cannot run wildear ({str(error).splitlines()[0]}): "
            "install the same versions of Python, wildear and Dask for its scheduler and workers as here."
        ) from error
    finally:
        with silence_logging_cmgr(logging.CRITICAL):  # it logs a traceback if it was trying to reconnect
            client.close(timeout=CONNECT_SECONDS)


class _Job:
    def __init__(self, client: Client, tasks: Sequence[Task], ledger: Ledger) -> None:
        self.client, self.tasks, self.ledger = client, tasks, ledger
        self.name = f"wildear-{uuid.uuid4().hex}"
        self.packer = Packer(tasks, list(ledger.weights))
        self.backlog = Backlog(ledger.weights, ledger.weights)
        self.in_flight: dict[Future[Any], list[int]] = {}
        self.landed: SimpleQueue[Future[Any]] = SimpleQueue()
        self.threads: dict[str, int] = {}
        """Of each Dask worker that has been told of the job."""

    def run(self) -> None:
        self.client.subscribe_topic(node.TOPIC, self._on_progress)
        self._muster()
        if not self.threads:
            warn("The cluster has no workers yet: waiting for one to join.")
        mustered_at = time.monotonic()
        while (self.backlog or self.in_flight) and not self.ledger.stopped.is_set():
            threads = sum(self.threads.values())
            while self.backlog and len(self.in_flight) < BATCHES_A_THREAD * threads:
                self._submit(self.backlog.take(threads))
            with suppress(Empty):
                self._collect(self.landed.get(timeout=POLL_SECONDS))
            if time.monotonic() - mustered_at > POLL_SECONDS:
                self._muster()
                mustered_at = time.monotonic()

    def end(self) -> None:
        if self.client.status == "running":
            with suppress(OSError, CancelledError):
                self.client.cancel(list(self.in_flight))
                self.client.run(node.end_job, self.name, on_error="ignore")

    def _muster(self) -> None:
        """Workers come and go, as under SLURM. Each new one is sent what the tasks share."""
        if self.client.status != "running":
            raise ConnectionError
        threads = self.client.nthreads()
        if new := [address for address in threads if address not in self.threads]:
            self._brief(new)
        self.threads = threads

    def _brief(self, addresses: list[str]) -> None:
        answers = self.client.run(
            node.begin_job, self.name, self.packer.briefing, __version__, workers=addresses, on_error="return"
        )
        for answer in answers.values():
            if isinstance(answer, Exception) and not isinstance(answer, OSError):  # that worker has just gone
                raise answer

    def _submit(self, batch: list[int]) -> None:
        # As bytes, since Dask would search a list for tasks of its own.
        future = self.client.submit(node.run_batch, self.name, pack(self.packer.parcels(batch)), pure=False)
        self.in_flight[future] = batch
        future.add_done_callback(self.landed.put)

    def _collect(self, future: Future[Any]) -> None:
        batch = self.in_flight.pop(future)
        try:
            reports = future.result()
        except KilledWorker:
            for index in batch:
                problem = f"{self.tasks[index].path} was not done, as its workers kept dying: repeat the command."
                self.ledger.finish(index, Outcome("failed", problem))
            return
        if isinstance(reports, str):
            self._brief([reports])
            self._submit(batch)
            return
        for report in reports:
            self.ledger.take(report)
        finished = {report.task for report in reports if isinstance(report, Finished)}
        if left := [index for index in batch if index not in finished]:
            self._submit(left)

    def _on_progress(self, event: tuple[float, Any]) -> None:
        job, shares = event[1]
        if job == self.name:
            for index, share in shares:
                self.ledger.take(Advanced(index, share))
