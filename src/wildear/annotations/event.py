"""The record that every table format is read into."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from wildear.errors import WildearError

Kind = Literal["call", "unknown", "absent"]
_END_TOLERANCE = 0.1  # seconds; decoders of lossy audio differ about the length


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
    score: float | None = None
    """A detector's confidence."""
    kind: Kind = "call"
    """`unknown` where the annotator could not tell (UNK), and `absent` where there is known to be no call (NEG)."""
    columns: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The table's row, by column name."""
    unsure: tuple[str, ...] = ()
    """Other classes that may or may not be in this call (UNK beside a POS)."""

    def __post_init__(self) -> None:
        if not 0 <= self.start <= self.end < math.inf:
            raise WildearError(f"An event cannot run from {self.start} s to {self.end} s: give 0 <= start <= end.")
        low = self.low_hz or 0.0
        if not 0 <= low <= (low if self.high_hz is None else self.high_hz) < math.inf:
            raise WildearError(f"An event cannot span {self.low_hz} Hz to {self.high_hz} Hz: give 0 <= low <= high.")
        if self.channel is not None and self.channel < 0:
            raise WildearError("An event cannot lie before the first channel: check the channel number.")

    @property
    def duration(self) -> float:
        return self.end - self.start


def joined(earlier: Iterable[Event], later: Iterable[Event]) -> list[Event]:
    """The events of two tables of one recording. Those that both hold, as two exports do, count once."""

    def key(event: Event) -> tuple[float, float, str, Kind, int]:
        return round(event.start, 3), round(event.end, 3), event.label, event.kind, event.channel or 0

    events = list(earlier)
    known = set(map(key, events))
    return [*events, *(event for event in later if not known or key(event) not in known)]


def undecided(calls: Iterable[Event]) -> set[str]:
    """The classes for which a window that holds these calls is neither a positive nor a negative."""
    held = list(calls)
    return {name for call in held for name in call.unsure} - {call.label for call in held}


def check_within(events: Iterable[Event], recording: Path, duration: float, channels: int) -> None:
    """A table of another recording, or in other units, would turn the calls of this one into gaps."""
    for event in events:
        if event.start > duration + _END_TOLERANCE or (event.channel or 0) >= channels:
            raise WildearError(
                f"{recording} has {duration:.3f} s and {channels} channel(s), but is annotated at {event.start} s "
                f"in channel {(event.channel or 0) + 1}: check that the table is its own."
            )


def gaps(events: Iterable[Event], duration: float, margin: float = 0.0) -> list[tuple[float, float]]:
    """The `(start, end)` stretches that are at least `margin` seconds from every call and unknown span."""
    if not 0 <= margin < math.inf:
        raise WildearError(f"A margin of {margin} s is impossible: give 0 or more.")
    stretches, position = [], 0.0
    for event in sorted((event for event in events if event.kind != "absent"), key=lambda event: event.start):
        stretches.append((position, min(event.start - margin, duration)))
        position = max(position, event.end + margin)
    stretches.append((position, duration))
    return [(start, end) for start, end in stretches if start < end]
