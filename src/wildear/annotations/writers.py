"""Events as tables that Raven, Audacity and spreadsheets open. Each is streamed to a partial file and renamed."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from wildear.annotations.escaping import escape
from wildear.annotations.event import Event
from wildear.annotations.formats.raven import BEGIN, END, HIGH, LOW, OFFSET
from wildear.annotations.spreadsheet import write_csv
from wildear.errors import WildearError
from wildear.files import atomic

Destination = str | os.PathLike[str]
_RAVEN_COLUMNS = ("Selection", "View", "Channel", BEGIN, END, LOW, HIGH)
_TIME_DECIMALS = 6


@dataclass(frozen=True)
class SequenceFile:
    """One of several recordings that Raven opens as one sound."""

    path: Path
    frames: int
    rate: int
    events: Iterable[Event] = ()


def write_raven(table: Destination, events: Iterable[Event], *, rate: int, scores: bool = False) -> None:
    """Write one recording's selection table. An event without a band reaches up to half the `rate`."""
    header = [*_RAVEN_COLUMNS, "Annotation", *(["Score"] if scores else [])]
    rows = ([*_box(event, 0.0, rate), *_verdict(event, scores)] for event in _calls(events))
    _write_lines(table, _numbered(header, rows))


def write_raven_sequence(table: Destination, files: Iterable[SequenceFile], *, scores: bool = False) -> None:
    """Write one table for several recordings. Give them all, with or without events, in the order that Raven will."""

    def rows() -> Iterator[list[str]]:
        elapsed = Fraction()
        for file in files:
            names = escape(file.path.name), escape(str(file.path.absolute()))
            origin = float(elapsed)
            for event in _calls(file.events):
                yield [*_box(event, origin, file.rate), *names, _tidy(event.start), *_verdict(event, scores)]
            elapsed += Fraction(file.frames, file.rate)

    header = [*_RAVEN_COLUMNS, "Begin File", "Begin Path", OFFSET, "Annotation", *(["Score"] if scores else [])]
    _write_lines(table, _numbered(header, rows()))


def write_audacity(table: Destination, events: Iterable[Event]) -> None:
    """Write a label track, which has no place for channels or scores."""

    def rows() -> Iterator[list[str]]:
        for event in _calls(events):
            yield [_tidy(event.start), _tidy(event.end), escape(event.label)]
            if event.low_hz is not None or event.high_hz is not None:
                yield ["\\", *(_tidy(-1 if hertz is None else hertz, 3) for hertz in (event.low_hz, event.high_hz))]

    _write_lines(table, rows())


def write_events_csv(table: Destination, events: Iterable[Event], *, scores: bool = False) -> None:
    """Write one recording's events as CSV, with channels counted from 1."""
    rows = (
        {
            "start": _tidy(event.start),
            "end": _tidy(event.end),
            "label": event.label,
            "channel": None if event.channel is None else event.channel + 1,
            "low_hz": _tidy(event.low_hz, 3),
            "high_hz": _tidy(event.high_hz, 3),
            "score": None if event.score is None else round(float(event.score), 4),
        }
        for event in _calls(events)
    )
    columns = ["start", "end", "label", "channel", "low_hz", "high_hz", *(["score"] if scores else [])]
    write_csv(Path(table), rows, columns=columns)


def _calls(events: Iterable[Event]) -> Iterator[Event]:
    for event in events:
        if event.kind == "unknown":
            raise WildearError(f"The unknown span at {event.start} s would be read back as a call: leave it out.")
        if event.kind == "call":
            yield event


def _box(event: Event, origin: float, rate: int) -> list[str]:
    low = event.low_hz or 0.0
    high = max(rate / 2, low) if event.high_hz is None else event.high_hz
    times = _tidy(origin + event.start), _tidy(origin + event.end)
    return [str((event.channel or 0) + 1), *times, _tidy(low, 3), _tidy(high, 3)]


def _verdict(event: Event, scores: bool) -> list[str]:
    return [escape(event.label), _tidy(event.score, 4)] if scores else [escape(event.label)]


def _numbered(header: list[str], rows: Iterable[list[str]]) -> Iterator[list[str]]:
    yield header
    for number, row in enumerate(rows, 1):
        yield [str(number), "Spectrogram 1", *row]


def _tidy(number: float | None, decimals: int = _TIME_DECIMALS) -> str:
    """`22.2` and `1.0`, never `22.200000000000003` or `1e-05`."""
    if number is None or not math.isfinite(number):
        return ""
    text = f"{number + 0.0:.{decimals}f}".rstrip("0")
    return f"{text}0" if text.endswith(".") else text


def _write_lines(table: Destination, rows: Iterable[Sequence[str]]) -> None:
    with atomic(Path(table)) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.writelines("\t".join(row) + "\n" for row in rows)
