"""From annotated recordings to the excerpts and folds of a training run, with what is wrong with them put in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wildear.errors import WildearError, warn
from wildear.recognition.detection.excerpts import Excerpt
from wildear.recognition.groups import RECORDING, Groups, Indices, group_examples, grouped_folds
from wildear.recognition.labels.records import Annotated
from wildear.recognition.labels.wording import some

FOLDS = 4
STRETCH = "stretch"
LEAST_BACKGROUND = 0.02  # of the annotated sound
SHORTEST_FIXED = 0.5  # seconds


def trainable(recordings: Sequence[Annotated]) -> list[Annotated]:
    """Those that are not for testing. The only call of a class becomes an unknown span."""
    chosen = [each for each in recordings if each.split != "test"]
    if not chosen:
        raise WildearError(f"All {len(recordings)} annotated recording(s) are marked test: mark some as train.")
    counts = Counter(call.label for each in chosen for call in each.events)
    if not counts:
        raise WildearError(f"The tables of {some(each.path for each in chosen)} hold no calls: mark some.")
    lone = sorted(name for name, count in counts.items() if count == 1)
    cause = f"{len(lone)} of {len(counts)} class(es) have only 1 call ({some(lone)})"
    if len(lone) == len(counts):
        raise WildearError(f"{cause}: mark at least 2 calls of a class, and better 15.")
    if lone:
        warn(f"{cause} and are left out: mark more of them.")
    return [
        replace(
            each,
            events=tuple(call for call in each.events if call.label not in lone),
            unknown=(*each.unknown, *((call.start, call.end) for call in each.events if call.label in lone)),
        )
        for each in chosen
    ]


def fixed_window(recordings: Sequence[Annotated], expansions: Sequence[float]) -> float | None:
    """The length of the labels in real seconds, if they are windows on a grid and not the bounds of calls."""
    pairs = zip(recordings, expansions, strict=True)
    starts, lengths = np.array([(call.start / by, call.duration / by) for each, by in pairs for call in each.events]).T
    length = round(float(np.median(lengths)), 3)
    if length < SHORTEST_FIXED or np.mean(np.abs(lengths - length) < 2e-3) < 0.8:
        return None
    places = [starts * parts / length for parts in (1, 2, 3)]
    return length if any(np.mean(np.abs(each - each.round()) < 0.01) > 0.9 for each in places) else None


def check_background(excerpts: Sequence[Excerpt], classes: Sequence[str]) -> None:
    if len(classes) > 1:
        return
    free = sum(end - start for each in excerpts for start, end in _background(each))
    if free < LEAST_BACKGROUND * sum(each.seconds for each in excerpts):
        raise WildearError(
            f"The {sum(len(each.calls) for each in excerpts)} call(s) of {classes[0]!r} leave {free:.1f} s of "
            "background: add recordings without calls, each with an empty table, or give --background FOLDER."
        )


def grouped(recordings: Sequence[Annotated], group_by: str | None) -> Groups:
    """By default the coarsest of day, recording and stretch of a recording that leaves calls on both sides."""
    for way in [group_by] if group_by else [None, RECORDING]:
        groups = group_examples(recordings, way)
        if len({group for group, each in zip(groups.numbers, recordings, strict=True) if each.events}) > 1:
            return groups
    if group_by:
        raise WildearError(f"All calls have the same {group_by}, so none can be held out: leave out --group-by.")
    return Groups(groups.numbers, STRETCH)


def in_stretches(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """Regroup into runs of time with about as many calls each, where one recording holds them all."""
    total, seen, regrouped = sum(len(each.calls) for each in excerpts), 0, list[Excerpt]()
    for each in excerpts:
        is_same = regrouped and (regrouped[-1].path, regrouped[-1].start) == (each.path, each.start)
        stretch = min(int((seen + len(each.calls) / 2) * FOLDS / total), FOLDS - 1)
        regrouped.append(replace(each, group=regrouped[-1].group if is_same else stretch))
        seen += len(each.calls)
    if len({each.group for each in regrouped if each.calls}) < 2:
        raise WildearError(f"All {total} calls lie within moments of each other, so none can be held out: mark more.")
    return regrouped


def folds_of(excerpts: Sequence[Excerpt]) -> Indices:
    """Calls are spread over the folds first, and then the groups without any."""
    folds: dict[int, int] = {}
    calls = [(call.label, each.group) for each in excerpts for call in each.calls]
    calling = {group for _, group in calls}
    quiet = [(str(each.is_field), each.group) for each in excerpts if each.group not in calling]
    for items in filter(None, (calls, quiet)):
        labels, groups = zip(*items, strict=True)
        folds.update(zip(groups, grouped_folds(labels, groups, FOLDS).tolist(), strict=True))
    return np.array([folds[each.group] for each in excerpts], np.intp)


def _background(excerpt: Excerpt) -> list[tuple[float, float]]:
    return Annotated(excerpt.path, excerpt.calls, excerpt.unknown).background(excerpt.seconds)
