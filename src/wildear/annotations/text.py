"""What the table formats share: lines, cells, numbers, and errors that name their line."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from types import TracebackType

from wildear.errors import WildearError

MOST_BYTES = 256_000_000
MOST_LINES = 2_000_000
DELIMITERS = "\t,;|"
OPENING_CHARACTERS = 1 << 16
_OPENING_ROWS = 20  # searched for a format's marks, since someone may have typed a title first
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_QUOTED = re.compile('"([^"]|"")*"')
_TAB_CELL = re.compile(r'\t( *"(?:[^"]|"")*" *(?=\t|$)|[^\t]*)')
_MISSING = frozenset({"", "na", "nan", "n/a", "#n/a", "null"})

Row = tuple[int, list[str]]


def check_size(path: Path) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise WildearError(f"{path} cannot be read ({error.strerror}): check the path.") from error
    if size > MOST_BYTES:
        raise WildearError(f"{path} is larger than {MOST_BYTES // 10**6} MB: split it into several tables.")


class Text:
    def __init__(self, path: Path, contents: str) -> None:
        self.path, self.contents = path, contents
        self._openings: dict[str, list[Row]] = {}

    @classmethod
    def read(cls, path: Path) -> "Text":
        check_size(path)
        try:
            contents = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise WildearError(f"{path} is not UTF-8 text: save it again with UTF-8 as its encoding.") from None
        except OSError as error:
            raise WildearError(f"{path} cannot be read ({error.strerror}): check the path.") from error
        if contents.count("\n") > MOST_LINES:
            raise WildearError(f"{path} has more than {MOST_LINES:,} lines: split it into several tables.")
        return cls(path, unicodedata.normalize("NFC", contents.replace("\0", "")))

    def opening(self, delimiter: str = "\t") -> list[Row]:
        """The first rows, a line each, in which a format is recognised."""
        if delimiter not in self._openings:
            lines = enumerate(self.contents[:OPENING_CHARACTERS].split("\n"), 1)
            rows = ((number, cells) for number, line in lines if any(cells := _split(line, delimiter)))
            self._openings[delimiter] = list(islice(rows, _OPENING_ROWS))
        return self._openings[delimiter]

    def rows(self, delimiter: str = "\t", *, after: int = 0) -> Iterator[Row]:
        """The line and trimmed cells of each row that holds anything."""
        lines = self.contents.split("\n")[after:]
        if delimiter == "\t":
            yield from ((n, cells) for n, line in enumerate(lines, after + 1) if any(cells := _split(line, delimiter)))
            return
        reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
        done = 0
        try:
            for row in reader:
                if reader.line_num > done + 1:  # a line break in a cell, or a stray quote that swallowed rows
                    spanned = lines[done : reader.line_num]
                    list(csv.reader(spanned, delimiter=delimiter, skipinitialspace=True, strict=True))
                if any(cells := list(map(str.strip, row))):
                    yield after + done + 1, cells
                done = reader.line_num
        except csv.Error:
            raise WildearError(
                f"{self.path}, line {after + done + 1}: A cell does not end: close its quote, or take the quote out."
            ) from None


class Place:
    """Puts the file and its current `line` before any error in the block."""

    def __init__(self, path: Path) -> None:
        self.path, self.line = path, 0

    def __enter__(self) -> "Place":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if isinstance(error, WildearError):
            raise WildearError(f"{self.path}, line {self.line}: {error}") from None


def _split(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return list(map(str.strip, line.split(delimiter)))
    if delimiter != "\t":
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
    # Raven and Audacity never quote, so a stray quote is part of a label. R and spreadsheets quote whole cells.
    cells = map(str.strip, _TAB_CELL.findall("\t" + line))
    return [cell[1:-1].replace('""', '"').strip() if _QUOTED.fullmatch(cell) else cell for cell in cells]


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


class Numbers:
    """Reads a table's numbers. A comma is the decimal mark unless one of `cells` has a point."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._has_points = any("." in cell for cell in cells)

    def required(self, cell: str, name: str) -> float:
        if not is_number(cell):
            raise WildearError(f"{name} is {cell!r}: write a plain number such as 1234.5, or delete the row.")
        if "," in cell and self._has_points:
            raise WildearError(f"{name} is {cell!r} while other numbers have a decimal point: use points throughout.")
        return float(cell.replace(",", "."))

    def optional(self, cell: str, name: str) -> float | None:
        return None if is_missing(cell) else self.required(cell, name)

    def channel(self, cell: str, *, first: int = 1) -> int | None:
        """Counted from 0, for a table that counts from `first`."""
        if (number := self.optional(cell, "Channel")) is None:
            return None
        if not number.is_integer() or number < first:
            raise WildearError(f"Channel is {cell!r}: count channels in whole numbers from {first} up.")
        return int(number) - first


def score(cell: str) -> float | None:
    """People also keep words such as `high` under Confidence, and those are no score."""
    return float(cell.replace(",", ".")) if is_number(cell) else None


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Equal for `Begin Time (s)`, `begin_time_s` and R's `Begin.Time..s.`."""
    return re.sub(r"[\W_]", "", name.casefold())
