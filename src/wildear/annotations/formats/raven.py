"""Raven selection tables."""

from collections import Counter
from dataclasses import replace

from wildear.annotations.event import Event, Kind
from wildear.annotations.sheet import Header, LabelChoice, Sheet, find_header
from wildear.annotations.text import Numbers, Place, Text, is_missing, score
from wildear.errors import WildearError

NAME = "Raven"
SUFFIXES: tuple[str, ...] = (".txt", ".tsv", ".csv")

BEGIN, END, OFFSET = "Begin Time (s)", "End Time (s)", "File Offset (s)"
LOW, HIGH = "Low Freq (Hz)", "High Freq (Hz)"
_OFFSET_ROUNDING = 0.001
NO_CALL = "nocall"  # BirdNET's one row for a recording without detections
NOT_HEARD = "not heard"  # in a table of some windows only, whose gaps would otherwise pass for background
_KINDS: dict[str, Kind] = {NO_CALL: "absent", NOT_HEARD: "unknown"}


def _fits(header: Header) -> bool:
    return header.has(BEGIN) and header.has(END)


def recognises(text: Text) -> bool:
    return find_header(text, _fits) is not None


def read(text: Text, labels: LabelChoice) -> list[Event]:
    sheet = Sheet.read(text, _fits)
    measures = (BEGIN, END, OFFSET, LOW, HIGH)
    numbers = sheet.numbers(*([name] for name in measures))
    rows = zip(
        sheet.rows,
        sheet.records(),
        sheet.column("Selection"),
        sheet.column("View"),
        labels.labels(sheet, sheet.label_candidates()),
        sheet.column("Score", "Confidence"),
        *map(sheet.column, ("Channel", "Begin Path", "Begin File", *measures)),
        strict=True,
    )
    selections: dict[object, Event] = {}
    repeats: Counter[object] = Counter()
    with Place(text.path) as place:
        for place.line, record, number, view, *cells in rows:
            event = _event(cells, record, numbers)
            # Joined tables repeat their selection numbers, so only like rows of different views are one selection.
            selection = (number or place.line, event.channel, event.recording, event.start, event.end)
            seen = (selection, view or place.line)
            repeats[seen] += 1
            key = (selection, repeats[seen])
            if (other := selections.setdefault(key, event)) is not event:
                best = event if view.casefold().startswith("spectrogram") else other
                selections[key] = best if best.label else replace(best, label=event.label or other.label)
    events = list(selections.values())
    _check_clock(text, events)
    return events


def _event(cells: list[str], record: dict[str, str], numbers: Numbers) -> Event:
    label, confidence, channel, path, file, begin_cell, end_cell, offset_cell, low, high = cells
    start = begin = numbers.required(begin_cell, BEGIN)
    end = numbers.required(end_cell, END)
    recording = path if not is_missing(path) else None if is_missing(file) else file
    offset = numbers.optional(offset_cell, OFFSET)
    # In the first file, Begin Time says the same as the offset with more digits.
    if offset is not None and abs(offset - begin) > _OFFSET_ROUNDING:
        if recording is None:
            raise WildearError("This selection lies in a later file, which is not named: add Begin File in Raven.")
        start, end = offset, offset if end == begin else round(offset + (end - begin), 9)
    return Event(
        start,
        end,
        label,
        numbers.channel(channel),
        numbers.optional(low, LOW),
        numbers.optional(high, HIGH),
        recording,
        sequence_start=None if offset is None else begin,
        score=score(confidence),
        kind=_KINDS.get(label, "call"),
        columns=record,
    )


def _check_clock(text: Text, events: list[Event]) -> None:
    if len({event.recording for event in events} - {None}) > 1 and any(
        event.sequence_start is None or event.recording is None for event in events
    ):
        raise WildearError(
            f"{text.path} covers several recordings without saying where in each its selections lie: "
            f"add the measurements Begin File and {OFFSET} in Raven, and save it again."
        )
