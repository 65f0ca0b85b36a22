"""BEANS detection manifests: a JSON object a line, with `path`, `length` and `annotations`."""

import json
import re
import unicodedata
from typing import Any

from wildear.annotations.event import Event
from wildear.annotations.sheet import LabelChoice
from wildear.annotations.text import OPENING_CHARACTERS, Place, Text
from wildear.errors import WildearError

NAME = "BEANS"
SUFFIXES: tuple[str, ...] = (".jsonl",)


def recognises(text: Text) -> bool:
    return bool(re.match(r'\s*\{.*"annotations"', text.contents[:OPENING_CHARACTERS]))


def read(text: Text, labels: LabelChoice) -> list[Event]:
    events = []
    with Place(text.path) as place:
        for place.line, line in enumerate(text.contents.split("\n"), 1):
            try:
                events += _events(json.loads(line), labels.column or "label") if line.strip() else []
            except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
                raise WildearError(
                    "This is no BEANS record: give one JSON object a line, with a path and annotations, "
                    f"each of which has st, ed and {labels.column or 'label'}."
                ) from None
    return events


def _events(record: dict[str, Any], label_key: str) -> list[Event]:
    """A recording without annotations is one absence, so that it is known to be covered."""
    path = record["path"].strip()
    columns = {name: str(value) for name, value in record.items() if name != "annotations"}
    if not path or not isinstance(record["annotations"], list):
        raise ValueError
    return [
        Event(
            max(float(each["st"]), 0.0),  # a call may begin in the chunk before
            float(each["ed"]),
            "" if each[label_key] is None else unicodedata.normalize("NFC", str(each[label_key]).strip()),
            recording=path,
            columns=columns,
        )
        for each in record["annotations"]
    ] or [Event(0.0, float(record.get("length") or 0), recording=path, kind="absent", columns=columns)]
