"""Work that the first process does for all that `torchrun` started."""

from collections.abc import Callable
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from torch import distributed

from wildear.errors import WildearError
from wildear.learning.hardware import processes

Result = TypeVar("Result")
# Storing thousands of hours of sound takes hours. If the first process dies, the others learn of that at once.
PATIENCE = timedelta(days=7)


def by_first(action: Callable[[], Result]) -> Result:
    """The first process acts, and all get its result or its `WildearError`."""
    if processes().num_processes == 1:
        return action()
    group, outcome = _patient_group(), list[Any]([None, None])
    distributed.barrier(group)
    if processes().is_main_process:
        try:
            outcome[0] = action()
        except WildearError as error:
            outcome[1] = error
    distributed.broadcast_object_list(outcome, src=0, group=group)
    result: Result = outcome[0]
    if outcome[1]:
        raise outcome[1]
    return result


@cache
def _patient_group() -> Any:
    """The group that sums gradients gives up after ten minutes on GPUs, and keeps them busy while it waits."""
    return distributed.new_group(backend="gloo", timeout=PATIENCE)
