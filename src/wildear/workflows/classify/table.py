"""The table's rows, and where it may be written."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from wildear.errors import WildearError
from wildear.recognition.labels.records import Clip
from wildear.workflows.classify.journal import Entry
from wildear.workflows.classify.task import ClassifyTask

Row = dict[str, Any]
RESULTS = ("label", "score", "decided_by_channel", "problem")
_SIGNED = re.compile(r"[+-]\d*\.?\d+(e[+-]?\d+)?", re.IGNORECASE)


def call_row(call: Clip, name: str) -> Row:
    """A call's own columns. One that has the name of a result is kept under another."""
    row: Row = {"path": name, "start": call.start, "end": call.end}
    for column, cell in call.columns.items():
        while column in RESULTS:
            column = f"original_{column}"
        # As text, a negative number would get the apostrophe that guards against formulas.
        row[column] = float(cell) if _SIGNED.fullmatch(cell) else cell
    return row


def columns_of(rows: Sequence[Row]) -> list[str]:
    given = dict.fromkeys(column for row in rows for column in row if column not in RESULTS)
    return [*given, *RESULTS[:2], *(name for name in RESULTS[2:] if any(row[name] for row in rows))]


def check_place(table: Path, inputs: Sequence[Path], *, selections: bool) -> None:
    if table.suffix.lower() != ".csv" or table.is_dir():
        raise WildearError(f"{table} cannot be the table: give the name of a file that ends in .csv.")
    real = table.resolve()
    if any(real == each.resolve() for each in inputs):
        raise WildearError(f"{table} is one of the inputs, which are never replaced: choose another name.")
    if selections and (folder := next((each for each in inputs if real.is_relative_to(each.resolve())), None)):
        raise WildearError(f"{table} would later be read as one of the annotation tables: put it outside {folder}.")


def check_same_survey(table: Path, tasks: Sequence[ClassifyTask], earlier: dict[str, Entry]) -> None:
    """One site's results must not replace another's, even if their files have the same names."""
    for task in (each for each in tasks if each.earlier):
        with suppress(WildearError, OSError):
            task.stamp.is_current(table, earlier[task.name].stamp, overwrite=False)
            return
    if earlier and table.exists():
        raise WildearError(f"{table} holds the results of other recordings: choose another name, or add --overwrite.")
