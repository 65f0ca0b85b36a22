"""Find annotation tables, and read them whatever their format."""

import os
from pathlib import Path

from wildear.annotations.event import Event
from wildear.annotations.formats import FORMATS, Format, plain, praat
from wildear.annotations.sheet import LabelChoice
from wildear.annotations.text import OPENING_CHARACTERS, Text
from wildear.errors import WildearError

SUFFIXES = frozenset({praat.SUFFIX, *(suffix for each in FORMATS for suffix in each.SUFFIXES)})
# Lists of clips and wildear's own results have times too, but nobody has annotated the stretches between them.
_LISTS = frozenset(
    f"{name}.csv" for name in ("labels", "manifest", "metadata", "index", "detections", "top-scores", "hits")
)


def read_events(
    table: str | os.PathLike[str], *, label_column: str | None = None, strict_labels: bool = False
) -> list[Event]:
    """Read a table's events in its own order, with those whose `kind` says that they are no calls.

    Of several columns that may hold labels the likeliest is taken, unless `label_column` names one.
    Where a wrong label would do harm, `strict_labels` refuses to choose.
    """
    path, labels = Path(table), LabelChoice(label_column, strict_labels)
    if path.suffix.lower() == praat.SUFFIX:
        return praat.read(path, labels)
    text = Text.read(path)
    if not (table_format := format_of(text)):
        raise WildearError(
            f"{path} is not a Raven or Audacity table, nor any other that wildear reads: give one with the columns "
            "start and end in seconds, or with just a start, an end and a label between tabs on each line."
        )
    return table_format.read(text, labels)


def is_table(path: Path) -> bool:
    """Whether a file is meant as annotations, as opposed to a recorder's log or settings."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES or path.name.startswith(".") or not path.is_file():
        return False
    if ".selections." in path.name.lower() or suffix == praat.SUFFIX:  # a damaged one must be reported, not overlooked
        return True
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        # Without its NULs a UTF-16 table is recognised too, and so reported instead of overlooked.
        found = format_of(Text(path, file.read(OPENING_CHARACTERS).replace("\0", "").lstrip("\ufffd")))
    return found is not None and not (found is plain and path.name.lower() in _LISTS)


def tables_in(folder: Path) -> list[Path]:
    """Every table in a folder and below it."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if name[name.rfind(".") :].lower() in SUFFIXES]
    return sorted(filter(is_table, found))


def format_of(text: Text) -> Format | None:
    return next((each for each in FORMATS if each.recognises(text)), None)
