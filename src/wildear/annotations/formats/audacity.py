"""Audacity label tracks: start, end and label, then perhaps a line with a backslash and two frequencies."""

from dataclasses import replace

from wildear.annotations.escaping import unescape
from wildear.annotations.event import Event
from wildear.annotations.sheet import LabelChoice
from wildear.annotations.text import Numbers, Place, Text, is_number, score
from wildear.errors import WildearError

NAME = "Audacity"
SUFFIXES: tuple[str, ...] = (".txt",)


def _delimiter(text: Text) -> str | None:
    # Any opening line will do, so that a slip in the first is reported by its line and does not hide the table.
    if any(len(cells) >= 2 and all(map(is_number, cells[:2])) for _, cells in text.opening()):
        return "\t"
    # Saved from a spreadsheet. Here every line must fit, or a recorder's log of numbers would.
    for delimiter in ";,":
        rows = [cells for _, cells in text.opening(delimiter) if cells[0] != "\\"]
        if rows and all(list(map(is_number, cells[:3])) == [True, True, False] and len(cells) <= 4 for cells in rows):
            return delimiter
    return None


def recognises(text: Text) -> bool:
    return _delimiter(text) is not None


def read(text: Text, labels: LabelChoice) -> list[Event]:
    rows = [(line, [*cells, "", "", ""][:4]) for line, cells in text.rows(_delimiter(text) or "\t")]
    numbers = Numbers(cell for _, cells in rows for cell in (cells[1:3] if cells[0] == "\\" else cells[:2]))
    events: list[Event] = []
    follows_label = False
    with Place(text.path) as place:
        for place.line, (first, second, third, fourth) in rows:
            if first != "\\":
                start, end = numbers.required(first, "The start"), numbers.required(second, "The end")
                events.append(Event(start, end, unescape(third), score=score(fourth)))  # BirdNET adds its confidence
            elif follows_label:
                events[-1] = replace(events[-1], low_hz=_bound(second, numbers), high_hz=_bound(third, numbers))
            else:
                raise WildearError("These frequencies follow no label: delete the line, or export the labels again.")
            follows_label = first != "\\"
    return events


def _bound(cell: str, numbers: Numbers) -> float | None:
    hertz = numbers.optional(cell, "The frequency")
    return None if hertz == -1 else hertz  # Audacity's mark for an open side
