"""Raven selection tables."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from wildear.annotations.event import Event
from wildear.annotations.text import OPENING_ROWS, LabelChoice, Numbers, Text, column_key, is_missing, is_number
from wildear.errors import WildearError

NAME = "Raven"
SUFFIXES: tuple[str, ...] = (".txt", ".tsv", ".csv")

BEGIN, END, OFFSET = "Begin Time (s)", "End Time (s)", "File Offset (s)"
LOW, HIGH = "Low Freq (Hz)", "High Freq (Hz)"
LABEL_COLUMNS = (
    *("Annotation", "Label", "Species", "Common Name", "Scientific Name", "Species Code"),
    *("Class", "Call Type", "Sound Type", "Type", "Tags"),
)
_NEVER_LABELS = re.compile(r"view|(begin|end).*|comments?|notes?|.*contour.*")
_OFFSET_ROUNDING = 0.001


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    names: list[str]

    def find(self, name: str) -> int | None:
        """The first column of this name, with or without its unit."""
        keys = [column_key(each) for each in self.names]
        return next((keys.index(key) for key in map(column_key, (name, name.split("(")[0])) if key in keys), None)


def _find_header(text: Text) -> _Header | None:
    for delimiter in "\t,;":  # a spreadsheet saves with the last two
        for line, cells in islice(text.rows(delimiter), OPENING_ROWS):
            header = _Header(line, delimiter, cells)
            if header.find(BEGIN) is not None and header.find(END) is not None:
                return header
    return None


def recognises(text: Text) -> bool:
    return _find_header(text) is not None


def read(text: Text, labels: LabelChoice) -> list[Event]:
    header = _find_header(text)
    assert header is not None
    # Rows may be short, and tables that were joined end to end repeat their header.
    rows = {
        line: cells + [""] * (len(header.names) - len(cells))
        for line, cells in text.rows(header.delimiter)
        if line > header.line and cells != header.names
    }
    names = ("Selection", "View", "Channel", "Begin File", "Begin Path", BEGIN, END, OFFSET, LOW, HIGH)
    columns = {name: header.find(name) for name in names}
    columns["label"] = labels.pick(text.path, header.names, _label_candidates(header, list(rows.values())))
    records = {
        line: {name: "" if index is None else cells[index] for name, index in columns.items()}
        for line, cells in rows.items()
    }
    numbers = Numbers(record[name] for record in records.values() for name in (BEGIN, END, OFFSET, LOW, HIGH))

    selections: dict[object, Event] = {}
    repeats: Counter[object] = Counter()
    for line, record in records.items():
        with text.line(line):
            event = _event(record, numbers)
        # Joined tables repeat their selection numbers, so only like rows of different views are one selection.
        selection = (record["Selection"] or line, event.channel, event.recording, event.start, event.end)
        view = record["View"] or line
        repeats[selection, view] += 1
        key = (selection, repeats[selection, view])
        other = selections.get(key, event)
        best = event if record["View"].casefold().startswith("spectrogram") else other
        selections[key] = replace(best, label=best.label or event.label or other.label)
    events = list(selections.values())
    _check_clock(text, events)
    return events


def _label_candidates(header: _Header, rows: list[list[str]]) -> dict[int, str]:
    """Filled columns with a usual name for labels. Failing that, any that hold words."""
    usual = [index for name in LABEL_COLUMNS if (index := header.find(name)) is not None]
    found = [index for index in usual if any(row[index] for row in rows)] or [
        index
        for index, name in enumerate(header.names)
        if name
        and not _NEVER_LABELS.fullmatch(column_key(name))
        and any(not is_missing(row[index]) and not is_number(row[index]) for row in rows)
    ]
    return {index: header.names[index] for index in found}


def _event(record: dict[str, str], numbers: Numbers) -> Event:
    begin, end = numbers.required(record[BEGIN], BEGIN), numbers.required(record[END], END)
    channel = numbers.optional(record["Channel"], "Channel")
    if channel is not None and not channel.is_integer():
        raise WildearError(f"Channel is {record['Channel']!r}: give a whole number from 1 up.")
    event = Event(
        begin,
        end,
        record["label"],
        channel=None if channel is None else int(channel) - 1,
        low_hz=numbers.optional(record[LOW], LOW),
        high_hz=numbers.optional(record[HIGH], HIGH),
        recording=next((record[name] for name in ("Begin Path", "Begin File") if not is_missing(record[name])), None),
    )
    offset = numbers.optional(record[OFFSET], OFFSET)
    if offset is None:
        return event
    if abs(offset - begin) <= _OFFSET_ROUNDING:  # the first file, where Begin Time says the same with more digits
        return replace(event, sequence_start=begin)
    if event.recording is None:
        raise WildearError("This selection lies in a later file, which is not named: add Begin File in Raven.")
    return replace(event, start=offset, end=round(offset + event.duration, 9), sequence_start=begin)


def _check_clock(text: Text, events: list[Event]) -> None:
    if len({event.recording for event in events} - {None}) > 1 and any(
        event.sequence_start is None or event.recording is None for event in events
    ):
        raise WildearError(
            f"{text.path} covers several recordings without saying where in each its selections lie: "
            f"add the measurements Begin File and {OFFSET} in Raven, and save it again."
        )
