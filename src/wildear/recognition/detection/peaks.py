"""From scores a step to events with their own onsets and offsets.

Each peak of a class's middle score is one event, which reaches as far as the call is on, or to the dip before the
next peak. No threshold has a say in this, so changing one never moves an event.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wildear.dsp.sliding import sliding_mean
from wildear.dsp.types import Floats

FAINTEST = 0.02  # lower peaks are not events, though each class's highest is always given
STRETCH, LONGEST_STRETCH = 4096, 32768  # steps that are decoded at once
RIVAL_OVERLAP = 0.5


class Peak(NamedTuple):
    start: float
    """In steps."""
    end: float
    number: int
    """Of its class."""
    score: float


@dataclass(frozen=True)
class Decoding:
    smoothing: int = 0
    """Steps to either side."""
    dip: float = 0.6
    """Two peaks are two calls if the score between them falls below this share of the lower."""
    exclusive: bool = False
    """Whether one sound has one class only, so that the best of several rivals stands alone."""

    def stream(self, blocks: Iterable[Floats]) -> Iterator[tuple[int, Peak]]:
        """Each peak with its channel, from `(steps, channels, 2, classes)` blocks of any size."""
        held: dict[int, Floats] = {}
        origins: dict[int, int] = defaultdict(int)
        for block in blocks:
            for channel, scores in enumerate(block.swapaxes(0, 1)):
                scores = np.concatenate([held[channel], scores]) if channel in held else scores
                while cut := _pause(scores):
                    yield from ((channel, peak) for peak in self.peaks(scores[:cut], origins[channel]))
                    scores, origins[channel] = scores[cut:], origins[channel] + cut
                held[channel] = scores
        for channel, scores in held.items():
            yield from ((channel, peak) for peak in self.peaks(scores, origins[channel]))

    def peaks(self, scores: Floats, origin: int = 0) -> list[Peak]:
        middles = sliding_mean(scores[:, 1], self.smoothing)
        found = sorted(
            Peak(origin + start, origin + end, number, score)
            for number in range(scores.shape[2])
            for start, end, score in self._of_class(scores[:, 0, number], middles[:, number])
        )
        return _without_rivals(found) if self.exclusive else found

    def _of_class(self, on: Floats, middle: Floats) -> Iterator[tuple[float, float, float]]:
        padded = np.concatenate([[-1], middle, [-1]])
        tops = np.flatnonzero((middle > padded[:-2]) & (middle >= padded[2:]) & (middle >= FAINTEST))
        kept: list[int] = []
        for top in tops.tolist() or [int(middle.argmax())]:
            while kept and middle[kept[-1] : top].min() > self.dip * min(middle[kept[-1]], middle[top]):
                other = kept.pop()
                top = other if middle[other] >= middle[top] else top
            kept.append(top)
        dips = [a + int(middle[a:b].argmin()) for a, b in pairwise(kept)]
        for top, first, last in zip(kept, [0, *dips], [*dips, len(middle) - 1], strict=True):
            start = top + 0.5 - _extent(on[first : top + 1][::-1], is_edge=first == 0)
            end = top + 0.5 + _extent(on[top : last + 1], is_edge=last == len(middle) - 1)
            yield start, end, float(middle[top])


def _extent(on: Floats, *, is_edge: bool) -> float:
    """How many steps it takes to fall to half, to a fraction of one."""
    half = on[0] / 2
    fallen = int((on < half).argmax())
    if not fallen:
        return len(on) - 1 + 0.5 * is_edge
    return fallen - float((half - on[fallen]) / (on[fallen - 1] - on[fallen]))


def _pause(scores: Floats) -> int:
    """The first step after a stretch where nothing is on, or else the quietest. 0 if more steps are needed."""
    if len(scores) <= STRETCH:
        return 0
    loudest = scores[STRETCH:LONGEST_STRETCH].max(axis=(1, 2))
    if len(quiet := np.flatnonzero(loudest < FAINTEST / 2)):
        return STRETCH + int(quiet[0])
    return STRETCH + int(loudest.argmin()) if len(scores) >= LONGEST_STRETCH else 0


def _without_rivals(peaks: Sequence[Peak]) -> list[Peak]:
    beaten = set()
    for index, peak in enumerate(peaks):
        for later in range(index + 1, len(peaks)):
            other = peaks[later]
            if other.start >= peak.end:
                break
            shared = min(peak.end, other.end) - other.start
            if other.number != peak.number and shared > RIVAL_OVERLAP * (max(peak.end, other.end) - peak.start):
                beaten.add(later if other.score <= peak.score else index)
    return [peak for index, peak in enumerate(peaks) if index not in beaten]
