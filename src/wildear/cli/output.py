"""What the commands share: their common arguments, and one way to print rows."""

import json
import math
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from numbers import Integral, Real
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

Inputs = Annotated[
    list[Path],
    typer.Argument(metavar="INPUT", help="Recordings, or folders to search for them.", show_default=False),
]
Json = Annotated[bool, typer.Option("--json", help="Print a JSON list of rows in place of the table.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that wildear did not write.")]


def print_rows(rows: Iterable[Mapping[Any, Any]], *, as_json: bool = False) -> None:
    """Print rows to standard output. None and NaN are missing values; a table leaves out columns with no others."""
    plain = [{str(key): _plain(value) for key, value in row.items()} for row in rows]
    if as_json:
        print(json.dumps(plain, indent=2))
        return
    columns = []
    for key in dict.fromkeys(key for row in plain for key in row):
        values = [row.get(key) for row in plain]
        if any(value is not None for value in values):
            cells = [key, *map(_cell, values)]
            width = max(map(len, cells))
            is_text = any(isinstance(value, str) for value in values)
            columns.append([cell.ljust(width) if is_text else cell.rjust(width) for cell in cells])
    # One line a row, never wrapped or cut, so that a path can be copied and the table searched.
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())


def print_training(rows: Iterable[Mapping[Any, Any]], *, as_json: bool) -> None:
    """Of the processes that `torchrun` starts, the first prints for all."""
    if os.environ.get("RANK", "0") == "0":
        print_rows(rows, as_json=as_json)


def finish_job(rows: Sequence[Mapping[str, Any]], summary: str, *, as_json: bool) -> NoReturn:
    """Name each `problem` in a job's rows, count their `status` before `summary`, and exit."""
    for problem in dict.fromkeys(row["problem"] for row in rows if row["problem"]):
        print(f"error: {problem}", file=sys.stderr)
    counts = Counter(row["status"] for row in rows)
    if as_json:
        print_rows(rows, as_json=True)
    else:
        print(", ".join(f"{count} {status}" for status, count in sorted(counts.items(), key=str)), summary, sep="; ")
    raise typer.Exit(exit_status(failed=counts["failed"], total=len(rows)))


def exit_status(*, failed: int, total: int) -> int:
    """0 if all was done, 1 if some recordings failed, 2 if all did."""
    return 0 if not failed else 1 if failed < total else 2


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    return value.isoformat() if isinstance(value, datetime) else str(value)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 0.1 else str(round(value, 3))
    text = ", ".join(map(_cell, value)) if isinstance(value, list) else str(value)
    # Names and tags come from files, and must not steer the terminal.
    return "".join(character if character.isprintable() else " " for character in text)
