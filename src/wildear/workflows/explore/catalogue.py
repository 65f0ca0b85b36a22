"""The windows of a store, or the events of a run, as rows that can be named, found again and placed in time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildear.errors import WildearError, warn
from wildear.recognition.detection.results import printable
from wildear.recognition.groups import Indices
from wildear.recognition.sites import Clock, unset_clocks
from wildear.recognition.verdicts import Spot

SAME_SOUND = 0.5  # of the time that two spans cover between them


@dataclass(frozen=True)
class Entry:
    """One recording."""

    path: str
    origin: str
    digest: str
    rate: int
    channels: int
    duration: float
    time_expansion: float
    began: datetime | None
    source: Any = field(compare=False)
    """The store's or the run's own record of it."""

    @staticmethod
    def of(record: Any, duration: float) -> "Entry":
        began = datetime.fromisoformat(record.began) if record.began else None
        sound = record.digest, record.rate, record.channels, duration, record.time_expansion
        return Entry(printable(record.path) or "", printable(record.origin) or "", *sound, began, record)


class Catalogue:
    """`rows` are in order of recording, with `recording`, `channel` (from 1), `start`, `end` and `real_start`."""

    def __init__(self, entries: Sequence[Entry], rows: NDArray[np.void], clock: Clock) -> None:
        self.entries, self.rows, self.clock = entries, rows, clock
        self._numbers = {(each.path, each.digest): number for number, each in enumerate(entries)}
        self._firsts = np.searchsorted(rows["recording"], np.arange(len(entries) + 1))
        unset = unset_clocks([each.began for each in entries])
        self.starts = [None if wrong else each.began for each, wrong in zip(entries, unset, strict=True)]
        """When each recording began, if that is known and can be true."""
        try:
            clock.check(filter(None, self.starts))
        except WildearError as error:  # listening and labelling need no calendar
            warn(str(error))

    def __len__(self) -> int:
        return len(self.rows)

    def spot(self, row: int) -> Spot:
        record = self.rows[row]
        entry = self.entries[record["recording"]]
        return Spot(entry.path, entry.digest, int(record["channel"]), float(record["start"]), float(record["end"]))

    def number_of(self, spot: Spot) -> int:
        """That of its recording. This is the only way from a request to a file."""
        if (number := self._numbers.get((spot.path, spot.digest))) is None:
            raise WildearError(f"{spot.path} is not one of these recordings: load the page again.")
        entry = self.entries[number]
        if not (1 <= spot.channel <= entry.channels and 0 <= spot.start <= min(spot.end, entry.duration)):
            raise WildearError(f"{spot.path} has no channel {spot.channel} at {spot.start:g} s: load the page again.")
        if spot.end > entry.duration + 1:
            raise WildearError(f"{spot.path} ends before {spot.end:g} s: load the page again.")
        return number

    def entry_of(self, spot: Spot) -> Entry:
        return self.entries[self.number_of(spot)]

    def overlaps(self, spot: Spot) -> tuple[Indices, NDArray[np.float64]]:
        """The rows that share sound with a spot in its channel, and the share of their joint time that they do."""
        number = self._numbers[spot.path, spot.digest]
        first = self._firsts[number]
        own = self.rows[first : self._firsts[number + 1]]
        starts, ends = own["start"], own["end"]
        near = np.flatnonzero((starts <= spot.end) & (ends >= spot.start) & (own["channel"] == spot.channel))
        joint = np.maximum(ends[near], spot.end) - np.minimum(starts[near], spot.start)
        shared = np.minimum(ends[near], spot.end) - np.maximum(starts[near], spot.start)
        shares = np.divide(shared, joint, out=np.ones(len(near)), where=joint > 0)
        return first + near[shares > 1e-3], shares[shares > 1e-3]

    def row_of(self, spot: Spot) -> int | None:
        """The row that stands for it: itself, unless windows or events have been made anew since it was labelled."""
        rows, shares = self.overlaps(spot)
        return int(rows[shares.argmax()]) if len(rows) and shares.max() >= SAME_SOUND else None

    @cached_property
    def times(self) -> NDArray[np.datetime64]:
        """What a clock at the site showed at each row, or NaT."""
        starts = np.array([each and self.clock.local(each) for each in self.starts], "datetime64[ms]")
        seconds = self.rows["real_start"]
        times = starts[self.rows["recording"]] + np.rint(seconds * 1e3).astype("timedelta64[ms]")
        for number, start in enumerate(self.starts):
            own = slice(self._firsts[number], self._firsts[number + 1])
            last = float(seconds[own].max(initial=0))
            if start and self.clock.local(start, last) != self.clock.local(start) + timedelta(seconds=last):
                times[own] = [self.clock.local(start, each) for each in seconds[own].tolist()]  # the clocks changed
        return np.asarray(times)

    @cached_property
    def hours(self) -> NDArray[np.float64]:
        """From 0 to 24, or NaN."""
        return np.asarray((self.times - self.times.astype("datetime64[D]")) / np.timedelta64(1, "h"))

    @cached_property
    def days(self) -> NDArray[np.datetime64]:
        return (self.times - np.timedelta64(self.clock.day_starts)).astype("datetime64[D]")

    @property
    def zone(self) -> str:
        """In words, for an axis."""
        zones = {self.clock.zoned(each).tzinfo for each in self.starts if each}
        zone = self.clock.zone or (zones.pop() if len(zones) == 1 else None)
        return str(zone) if zone else "recorder time"
