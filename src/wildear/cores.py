"""How many cores there are to work with, and spreading work over them."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from wildear.errors import WildearError

Item = TypeVar("Item")
Result = TypeVar("Result")
_limiting = threading.Lock()
_limits: list[Any] = []


def available_cores() -> int:
    """On a shared cluster node, only those that the scheduler gave this process."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def count_workers(workers: int | None) -> int:
    if workers is not None and workers < 1:
        raise WildearError(f"There cannot be {workers} workers: give 1 or more.")
    return workers or available_cores()


def in_order(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """`map` on several threads, reading only as far ahead as keeps them busy."""
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """For work that is already spread over the cores, where NumPy's own threads would only get in its way.

    They would also change the last digits of a result. The limit holds until the last thread has left this block.
    """
    with _limiting:
        _limits.append(_thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _limiting:
            _limits.pop().restore_original_limits()


@cache
def _thread_pools() -> Any:
    import numpy  # noqa: F401 (only libraries that are loaded are found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
