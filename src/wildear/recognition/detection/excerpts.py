"""The stretches of annotated recordings that a detector learns from. Of many hours, a bounded sample is taken."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from wildear.annotations.event import Event
from wildear.dsp.types import Floats
from wildear.recognition.groups import number, spread_sample
from wildear.recognition.labels.records import Annotated
from wildear.recordings.reader import Recording
from wildear.recordings.recording import READ_FRAMES

CALLS_SHARE = 0.7  # of a sample, if there is enough of both kinds


@dataclass(frozen=True)
class Excerpt:
    path: Path
    start: float
    """Seconds into the recording, as a player shows them."""
    end: float
    time_expansion: float
    channel: int | None
    """None for the loudest."""
    calls: tuple[Event, ...]
    """In real seconds from the excerpt's start, as are the unknown spans."""
    unknown: tuple[tuple[float, float], ...]
    group: int
    is_field: bool = False
    """From unlabelled recordings that are taken to hold no calls."""
    weight: float = 1.0
    """How many excerpts it stands for in the sample."""

    @property
    def seconds(self) -> float:
        return (self.end - self.start) / self.time_expansion


def cut_excerpts(
    recording: Annotated, duration: float, time_expansion: float, group: int, *, window: float, windows: int
) -> Iterator[Excerpt]:
    """About `windows` windows each. A cut moves on by a window or two if that spares a call."""
    calls, size = recording.events, window * time_expansion
    starts, reached = [each.start for each in calls], list(accumulate((each.end for each in calls), max))

    def splits_call(cut: float) -> bool:
        return (earlier := bisect_left(starts, cut - 1e-6)) > 0 and reached[earlier - 1] > cut + 1e-6

    channels: Sequence[int | None] = sorted({each.channel for each in calls if each.channel is not None})
    cuts = [0]
    while options := [
        each for each in range(cuts[-1] + windows, cuts[-1] + windows + 3) if (each + 1) * size <= duration
    ]:
        cuts.append(min(options, key=lambda each: splits_call(each * size)))
    for start, end in pairwise([*(each * size for each in cuts), duration]):

        def local(first: float, last: float, start: float = start, end: float = end) -> tuple[float, float]:
            return (max(first, start) - start) / time_expansion, (min(last, end) - start) / time_expansion

        near = calls[bisect_left(reached, start) : bisect_left(starts, end - 1e-6)]
        within = [each for each in near if each.end > start + 1e-6 or each.start >= start]
        doubtful = [local(*span) for span in recording.unknown if span[0] < end and span[1] > start]
        # People mark a call on one channel, though it may be heard on the others.
        for channel in channels or [None]:
            own = [each for each in within if each.channel in (channel, None)]
            others = [each for each in within if each.channel not in (channel, None)]
            unmarked = [each for each in others if not any(a.start < each.end and each.start < a.end for a in own)]
            events = tuple(Event(*local(each.start, each.end), each.label, unsure=each.unsure) for each in own)
            unknown = (*doubtful, *(local(each.start, each.end) for each in unmarked))
            yield Excerpt(recording.path, start, end, time_expansion, channel, events, unknown, group)


def sample_excerpts(excerpts: Sequence[Excerpt], seconds: float) -> list[Excerpt]:
    """At most about `seconds`, spread over the groups, with all that fits of the rare classes."""
    total = sum(each.seconds for each in excerpts)
    if total <= seconds:
        return list(excerpts)
    room = max(math.floor(len(excerpts) * seconds / total), 2)
    counts = Counter(call.label for each in excerpts for call in each.calls)
    kinds = [min((call.label for call in each.calls), key=counts.__getitem__, default="") for each in excerpts]
    calling, quiet = ([index for index, kind in enumerate(kinds) if bool(kind) == has] for has in (True, False))
    for_calls = min(len(calling), max(round(CALLS_SHARE * room), room - len(quiet)))
    chosen: list[int] = []
    for indices, count in ((calling, for_calls), (quiet, room - for_calls)):
        if indices:
            classes, groups = number(kinds[each] for each in indices), number(excerpts[each].group for each in indices)
            chosen += [indices[each] for each in spread_sample(classes, groups, count)]
    every, taken = Counter(kinds), Counter(kinds[index] for index in chosen)
    weights = {kind: every[kind] / count for kind, count in taken.items()}
    least = min(weights.values())
    return [replace(excerpts[index], weight=weights[kinds[index]] / least) for index in sorted(chosen)]


def read_excerpts(recording: Recording, excerpts: Sequence[Excerpt]) -> Iterator[Floats]:
    """One channel of each, in their order of time. A lossy file is decoded in one pass, since few can be sought in."""
    blocks, origin = recording.blocks(READ_FRAMES), 0
    held: Floats = np.empty((0, recording.channels), np.float32)
    for each in excerpts:
        if recording.lossy:
            first, last = (round(seconds * recording.rate) for seconds in (each.start, each.end))
            while origin + len(held) < last and (block := next(blocks, None)) is not None:
                passed = min(first - origin, len(held))
                held, origin = np.concatenate([held[passed:], block]), origin + passed
            samples = held[first - origin : last - origin]
        else:
            samples = recording.read(each.start, each.end)
        if each.channel is not None:
            yield samples[:, each.channel]
        else:
            yield samples[:, samples[::16].var(axis=0).argmax() if len(samples) else 0]
