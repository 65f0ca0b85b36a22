"""From a position in a file to the time that had passed in the field."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wildear.errors import WildearError
from wildear.recordings.gaps import MARKER_FRAMES, Gap, find_gaps
from wildear.recordings.metadata import guano, wamd
from wildear.recordings.metadata.start import Start, find_start
from wildear.recordings.metadata.stored import Stored, read_stored, read_stored_headers
from wildear.recordings.recording import Recording


@dataclass(frozen=True)
class Timeline:
    rate: int
    frames: int
    start: Start | None = None
    time_expansion: float | None = None
    """How many times slower than life the file plays. None if nothing says, which is taken as 1."""
    gaps: tuple[Gap, ...] = ()

    @property
    def true_rate(self) -> float:
        return self.rate * (self.time_expansion or 1)

    @property
    def duration(self) -> float:
        """Real seconds from the first frame to the last, gaps included."""
        return (self.frames + sum(gap.frames - MARKER_FRAMES for gap in self.gaps)) / self.true_rate

    def elapsed(self, position: ArrayLike) -> NDArray[np.float64]:
        """Real seconds since the start, for one or many positions in seconds as a player shows them."""
        frames = np.asarray(position, np.float64) * self.rate
        return np.asarray((frames + np.interp(frames, *self._left_out)) / self.true_rate)

    def time_at(self, position: float) -> datetime | None:
        """The date and time at a position, if the start is known."""
        return self.start.time + timedelta(seconds=float(self.elapsed(position))) if self.start else None

    @cached_property
    def _left_out(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Both ends of each marker, and the frames left out up to there."""
        edges, totals = [-1], [0]
        for gap in self.gaps:
            edges += [gap.frame, gap.frame + MARKER_FRAMES]
            totals += [totals[-1], totals[-1] + gap.frames - MARKER_FRAMES]
        return np.array(edges), np.array(totals)


def read_timeline(recording: Recording, *, time_expansion: float | None = None) -> Timeline:
    """`time_expansion` overrides the metadata, since many detectors do not record it."""
    check_time_expansion(time_expansion)
    stored = read_stored(recording)
    return Timeline(
        recording.rate,
        recording.frames,
        find_start(recording.path, stored),
        time_expansion or _stated(stored),
        find_gaps(recording, stored),
    )


def stated_expansion(recording: Recording) -> float | None:
    """The time expansion in its metadata. Unlike `read_timeline`, this decodes nothing."""
    return _stated(read_stored_headers(recording.path))


def expansion_of(recording: Recording, given: float | None = None) -> float:
    """The factor that the user has `given`, or else the file's own, or else 1."""
    return given or stated_expansion(recording) or 1.0


def _stated(stored: Stored) -> float | None:
    return guano.time_expansion(stored) or wamd.time_expansion(stored)


def check_time_expansion(time_expansion: float | None) -> None:
    if time_expansion is not None and not 0 < time_expansion < math.inf:
        raise WildearError(f"A time expansion of {time_expansion} is impossible: give a factor above 0, such as 10.")
