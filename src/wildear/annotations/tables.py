"""Find annotation tables, and read them whatever their format."""

import os
import unicodedata
from pathlib import Path

from wildear.annotations.event import Event
from wildear.annotations.formats import FORMATS, Format
from wildear.annotations.text import LabelChoice, Text
from wildear.errors import WildearError

SUFFIXES = frozenset(suffix for each in FORMATS for suffix in each.SUFFIXES)
_OPENING_CHARACTERS = 1 << 14


def read_events(
    table: str | os.PathLike[str], *, label_column: str | None = None, strict_labels: bool = False
) -> list[Event]:
    """Read a table's events in its own order.

    Of several columns that may hold labels the likeliest is taken, unless `label_column` names one.
    Where a wrong label would do harm, `strict_labels` refuses to choose.
    """
    path = Path(table)
    try:
        text = Text(path, unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise WildearError(f"{path} is not UTF-8 text: save the table again with UTF-8 as its encoding.") from None
    except OSError as error:
        raise WildearError(f"{path} cannot be read ({error.strerror}): check the path.") from error
    if not (table_format := _format_of(text)):
        raise WildearError(
            f"{path} is not a {' or '.join(each.NAME for each in FORMATS)} table: give one with the columns "
            "Begin Time (s) and End Time (s), or with just a start, an end and a label between tabs on each line."
        )
    return table_format.read(text, LabelChoice(label_column, strict_labels))


def is_table(path: Path) -> bool:
    """Whether a file is meant as a table, as opposed to a recorder's log or settings."""
    if path.suffix.lower() not in SUFFIXES or path.name.startswith(".") or not path.is_file():
        return False
    if ".selections." in path.name.lower():  # Raven's own naming: a damaged one must be reported, not overlooked
        return True
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return _format_of(Text(path, file.read(_OPENING_CHARACTERS))) is not None


def tables_in(folder: Path) -> list[Path]:
    """Every table in a folder and below it."""
    visible = (path for path in folder.rglob("*") if not any(p.startswith(".") for p in path.relative_to(folder).parts))
    return sorted(filter(is_table, visible))


def _format_of(text: Text) -> Format | None:
    return next((each for each in FORMATS if each.recognises(text)), None)
