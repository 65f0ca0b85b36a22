"""One module a table format. To add one, write a module that fits `Format` and list it in `FORMATS`."""

from typing import Protocol

from wildear.annotations.event import Event
from wildear.annotations.formats import audacity, beans, dcase, kaleidoscope, plain, raven
from wildear.annotations.sheet import LabelChoice
from wildear.annotations.text import Text


class Format(Protocol):
    NAME: str
    SUFFIXES: tuple[str, ...]
    """In lower case. They narrow the search for tables; the contents decide the format."""

    def recognises(self, text: Text) -> bool:
        """Whether the first lines look like this format."""
        ...

    def read(self, text: Text, labels: LabelChoice) -> list[Event]: ...


FORMATS: tuple[Format, ...] = (beans, raven, dcase, kaleidoscope, plain, audacity)
"""The first that recognises a text reads it. TextGrids stand apart, since their library opens the file itself."""
