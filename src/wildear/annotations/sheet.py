"""Tables with a header, however a spreadsheet has saved them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wildear.annotations.escaping import unescape
from wildear.annotations.text import DELIMITERS, Numbers, Text, column_key, is_missing, is_number
from wildear.errors import WildearError

MOST_CELLS = 50_000_000
SPECIES_COLUMNS = ("Common Name", "Scientific Name", "Species Code")
LABEL_COLUMNS = ("Annotation", "Label", "Species", *SPECIES_COLUMNS, "Class", "Call Type", "Sound Type", "Type", "Tags")
_NEVER_LABELS = re.compile(
    r"view|(begin|end).*|comments?|notes?|.*contour.*|split|.*(path|files?|filename)|recording"
    r"|site|location|date|time|annotator|observer|recordist|recorder|licen[cs]e|quality|confidence"
)
_TOTALS = frozenset({"total", "totals", "grandtotal"})  # a spreadsheet's last row


@dataclass(frozen=True)
class Header:
    names: list[str]
    line: int = 1
    delimiter: str = ","

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {column_key(name): index for index, name in reversed(list(enumerate(self.names)))}

    def find(self, *names: str) -> int | None:
        """The first of these columns that is there, with or without its unit."""
        for name in names:
            for key in (column_key(name), column_key(name.split("(")[0])):
                if key in self._indices:
                    return self._indices[key]
        return None

    def has(self, *names: str) -> bool:
        return self.find(*names) is not None


def find_header(text: Text, fits: Callable[[Header], bool]) -> Header | None:
    headers = (Header(cells, line, delimiter) for delimiter in DELIMITERS for line, cells in text.opening(delimiter))
    return next(filter(fits, headers), None)


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: Header
    rows: dict[int, list[str]]
    """By line, each at least as long as the header."""

    @classmethod
    def read(cls, text: Text, fits: Callable[[Header], bool]) -> "Sheet":
        header = find_header(text, fits)
        assert header is not None
        width, rows = len(header.names), dict[int, list[str]]()
        for line, cells in text.rows(header.delimiter, after=header.line):
            if len(rows) * width > MOST_CELLS:
                raise WildearError(f"{text.path} has more than {MOST_CELLS:,} cells: split it into several tables.")
            if header.delimiter != "\t" and any(cells[width:]):
                raise WildearError(
                    f"{text.path}, line {line}: There are more cells than columns: "
                    f"put quotes around any cell that holds {header.delimiter!r}."
                )
            if cells != header.names:  # tables that were joined end to end repeat their header
                rows[line] = cells + [""] * (width - len(cells))
        if rows and column_key(rows[last := max(rows)][0]) in _TOTALS:
            del rows[last]
        return cls(text.path, header, rows)

    @classmethod
    def with_columns(cls, path: Path, *names: str) -> "Sheet":
        """Read a table that must have these columns."""

        def fits(header: Header) -> bool:
            return all(map(header.has, names))

        if not find_header(text := Text.read(path), fits):
            raise WildearError(f"{path} has no header with the column(s) {', '.join(names)}: add what is missing.")
        return cls.read(text, fits)

    def cells(self, index: int | None) -> list[str]:
        return [""] * len(self.rows) if index is None else [row[index] for row in self.rows.values()]

    def texts(self, index: int | None) -> list[str]:
        return [cell and unescape(cell) for cell in self.cells(index)]

    def column(self, *names: str) -> list[str]:
        return self.texts(self.header.find(*names))

    def numbers(self, *columns: Sequence[str]) -> Numbers:
        """A reader for numbers that share a decimal mark. Each column is given by the names that it may have."""
        return Numbers(cell for names in columns for cell in self.cells(self.header.find(*names)))

    def records(self) -> Iterator[dict[str, str]]:
        """Each row by its columns' own names."""
        named: dict[str, int] = {}
        for index, name in enumerate(self.header.names):
            if name:
                named[f"{name} ({index + 1})" if name in named else name] = index
        for row in zip(*map(self.texts, named.values()), strict=True):
            yield dict(zip(named, row, strict=True))

    def label_candidates(self, usual: Iterable[str] = LABEL_COLUMNS) -> dict[int, str]:
        """Filled columns with a usual name for labels. Failing that, any that hold words."""
        filled = [index for name in usual if (index := self.header.find(name)) is not None and any(self.cells(index))]
        synonyms = [index for index in map(self.header.find, SPECIES_COLUMNS) if index in filled][1:]
        found = [index for index in filled if index not in synonyms] or [
            index
            for index, name in enumerate(self.header.names)
            if name
            and not _NEVER_LABELS.fullmatch(column_key(name))
            and any(not is_number(cell) and not is_missing(cell) for cell in self.cells(index))
        ]
        return {index: self.header.names[index] for index in found}


@dataclass(frozen=True)
class LabelChoice:
    column: str | None = None
    strict: bool = False

    def pick(self, path: Path, header: Sequence[str], candidates: dict[int, str]) -> int | None:
        """The index of the label column, given the format's `candidates` by index, the likeliest first."""
        if self.column is not None:
            matches = [index for index, name in enumerate(header) if column_key(name) == column_key(self.column)]
            if not matches:
                names = ", ".join(filter(None, header))
                raise WildearError(f"{path} has no column {self.column!r}: choose one of {names}.")
            return next((index for index in matches if header[index] == self.column), matches[0])
        if self.strict and len(candidates) > 1:
            raise WildearError(
                f"{path} has several columns that may hold labels ({', '.join(candidates.values())}): "
                "name one with --label-column."
            )
        return next(iter(candidates), None)

    def labels(self, sheet: Sheet, candidates: dict[int, str]) -> list[str]:
        return sheet.texts(self.pick(sheet.path, sheet.header.names, candidates)) if sheet.rows else []
