"""What was found in one recording, held compactly: a night of song has a few hundred thousand syllables."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wildear.annotations.event import Event

TOP_SCORES = 3
ROW = np.dtype([("start", "<f8"), ("end", "<f8"), ("channel", "<i4"), ("number", "<i4"), ("score", "<f8")])
Rows = NDArray[np.void]


class Candidate(NamedTuple):
    start: float
    """Seconds, as a player shows them."""
    end: float
    channel: int
    number: int
    """Of its class."""
    score: float


@dataclass(frozen=True)
class Findings:
    detected: Rows
    """In order of time."""
    below: Rows
    """The best few of each class that did not reach its threshold."""

    @staticmethod
    def of(candidates: Iterable[Candidate], thresholds: Sequence[float]) -> "Findings":
        best: dict[int, list[tuple[float, float, Candidate]]] = defaultdict(list)

        def detected() -> Iterator[Candidate]:
            for each in candidates:
                threshold = thresholds[each.number]
                if each.score >= threshold:
                    yield each
                elif each.score < threshold:  # neither holds for the NaN of a class that is not wanted
                    heap = best[each.number]
                    keep = heapq.heappush if len(heap) < TOP_SCORES else heapq.heappushpop
                    keep(heap, (each.score, -each.start, each))

        return Findings(_in_order(detected()), _in_order(entry[-1] for heap in best.values() for entry in heap))


def as_events(rows: Rows, classes: Sequence[str]) -> Iterator[Event]:
    for first in range(0, len(rows), 1024):  # far quicker than a row at a time
        for start, end, channel, number, score in rows[first : first + 1024].tolist():
            yield Event(start, end, classes[number], channel, score=score)


def _in_order(candidates: Iterable[Candidate]) -> Rows:
    rows: Rows = np.fromiter(map(tuple, candidates), ROW)
    for name in ("start", "end"):
        rows[name] = rows[name].round(6)
    return rows[np.lexsort([rows[name] for name in ("end", "number", "channel", "start")])]
