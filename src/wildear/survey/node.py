"""Inside a Dask worker, which hands its tasks to worker processes like those of a local run.

So a decoder that crashes takes neither the Dask worker nor other users' tasks with it, and each job has its own working
folder.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import get_worker

from wildear.errors import WildearError
from wildear.survey.ledger import Advanced, Finished, Report
from wildear.survey.parcel import Briefing, unpack
from wildear.survey.process import WorkerProcess
from wildear.version import __version__

IDLE_SECONDS = 60.0  # a client that was killed never says that its job is over
REPORT_SECONDS = 0.5
TOPIC = "wildear-progress"


class _Crew:
    """The processes of one job: one for each Dask thread that has been busy with it at the same time."""

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing
        self.idle: list[WorkerProcess] = []
        self.busy: set[WorkerProcess] = set()
        self.used_at = time.monotonic()
        self.dismissed = threading.Event()


_crews: dict[str, _Crew] = {}
_changing = threading.Lock()


def begin_job(job: str, briefing: Briefing, version: str) -> None:
    if version != __version__:
        raise WildearError(f"A worker has wildear {__version__} and this machine {version}: install the same on all.")
    if not Path(briefing.folder).is_dir():
        raise WildearError(f"A worker cannot see {briefing.folder}: run the command in a shared folder.")
    with _changing:
        if job not in _crews:
            _crews[job] = _Crew(briefing)
            threading.Thread(target=_look_after, args=(job, _crews[job]), daemon=True).start()


def end_job(job: str) -> None:
    """It runs on Dask's event loop, and so waits for nothing."""
    if crew := _crews.get(job):
        crew.dismissed.set()


def run_batch(job: str, parcels: bytes) -> list[Report] | str:
    """Progress goes out as events, and all else is returned. One that is new to the job returns its address."""
    dask_worker = get_worker()
    state = dask_worker.state.tasks[dask_worker.get_current_task()]
    reports: list[Report] = []
    shares: dict[int, float] = defaultdict(float)
    reported_at = time.monotonic()
    with _borrow(job) as worker:
        if worker is None:
            return str(dask_worker.address)
        for report in worker.run(unpack(parcels), 1):
            if isinstance(report, Advanced):
                shares[report.task] += report.share
            else:
                reports.append(report)
            if isinstance(report, Finished):
                shares[report.task] = 1.0
            if state.state == "cancelled":  # the client is gone
                end_job(job)
            if time.monotonic() - reported_at > REPORT_SECONDS:
                dask_worker.log_event(TOPIC, (job, list(shares.items())))
                shares, reported_at = defaultdict(float), time.monotonic()
    return reports


@contextmanager
def _borrow(job: str) -> Iterator[WorkerProcess | None]:
    with _changing:
        if crew := _crews.get(job):
            worker = crew.idle.pop() if crew.idle else WorkerProcess(crew.briefing)
            crew.busy.add(worker)
    if not crew:
        yield None
        return
    try:
        yield worker
    finally:
        with _changing:
            crew.busy.remove(worker)
            crew.idle.append(worker)
            crew.used_at = time.monotonic()
            is_over = _crews.get(job) is not crew
        if is_over:
            worker.close()


def _look_after(job: str, crew: _Crew) -> None:
    while not crew.dismissed.wait(1) and (crew.busy or time.monotonic() - crew.used_at < IDLE_SECONDS):
        pass
    with _changing:
        del _crews[job]
        busy, idle = list(crew.busy), list(crew.idle)
    for worker in busy:
        worker.stop()
    for worker in idle:
        worker.close()
