"""The cells of the table: all that the survey could have filled, and the one that each piece is in."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from wildear.annotations.text import column_key
from wildear.errors import WildearError
from wildear.recognition.clock import Clock
from wildear.recognition.detection.results import printable
from wildear.recognition.presence.pieces import DAY, HOUR, MICROSECOND
from wildear.recognition.presence.run import Integers
from wildear.recognition.sites import Sites

DATES = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
TIMES = (*DATES, "hour")
MEASURES = ("label", "minutes", "minutes_spanned", "count", "top_score", "status", "flags")
LONGEST_PAUSE = 90  # days on which no site recorded; a longer pause lies between seasons, or before a wrong date
MOST_ROWS = 20_000_000


@dataclass(frozen=True)
class Grouping:
    columns: tuple[str, ...]

    @staticmethod
    def of(by: str | Iterable[str], sites: Sites) -> "Grouping":
        offered = ["site", *TIMES, "recording", *sites.columns[1:]]
        known = {column_key(name): name for name in reversed(offered)}
        names = [name.strip() for name in (by.split(",") if isinstance(by, str) else by) if name.strip()]
        if (unknown := [name for name in names if column_key(name) not in known]) or not names:
            raise WildearError(
                f"Rows cannot be grouped by {''.join(unknown[:1])!r}: choose among {', '.join(dict.fromkeys(offered))}"
                + ("." if sites.columns[1:] else ", or a column of a table given with --sites.")
            )
        columns = tuple(dict.fromkeys(known[column_key(name)] for name in names))
        if taken := [name for name in columns if name in MEASURES]:
            raise WildearError(f"The presence table has a column {taken[0]} of its own: rename that of the sites.")
        return Grouping(columns)

    @property
    def times(self) -> list[str]:
        return [name for name in self.columns if name in TIMES]

    @property
    def places(self) -> list[str]:
        return [name for name in self.columns if name not in TIMES]


def lay_out(
    grouping: Grouping, pieces: pd.DataFrame, paths: Sequence[str], sites: Sites, clock: Clock, classes: int
) -> tuple[pd.DataFrame, Integers]:
    """The cells in order, and each piece's cell. A piece without a date is in a last cell of its place."""
    rows = [sites.places[path] | {"recording": path} for path in paths]
    rows += [] if "recording" in grouping.columns else sites.unvisited
    values = [tuple(row[name] for name in grouping.places) for row in rows]
    places = sorted(set(values), key=lambda place: ([_in_natural_order(each) for each in place], place))
    numbers = {place: number for number, place in enumerate(places)}
    place = np.array([numbers[each] for each in values])[pieces["recording"]]
    times, time = _times(grouping.times, pieces, clock)
    width = len(times) + 1
    codes = filled = place * width + time
    if "recording" not in grouping.columns:
        _check_size(len(places) * len(times) * classes)
        codes = np.append(codes, np.add.outer(np.arange(len(places)) * width, np.arange(len(times))))
    codes = np.unique(codes)
    _check_size(len(codes) * classes)
    cells = times.reindex(codes % width).reset_index(drop=True)
    for name, column in zip(grouping.places, zip(*places, strict=True), strict=True):
        cells[name] = np.array([printable(each) for each in column], object)[codes // width]
    if grouping.columns[0] in TIMES:
        order = np.argsort(codes % width, kind="stable")
        return cells.iloc[order][list(grouping.columns)], np.argsort(order)[np.searchsorted(codes, filled)]
    return cells[list(grouping.columns)], np.searchsorted(codes, filled)


def _times(names: list[str], pieces: pd.DataFrame, clock: Clock) -> tuple[pd.DataFrame, Integers]:
    """The survey's periods in order, and each piece's: one beyond the last if it has no date."""
    if not names:
        return pd.DataFrame(index=[0]), np.zeros(len(pieces), np.int64)
    is_dated, day_starts = pieces["is_dated"].to_numpy(), clock.day_starts // MICROSECOND
    local = pieces["local"].to_numpy()[is_dated]
    day = (local - day_starts) // DAY
    worked = np.unique(day)
    pauses = [np.arange(a, b) for a, b in pairwise(worked) if b - a <= LONGEST_PAUSE + 1]
    days = np.unique(np.concatenate([worked, *pauses]))
    dates = pd.to_datetime(days, unit="D")
    calendar = pd.DataFrame({name: dates.strftime(DATES[name]) for name in names if name in DATES}, range(len(days)))
    period = calendar.groupby(list(calendar), sort=False).ngroup().to_numpy() if calendar.shape[1] else days * 0
    times = calendar.iloc[np.unique(period, return_index=True)[1]].reset_index(drop=True)
    time = period[np.searchsorted(days, day)]
    if "hour" in names:
        first = day_starts // HOUR
        hours = pd.array(np.tile((first + np.arange(24)) % 24, len(times)), "Int64")
        times = times.loc[times.index.repeat(24)].reset_index(drop=True).assign(hour=hours)
        time = 24 * time + (local // HOUR - first) % 24
    result = np.full(len(pieces), len(times))
    result[is_dated] = time
    return times, result


def _in_natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


def _check_size(rows: int) -> None:
    if rows > MOST_ROWS:
        raise WildearError(f"That table would have {rows:,} rows: group by less, or detect fewer species.")
