"""How well found events agree with annotated ones."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wildear.annotations.event import Event

LEAST_OVERLAP = 0.3
RESAMPLINGS = 1000


@dataclass(frozen=True)
class Tally:
    """Counts of events. Those of several recordings or classes add up."""

    matched: float = 0
    found: float = 0
    annotated: float = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.matched + other.matched, self.found + other.found, self.annotated + other.annotated)

    @property
    def precision(self) -> float:
        return self.matched / self.found if self.found else 0.0

    @property
    def recall(self) -> float:
        return self.matched / self.annotated if self.annotated else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.matched / (self.found + self.annotated) if self.matched else 0.0


def overlap(one: Event, other: Event) -> float:
    """Intersection over union, in time. A point agrees fully with whatever holds it."""
    shared = min(one.end, other.end) - max(one.start, other.start)
    if not (one.duration and other.duration):
        return float(shared >= 0)
    return max(shared, 0.0) / (max(one.end, other.end) - min(one.start, other.start))


def match_events(
    found: Sequence[Event], annotated: Sequence[Event], *, least_overlap: float = LEAST_OVERLAP
) -> list[tuple[int, int]]:
    """Pair one recording's events of the same label and channel one to one, best overlap first.

    Returns `(index in found, index in annotated)`.
    """
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for _, ours, theirs in sorted(_overlapping(found, annotated, least_overlap), key=lambda each: -each[0]):
        if ours not in pairs and theirs not in taken:
            pairs[ours] = theirs
            taken.add(theirs)
    return sorted(pairs.items())


def scorable(
    found: Sequence[Event], annotated: Sequence[Event], unknown: Iterable[tuple[float, float]] = ()
) -> list[tuple[Event, bool]]:
    """Each found event and whether it is right.

    Left out are those that nothing can judge: unmatched ones in an unknown span or in a call that may hold their
    class too, and a matched call that is heard again on another channel.
    """
    pairs = dict(match_events(found, annotated))
    rest = [index for index in range(len(found)) if index not in pairs]
    echoes: set[int] = set()
    for channel in {found[index].channel for index in rest}:
        own = [index for index in rest if found[index].channel == channel]
        heard = [annotated[b] for a, b in pairs.items() if found[a].channel != channel]
        echoes.update(own[index] for index, _ in match_events([found[index] for index in own], heard))
    spans = list(unknown)
    doubtful: dict[str, list[tuple[float, float]]] = defaultdict(lambda: list(spans))
    for call in annotated:
        for name in call.unsure:
            doubtful[name].append((call.start, call.end))
    return [
        (event, index in pairs)
        for index, event in enumerate(found)
        if index in pairs
        or not (index in echoes or any(a < event.end and event.start < b for a, b in doubtful[event.label]))
    ]


def tally_events(
    found: Sequence[Event], annotated: Sequence[Event], unknown: Iterable[tuple[float, float]] = ()
) -> dict[str, Tally]:
    """The counts of one recording, by label."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    for event, is_right in scorable(found, annotated, unknown):
        tallies[event.label] += Tally(is_right, 1, 0)
    for event in annotated:
        tallies[event.label] += Tally(0, 0, 1)
    return dict(tallies)


def f1_interval(tallies: Sequence[Tally]) -> tuple[float, float]:
    """A 95% interval, from resampling whole groups, such as recordings. It is never narrower than the counts allow."""
    counts = np.array([(each.matched, each.found + each.annotated) for each in tallies], float).reshape(-1, 2)
    matched, events = counts.sum(axis=0)
    random = np.random.default_rng(0)
    shares = random.beta(matched + 0.5, events - 2 * matched + 0.5, RESAMPLINGS)
    bounds = [np.quantile(2 * shares / (1 + shares), [0.025, 0.975])]
    if len(counts) > 1:
        sums = random.multinomial(len(counts), np.full(len(counts), 1 / len(counts)), RESAMPLINGS) @ counts
        sums = sums[sums[:, 1] > 0]
        bounds += [np.quantile(2 * sums[:, 0] / sums[:, 1], [0.025, 0.975])] if len(sums) else []
    f1 = sum(tallies, Tally()).f1
    return min(float(np.min(bounds)), f1), max(float(np.max(bounds)), f1)


def _overlapping(found: Sequence[Event], annotated: Sequence[Event], least: float) -> Iterator[tuple[float, int, int]]:
    order = sorted(range(len(annotated)), key=lambda index: annotated[index].start)
    starts = [annotated[index].start for index in order]
    longest = max((event.duration for event in annotated), default=0.0)
    for ours, event in enumerate(found):
        for theirs in order[bisect_left(starts, event.start - longest) : bisect_right(starts, event.end)]:
            other = annotated[theirs]
            is_alike = other.label == event.label and (
                other.channel == event.channel or None in (other.channel, event.channel)
            )
            if is_alike and (share := overlap(event, other)) >= least:
                yield share, ours, theirs
