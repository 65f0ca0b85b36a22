"""CSV files whose text stays text in a spreadsheet."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from wildear.annotations.escaping import guard, unguard
from wildear.errors import WildearError
from wildear.files import atomic


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]], *, columns: Sequence[str]) -> None:
    """Write UTF-8 CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guard, columns))
        writer.writerows([guard(row.get(column)) for column in columns] for row in rows)


def read_csv(path: Path) -> list[dict[str, str]]:
    """Read the rows of a CSV file, undoing the apostrophes of `write_csv`."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = file.readlines()
        separator = max(",;\t", key=next(filter(str.strip, lines), "").count)
        filled = (row for row in csv.reader(lines, delimiter=separator) if "".join(row).strip())
        header, *rows = [[unguard(cell) for cell in row] for row in filled] or [[]]
    except (UnicodeDecodeError, csv.Error):
        raise WildearError(f"{path} is not a UTF-8 CSV file: save it again as CSV UTF-8.") from None
    return [dict(zip(header, row + [""] * len(header), strict=False)) for row in rows]
