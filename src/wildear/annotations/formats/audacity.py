"""Audacity label tracks: start, end and label, then perhaps a line with a backslash and two frequencies."""

from dataclasses import replace
from itertools import islice

from wildear.annotations.event import Event
from wildear.annotations.text import OPENING_ROWS, LabelChoice, Numbers, Text, is_number
from wildear.errors import WildearError

NAME = "Audacity"
SUFFIXES: tuple[str, ...] = (".txt",)


def recognises(text: Text) -> bool:
    # Any opening line will do, so that a slip in the first is reported by its line and does not hide the table.
    return any(len(cells) >= 2 and all(map(is_number, cells[:2])) for _, cells in islice(text.rows(), OPENING_ROWS))


def read(text: Text, labels: LabelChoice) -> list[Event]:
    rows = [(line, [*cells, "", ""][:3]) for line, cells in text.rows()]
    numbers = Numbers(cell for _, cells in rows for cell in (cells[1:] if cells[0] == "\\" else cells[:2]))
    events: list[Event] = []
    follows_label = False
    for line, (first, second, third) in rows:
        with text.line(line):
            if first != "\\":
                start, end = numbers.required(first, "The start"), numbers.required(second, "The end")
                events.append(Event(start, end, third))
            elif follows_label:
                events[-1] = replace(events[-1], low_hz=_bound(second, numbers), high_hz=_bound(third, numbers))
            else:
                raise WildearError("These frequencies follow no label: delete the line, or export the labels again.")
        follows_label = first != "\\"
    return events


def _bound(cell: str, numbers: Numbers) -> float | None:
    hertz = numbers.optional(cell, "The frequency")
    return None if hertz == -1 else hertz  # Audacity's mark for an open side
