"""DCASE few-shot tables: a file, a start and an end, then POS, NEG or UNK for each class."""

from wildear.annotations.event import Event, Kind
from wildear.annotations.sheet import Header, LabelChoice, Sheet, find_header
from wildear.annotations.text import Place, Text
from wildear.errors import WildearError

NAME = "DCASE"
SUFFIXES: tuple[str, ...] = (".csv", ".tsv", ".txt")

_COLUMNS = ("Audiofilename", "Starttime", "Endtime")
_MARKS = frozenset({"POS", "NEG", "UNK"})
_NAMELESS = "Q"  # the column of the one-class layout


def _fits(header: Header) -> bool:
    return all(map(header.has, _COLUMNS))


def recognises(text: Text) -> bool:
    header = find_header(text, _fits)
    return header is not None and any(
        cell.upper() in _MARKS for _, cells in text.opening(header.delimiter) for cell in cells
    )


def read(text: Text, labels: LabelChoice) -> list[Event]:
    """A row gives a call for each POS. One without any is an unknown span if it has a UNK, and else an absence."""
    sheet = Sheet.read(text, _fits)
    names = sheet.header.names
    classes = [i for i in range(len(names)) if not _MARKS.isdisjoint(map(str.upper, sheet.cells(i)))]
    if labels.column is not None:
        classes = [index for index in [labels.pick(text.path, names, {})] if index is not None]
    numbers = sheet.numbers(["Starttime"], ["Endtime"])
    rows = zip(sheet.rows.items(), sheet.records(), *map(sheet.column, _COLUMNS), strict=True)
    events = []
    with Place(text.path) as place:
        for (place.line, cells), record, file, first, last in rows:
            start, end = numbers.required(first, "Starttime"), numbers.required(last, "Endtime")
            marks = {names[index]: cells[index].upper() or "UNK" for index in classes}
            if odd := [name for name, mark in marks.items() if mark not in _MARKS]:
                raise WildearError(f"{odd[0]} is {marks[odd[0]]!r}: write POS, NEG or UNK.")
            present = ["" if name.upper() == _NAMELESS else name for name, mark in marks.items() if mark == "POS"]
            unsure = tuple(name for name, mark in marks.items() if mark == "UNK")
            kind: Kind = "call" if present else "unknown" if unsure else "absent"
            events += [
                Event(start, end, name, recording=file or None, kind=kind, columns=record, unsure=unsure)
                for name in present or [""]
            ]
    return events
