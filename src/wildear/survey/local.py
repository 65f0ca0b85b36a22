"""Running a job on this machine's cores.

Worker processes keep a crashing decoder from the rest of the job, and short clips from queueing for the interpreter's
lock. A few uncompressed recordings need neither, so they run on threads, which start at once and share one model.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial

from wildear.cores import single_threaded_blas
from wildear.recordings.reader import is_uncompressed
from wildear.survey.ledger import Ledger
from wildear.survey.parcel import Packer
from wildear.survey.planning import Backlog, heavy_stages
from wildear.survey.task import Stopped, Task, attempt

MOST_ON_THREADS = 32
POLL_SECONDS = 0.2  # on Windows, a wait without end is deaf to Ctrl-C

Lane = Callable[[list[int], int], None]
"""Runs some tasks one after another, on this many threads."""


def run_locally(tasks: Sequence[Task], ledger: Ledger, cores: int) -> None:
    weights = ledger.weights
    suits_threads = cores == 1 or len(weights) <= MOST_ON_THREADS
    opening: Callable[[Sequence[Task], Ledger, int], AbstractContextManager[list[Lane]]] = (
        _threads if suits_threads and all(is_uncompressed(tasks[index].path) for index in weights) else _processes
    )
    with opening(tasks, ledger, cores) as lanes:
        light = dict(weights)
        for stage in heavy_stages(weights, cores):
            _together([partial(lane, [index], stage[index]) for lane, index in zip(lanes, stage, strict=False)], ledger)
            for index in stage:
                del light[index]
        backlog, taking = Backlog(light, weights), threading.Lock()

        def drain(lane: Lane) -> None:
            while not ledger.stopped.is_set():
                with taking:
                    batch = backlog.take(cores)
                if not batch:
                    return
                lane(batch, 1)

        _together([partial(drain, lane) for lane in lanes[: len(backlog)]], ledger)


def _together(calls: Sequence[Callable[[], None]], ledger: Ledger) -> None:
    """If one raises, or the user interrupts, the others are stopped."""
    if len(calls) < 2:
        for call in calls:
            call()
        return
    with ThreadPoolExecutor(len(calls)) as pool:
        try:
            running = {pool.submit(call) for call in calls}
            while running:
                done, running = wait(running, POLL_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
        except BaseException:
            ledger.stop()
            raise


@contextmanager
def _threads(tasks: Sequence[Task], ledger: Ledger, count: int) -> Iterator[list[Lane]]:
    def lane(batch: list[int], threads: int) -> None:
        with suppress(Stopped):
            for index in batch:
                ledger.advance(index, 0)
                ledger.finish(index, attempt(tasks[index], threads=threads, advance=partial(ledger.advance, index)))

    with single_threaded_blas():
        yield [lane] * count


@contextmanager
def _processes(tasks: Sequence[Task], ledger: Ledger, count: int) -> Iterator[list[Lane]]:
    from wildear.survey.process import WorkerProcess

    packer = Packer(tasks, list(ledger.weights))
    workers = [WorkerProcess(packer.briefing) for _ in range(count)]
    ledger.on_stop += [worker.stop for worker in workers]

    def lane(worker: WorkerProcess, batch: list[int], threads: int) -> None:
        for report in worker.run(packer.parcels(batch), threads):
            ledger.take(report)

    try:
        yield [partial(lane, worker) for worker in workers]
    finally:
        for worker in workers:
            worker.stop()
        for worker in workers:
            worker.close()
