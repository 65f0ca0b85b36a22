"""A data set as the benchmark sees it: spans of one length, each with its classes."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from wildear.annotations.event import Event
from wildear.cores import in_order, single_threaded_blas
from wildear.dsp.resampling import fit_length, resample
from wildear.dsp.types import Floats
from wildear.errors import WildearError
from wildear.learning.transfer.examples import label_matrix
from wildear.progress import progress
from wildear.recognition.detection.sliding import holds
from wildear.recognition.hearing import BLOCK_SAMPLES, Cut, sounds_of
from wildear.recordings.identity import content_digest
from wildear.recordings.reader import open_recording

SPLITS = ("train", "valid", "test")
MOST_AT_ONCE = 500  # spans of one recording
Kind = Literal["classification", "detection", "auxiliary"]
Result = TypeVar("Result")


class Item(NamedTuple):
    path: Path
    start: float
    end: float
    labels: tuple[str, ...]


@dataclass(frozen=True)
class DataSet:
    name: str
    kind: Kind
    rate: int
    """For the baselines that have none of their own."""
    seconds: float
    """Every item is cut or padded with zeros to this."""
    classes: tuple[str, ...]
    splits: Mapping[str, Sequence[Item]]

    def __post_init__(self) -> None:
        if empty := [split for split in SPLITS if not self.splits.get(split)]:
            raise WildearError(f"The set {self.name} has no {empty[0]} examples: mark some as {empty[0]}.")
        if len({item.labels for item in self.splits["train"]}) < 2:
            raise WildearError(f"All training examples of {self.name} have the same labels: add some with others.")

    @property
    def multi_label(self) -> bool:
        return self.kind == "detection"

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the sound and the labels, and not with where they lie."""
        digests = {path: content_digest(path) for path in {item.path for own in self.splits.values() for item in own}}
        items = [[(digests[item.path], *item[1:]) for item in self.splits[split]] for split in SPLITS]
        return hashlib.sha256(ascii([self.kind, self.rate, self.seconds, self.classes, items]).encode()).hexdigest()

    def labels(self, split: str) -> list[tuple[int, ...]]:
        numbers = {name: number for number, name in enumerate(self.classes)}
        return [tuple(numbers[name] for name in item.labels) for item in self.splits[split]]

    def targets(self, split: str) -> Floats:
        return label_matrix(self.labels(split), len(self.classes))

    def heard(self, split: str, rate: int, function: Callable[[Floats], Result], threads: int) -> Iterator[Result]:
        """`function` of each item's sound, in order: the mean of its channels, at `rate`."""

        def of_run(items: list[Item]) -> list[Result]:
            recording = open_recording(items[0].path, quiet=True)
            cuts = [Cut(item.start, min(item.end, item.start + self.seconds)) for item in items]
            sounds = (np.concatenate(list(each.audio.blocks(BLOCK_SAMPLES))) for each in sounds_of(recording, cuts))
            resampled = (resample(sound.mean(axis=1), recording.rate, rate) for sound in sounds)
            return [function(fit_length(sound, round(self.seconds * rate))) for sound in resampled]

        with single_threaded_blas(), progress(f"Reading {self.name}, {split}", len(self.splits[split])) as advance:
            for results in in_order(of_run, _runs(self.splits[split]), threads):
                advance(len(results))
                yield from results


def windows(path: Path, length: float, events: Iterable[Event], window: float, hop: float) -> list[Item]:
    """Whole windows only, though a recording that is short by less than a hop has one. Points are ignored."""
    starts = np.arange(max(int(round((length - window) / hop, 9)) + 1, 0)) * hop
    labels: list[set[str]] = [set() for _ in starts]
    for event in events:
        for index in range(*np.searchsorted(starts, [event.start - window, event.end])) if event.duration else ():
            if holds(starts[index], starts[index] + window, event):
                labels[index].add(event.label)
    return [Item(path, at, at + window, tuple(sorted(own))) for at, own in zip(starts.tolist(), labels, strict=True)]


def _runs(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Neighbours that one pass over a recording can read."""
    for _, own in groupby(items, key=lambda item: item.path):
        run: list[Item] = []
        for item in own:
            if run and (item.start < run[-1].start or len(run) == MOST_AT_ONCE):
                yield run
                run = []
            run.append(item)
        yield run
