"""A row for every class in every cell."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wildear.errors import warn
from wildear.recognition.clock import Clock
from wildear.recognition.detection.results import RunSettings
from wildear.recognition.labels import BACKGROUND
from wildear.recognition.labels.wording import some
from wildear.recognition.presence.calls import counted_once, place_calls
from wildear.recognition.presence.cells import Grouping, lay_out
from wildear.recognition.presence.effort import effort_by_cell, with_effort
from wildear.recognition.presence.health import Flag, Health
from wildear.recognition.presence.pieces import cut_pieces, stretches
from wildear.recognition.presence.run import Integers, Run
from wildear.recognition.sites import Sites
from wildear.recognition.verdicts import Verdict

STATUSES = ("confirmed", "unreviewed", "not detected", "NA")
_REMARKS = {
    Flag.DEAD_MICROPHONE: "are silent or stuck, and count as not analysed",
    Flag.LEVEL_UNKNOWN: "were analysed from a store, which cannot show a dead microphone",
    Flag.UNSET_CLOCK: "come from a clock that was not set, and belong to no day",
    Flag.NO_START_TIME: "have no start time, and belong to no day",
    Flag.FAILED_RECORDING: "could not be analysed",
    Flag.UNFINISHED_RUN: "were not reached by `wildear detect`: repeat that command",
    Flag.OVERLAP: "overlap in time at one site, where that time counts once: give --sites if their places differ",
    Flag.COPY_AT_ANOTHER_SITE: "are at several sites, and count for each: remove the copies",
}


def presence_table(
    run: Run,
    settings: RunSettings,
    verdicts: Sequence[Verdict],
    *,
    grouping: Grouping,
    sites: Sites,
    clock: Clock,
    dead_db: float,
) -> pd.DataFrame:
    paths, health = [each.path for each in run.recordings], Health.of(run.recordings, clock, dead_db)
    if grouping.times:
        starts = zip(run.recordings, health.starts, strict=True)
        clock.check(start for each, start in starts if start and each.status == "analysed")
    sought = [number for number, name in enumerate(settings.classes) if name in settings.thresholds]
    if unsought := {each.label for each in verdicts if each.confirmed} - {BACKGROUND, *settings.thresholds}:
        warn(f"The run did not look for {some(sorted(unsought))}, so those confirmed clips have no rows.")

    names = [sites.site(path) for path in paths]
    pieces = cut_pieces(run.recordings, health.starts, names, clock, hourly="hour" in grouping.columns)
    cells, pieces["cell"] = lay_out(grouping, pieces, paths, sites, clock, len(sought))
    pieces = with_effort(pieces, run, health, names)
    if not grouping.times:
        pieces["flags"] &= ~int(Flag.NO_START_TIME)
    for flag, remark in _REMARKS.items():
        if flagged := [paths[each] for each in pieces["recording"][pieces["flags"] & int(flag) > 0].unique()]:
            warn(f"{len(flagged)} recording(s) ({some(flagged)}) {remark}.")

    calls = place_calls(run, health, pieces, verdicts, settings.classes)
    calls = calls[~pieces["is_copy"].to_numpy()[calls["piece"]]]
    calls = calls.assign(cell=pieces["cell"].to_numpy()[calls["piece"]])
    tallies = _tally(calls, stretches(pieces)[0], (len(cells), len(settings.classes)))
    count, confirmed, top = (each[:, sought].ravel() for each in tallies)

    effort = effort_by_cell(pieces, len(cells)).loc[np.repeat(np.arange(len(cells)), len(sought))]
    status = np.select([confirmed, count > 0, effort["minutes"] > 0], [0, 1, 2], 3)
    return (
        cells.iloc[effort.index]
        .reset_index(drop=True)
        .assign(
            label=np.tile(np.array(settings.classes, object)[sought], len(cells)),
            minutes=effort["minutes"].to_numpy().round(5),
            minutes_spanned=effort["spanned"].to_numpy().round(5),
            count=pd.arrays.IntegerArray(count, status == STATUSES.index("NA")),
            top_score=top.round(4),
            status=np.array(STATUSES, object)[status],
            flags=effort["flags"].to_numpy(),
        )
    )


def _tally(calls: pd.DataFrame, edges: Integers, shape: tuple[int, int]) -> tuple[NDArray[Any], ...]:
    """By cell and class: the count, whether it is confirmed, and the top score."""
    count, confirmed, top = np.zeros(shape, np.int64), np.zeros(shape, bool), np.full(shape, np.nan)
    np.add.at(count, _index(counted_once(calls[calls["counts"]], edges)), 1)
    confirmed[_index(calls[calls["confirms"]])] = True
    np.fmax.at(top, _index(calls), calls["score"].to_numpy())
    return np.maximum(count, confirmed), confirmed, top  # a confirmed clip may share its call with the cell before


def _index(calls: pd.DataFrame) -> tuple[Integers, Integers]:
    return calls["cell"].to_numpy(), calls["number"].to_numpy()
