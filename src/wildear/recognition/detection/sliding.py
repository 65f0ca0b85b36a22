"""The paper's detection: every class is scored in every window. Windows that agree are merged into one event."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from wildear.annotations.event import Event
from wildear.dsp.types import Floats
from wildear.recognition.detection.found import TOP_SCORES, Candidate
from wildear.recognition.head import Head

WINDOWS_AT_ONCE = 64
LEAST_SHARE = 0.2  # of the shorter of call and window, as in BEANS
ROUNDING = 1e-3  # of a hop
_NO_VECTOR: Floats = np.empty(0, np.float32)


class Embedded(NamedTuple):
    start: float
    end: float
    channel: int
    vector: Floats


def holds(start: float, end: float, call: Event) -> bool:
    """Whether a window counts as holding a call."""
    shared = min(end, call.end) - max(start, call.start)
    return shared > LEAST_SHARE * min(end - start, call.duration) if call.duration else start <= call.start < end


@dataclass
class _Run:
    first: Embedded
    last: Embedded
    score: float


def slide(windows: Iterable[Embedded], head: Head, thresholds: Sequence[float], hop: float) -> Iterator[Candidate]:
    """Merged events, and the best few windows below each threshold. A class whose threshold is NaN gives neither."""
    remaining, limits = iter(windows), np.asarray(thresholds)
    runs: dict[tuple[int, int], list[_Run]] = {}
    end = 0.0
    while batch := list(islice(remaining, WINDOWS_AT_ONCE)):
        scores = head.probabilities(np.stack([each.vector for each in batch])).astype(float).round(4)
        for row, number in np.argwhere(scores >= limits).tolist():
            window = batch[row]
            _extend(runs.setdefault((window.channel, number), []), window, scores[row, number], hop)
        below = np.where(scores < limits, scores, -1)
        for rows in np.argsort(-below, axis=0, kind="stable")[:TOP_SCORES].tolist():
            for number, row in enumerate(rows):
                if below[row, number] >= 0:
                    window = batch[row]
                    yield Candidate(window.start, window.end, window.channel, number, below[row, number])
        end = batch[-1].end
    for (channel, number), own in runs.items():
        yield from _joined(Candidate(*_bounds(run, hop, end), channel, number, run.score) for run in own)


def _extend(runs: list[_Run], window: Embedded, score: float, hop: float) -> None:
    """Neighbours are one run, and so are windows that share half their sound, whatever lies between them."""
    window = window._replace(vector=_NO_VECTOR)
    length = window.end - window.start
    if runs and window.start <= runs[-1].last.end + ROUNDING * hop:
        run = runs[-1]
        if window.start - run.last.start <= max(hop, length / 2) * (1 + ROUNDING):
            runs[-1] = replace(run, last=window, score=max(run.score, score))
            return
    runs.append(_Run(window, window, score))


def _bounds(run: _Run, hop: float, duration: float) -> tuple[float, float]:
    """From the end of the window before the run to the start of the one after it, which both found nothing.

    Where those two overlap, the call is in what all the run's windows share.
    """
    first, last = run.first, run.last
    start = max(first.end - hop, first.start) if first.start else 0.0
    end = min(last.start + hop, last.end) if last.end < duration else last.end
    if end - start < hop * (1 - ROUNDING) and last.start < first.end:
        return last.start, first.end
    return start, end


def _joined(events: Iterable[Candidate]) -> list[Candidate]:
    joined: list[Candidate] = []
    for event in sorted(events):
        if joined and event.start < (before := joined[-1]).end:
            joined[-1] = before._replace(end=max(before.end, event.end), score=max(before.score, event.score))
        else:
            joined.append(event)
    return joined
