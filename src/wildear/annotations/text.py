"""What the table formats share: lines, cells, numbers, the label column, and errors that name their line."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from wildear.errors import WildearError

OPENING_ROWS = 20  # searched for a format's marks, since someone may have typed a title first
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_MISSING = frozenset({"", "na", "nan", "n/a", "#n/a", "null"})


@dataclass(frozen=True)
class Text:
    path: Path
    contents: str

    def rows(self, delimiter: str = "\t") -> Iterator[tuple[int, list[str]]]:
        """The number and trimmed cells of each line that holds anything."""
        for number, line in enumerate(self.contents.split("\n"), 1):
            if any(cells := _split(line, delimiter)):
                yield number, cells

    @contextmanager
    def line(self, number: int) -> Iterator[None]:
        """Put the file and line before any error in the block."""
        try:
            yield
        except WildearError as error:
            raise WildearError(f"{self.path}, line {number}: {error}") from None


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter != "\t":
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
    # Raven and Audacity never quote, so a stray quote is part of a label. R and spreadsheets quote whole cells.
    cells = (cell.strip() for cell in line.split("\t"))
    return [cell[1:-1].replace('""', '"').strip() if re.fullmatch('"([^"]|"")*"', cell) else cell for cell in cells]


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


def column_key(name: str) -> str:
    """Equal for `Begin Time (s)`, `begin_time_s` and R's `Begin.Time..s.`."""
    return re.sub(r"[\W_]", "", name.casefold())


@dataclass(frozen=True)
class LabelChoice:
    column: str | None = None
    strict: bool = False

    def pick(self, path: Path, header: Sequence[str], candidates: Mapping[int, str]) -> int | None:
        """The index of the label column, given the format's `candidates` by index, the likeliest first."""
        if self.column is not None:
            matches = [index for index, name in enumerate(header) if column_key(name) == column_key(self.column)]
            if not matches:
                names = ", ".join(filter(None, header))
                raise WildearError(f"{path} has no column {self.column!r}: choose one of {names}.")
            return next((index for index in matches if header[index] == self.column), matches[0])
        if self.strict and len(candidates) > 1:
            names = ", ".join(candidates.values())
            raise WildearError(f"{path} has several columns that may hold labels ({names}): name the label column.")
        return next(iter(candidates), None)
