"""What every kind of labels is read into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from wildear.annotations.event import Event, gaps

BACKGROUND = "background"
DEFAULT_CLASS = "call"
"""The one class of tables that have no labels."""

Split = Literal["train", "valid", "test"]


@dataclass(frozen=True)
class Clip:
    """A recording, or a span of one, with one label."""

    path: Path
    label: str
    start: float = 0.0
    end: float | None = None
    """None for the end of the recording."""
    channel: int | None = None
    """Counted from 0. None stands for every channel."""
    low_hz: float | None = None
    high_hz: float | None = None
    split: Split | None = None
    columns: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The table's row, by column name."""


@dataclass(frozen=True)
class Annotated:
    """A recording in which all that is neither a call nor unknown is background."""

    path: Path
    events: tuple[Event, ...] = ()
    """The calls, in order of time."""
    unknown: tuple[tuple[float, float], ...] = ()
    """`(start, end)` spans that must be neither trained nor scored on."""
    split: Split | None = None
    columns: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The columns in which all its rows agree, such as a site."""

    def background(self, duration: float, margin: float = 0.0) -> list[tuple[float, float]]:
        """The stretches at least `margin` seconds from every call and unknown span."""
        return gaps([*self.events, *(Event(*span) for span in self.unknown)], duration, margin)


@dataclass(frozen=True)
class Labels:
    """Clips or recordings. Annotated calls that were read as clips keep their recordings too."""

    clips: list[Clip] = field(default_factory=list)
    recordings: list[Annotated] = field(default_factory=list)
    unreadable: int = 0
    """How many recordings were left out because they cannot be opened."""

    @property
    def calls(self) -> list[Clip]:
        """The recordings' calls, as clips."""
        return [
            Clip(
                each.path,
                BACKGROUND if call.label.casefold() == BACKGROUND else call.label,
                call.start,
                call.end,
                call.channel,
                call.low_hz,
                call.high_hz,
                each.split,
                call.columns,
            )
            for each in self.recordings
            for call in each.events
        ]

    @property
    def classes(self) -> list[str]:
        calls = (event.label for recording in self.recordings for event in recording.events)
        return sorted({clip.label for clip in self.clips} or set(calls))
