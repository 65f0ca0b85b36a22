"""The record that every table format is read into."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from wildear.errors import WildearError


@dataclass(frozen=True)
class Event:
    """One annotated sound. Times are seconds into its recording, as a player shows them; a point has equal times."""

    start: float
    end: float
    label: str = ""
    channel: int | None = None
    """Counted from 0. None if the table does not say, which stands for every channel."""
    low_hz: float | None = None
    high_hz: float | None = None
    recording: str | None = None
    """The name or path that the table gives, which may come from another computer."""
    sequence_start: float | None = None
    """The start on a clock that runs across several recordings opened as one, if the table has such a clock."""

    def __post_init__(self) -> None:
        if not 0 <= self.start <= self.end < math.inf:
            raise WildearError(f"An event cannot run from {self.start} s to {self.end} s: give 0 <= start <= end.")
        bounds = [bound for bound in (self.low_hz, self.high_hz) if bound is not None]
        if bounds != sorted(bounds) or not all(0 <= bound < math.inf for bound in bounds):
            raise WildearError(f"An event cannot span {self.low_hz} Hz to {self.high_hz} Hz: give 0 <= low <= high.")
        if self.channel is not None and self.channel < 0:
            raise WildearError("An event cannot lie before the first channel: check the channel number.")

    @property
    def duration(self) -> float:
        return self.end - self.start


def gaps(events: Iterable[Event], duration: float, margin: float = 0.0) -> list[tuple[float, float]]:
    """The `(start, end)` stretches of a recording that are at least `margin` seconds from every event."""
    if not 0 <= margin < math.inf:
        raise WildearError(f"A margin of {margin} s is impossible: give 0 or more.")
    stretches, position = [], 0.0
    for event in sorted(events, key=lambda event: event.start):
        stretches.append((position, min(event.start - margin, duration)))
        position = max(position, event.end + margin)
    stretches.append((position, duration))
    return [(start, end) for start, end in stretches if start < end]
