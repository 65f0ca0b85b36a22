"""The table that a survey is for: what was heard where and when, and for how long anyone listened."""

import math
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wildear.annotations import write_csv
from wildear.annotations.written import Written, is_foreign
from wildear.errors import WildearError, warn
from wildear.recognition.clock import Clock
from wildear.recognition.detection.results import Detections
from wildear.recognition.labels.wording import some
from wildear.recognition.presence.health import DEAD_DB
from wildear.recognition.presence.run import Run
from wildear.recognition.sites import read_sites
from wildear.recognition.verdicts import read_verdicts

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 50_000


def summarize(
    detections: str | os.PathLike[str] | Detections,
    output: str | os.PathLike[str] | None = None,
    *,
    by: str | Iterable[str] = ("site", "day"),
    sites: str | os.PathLike[str] | None = None,
    timezone: str | None = None,
    day_starts: str = "00:00",
    recorder_timezone: str | None = None,
    dead_below: float = DEAD_DB,
    overwrite: bool = False,
) -> "pd.DataFrame":
    """Summarise a folder that `detect` wrote, with the verdicts given in `wildear explore`.

    `by` takes any of site, day, hour, week, month, recording and the columns of the `sites` table. Returns a row for
    every class in every cell: those columns, then `label`, `minutes`, `minutes_spanned`, `count`, `top_score`, `status`
    (confirmed, unreviewed, not detected or NA) and `flags`. With `output`, the table is also written as CSV.
    """
    from wildear.recognition.presence.cells import Grouping
    from wildear.recognition.presence.table import presence_table

    clock = Clock.of(timezone, day_starts, recorder_timezone)
    if math.isnan(dead_below) or dead_below >= 0:
        raise WildearError(f"A level of {dead_below:g} dB is not below full scale: give one such as {DEAD_DB:g}.")
    results = detections if isinstance(detections, Detections) else Detections.open(detections)
    if output is not None:
        _check_output(Path(output), results, sites)
    run = Run.read(results)
    _mention_edits(results, detections)
    places = read_sites(run.recordings, sites)
    table = presence_table(
        run,
        results.settings,
        read_verdicts(results.folder, run.recordings),
        grouping=Grouping.of(by, places),
        sites=places,
        clock=clock,
        dead_db=dead_below,
    )
    if output is not None:
        write = partial(write_csv, rows=plain_rows(table), columns=list(table.columns))
        Written(Path(output), "summarize").write(write, overwrite=overwrite)
    return table


def plain_rows(table: "pd.DataFrame") -> Iterator[dict[str, Any]]:
    """With None for what is missing."""
    names = list(table.columns)
    for first in range(0, len(table), _ROWS_AT_ONCE):
        block = table.iloc[first : first + _ROWS_AT_ONCE]
        columns = (block[name].astype(object).where(block[name].notna(), None).tolist() for name in names)
        yield from (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _mention_edits(results: Detections, given: str | os.PathLike[str] | Detections) -> None:
    """Someone who has deleted false detections from a table, in Raven or a spreadsheet, expects them to be gone."""
    # A table without digests was someone else's from the start.
    names = {"detections.csv", *(name for name, digests in results.written.items() if digests)}
    if not isinstance(given, Detections) and Path(given).is_file() and Path(given).suffix == ".csv":
        names.add(Path(given).name)
    if edited := [name for name in sorted(names) if is_foreign(results.folder / name, results.written.get(name, ()))]:
        warn(
            f"{len(edited)} table(s) in {results.folder} are not as `wildear detect` wrote them ({some(edited)}), and "
            "changes to them are not read: reject false detections in `wildear explore`."
        )


def _check_output(output: Path, results: Detections, sites: str | os.PathLike[str] | None) -> None:
    if output.suffix.lower() != ".csv" or output.is_dir():
        raise WildearError(f"The table cannot be written to {output}: name a file that ends with .csv.")
    inputs = [results.folder / name for name in results.tables] + ([Path(sites)] if sites else [])
    if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
        raise WildearError(f"{output} is an input, which is never replaced: choose another name.")
