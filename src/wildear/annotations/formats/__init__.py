"""One module a table format. To add one, write a module that fits `Format` and list it in `FORMATS`."""

from typing import Protocol

from wildear.annotations.event import Event
from wildear.annotations.formats import audacity, raven
from wildear.annotations.text import LabelChoice, Text


class Format(Protocol):
    NAME: str
    SUFFIXES: tuple[str, ...]
    """In lower case. They narrow the search for tables; the contents decide the format."""

    def recognises(self, text: Text) -> bool:
        """Whether the first lines look like this format."""
        ...

    def read(self, text: Text, labels: LabelChoice) -> list[Event]: ...


FORMATS: tuple[Format, ...] = (raven, audacity)
