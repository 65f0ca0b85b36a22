"""Sharing out the cores, so that none stands idle while one finishes a long recording."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping

FIXED_WEIGHT = 1 << 15  # a recording weighs its bytes and this, for opening it and writing its result
BATCH_WEIGHT = 1 << 24
FEW_A_CORE = 4
TOLERANCE = 1.1


def heavy_stages(weights: Mapping[int, int], cores: int) -> Iterator[dict[int, int]]:
    """Groups of tasks to run side by side, with the threads of each. The tasks left over divide well, a core each."""
    waiting = deque(sorted(weights, key=lambda task: -weights[task]))
    total = sum(weights.values())
    while waiting:
        outsized = sum(weights[task] * cores > TOLERANCE * total for task in waiting)
        odd = len(waiting) % cores if len(waiting) < FEW_A_CORE * cores else 0
        stage = {waiting.popleft(): 1 for _ in range(outsized or odd)}
        if not stage:
            return
        for _ in range(cores - len(stage)):
            stage[max(stage, key=lambda task: weights[task] / stage[task])] += 1
        total -= sum(weights[task] for task in stage)
        yield stage


class Backlog:
    """Tasks in batches, which shrink towards the end so that all workers finish together."""

    def __init__(self, tasks: Iterable[int], weights: Mapping[int, int]) -> None:
        self._weights = weights
        # The heaviest go first, and those too light to matter keep their order.
        self._waiting = deque(sorted(tasks, key=lambda task: -(weights[task] // (BATCH_WEIGHT // 16))))
        self._left = sum(weights[task] for task in self._waiting)

    def __len__(self) -> int:
        return len(self._waiting)

    def take(self, workers: int) -> list[int]:
        room = min(self._left // (3 * workers), BATCH_WEIGHT)
        batch: list[int] = []
        while self._waiting and (not batch or self._weights[self._waiting[0]] <= room):
            batch.append(self._waiting.popleft())
            room -= self._weights[batch[-1]]
            self._left -= self._weights[batch[-1]]
        return batch
