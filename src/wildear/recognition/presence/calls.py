"""Detections on the line of time, after the user's verdicts, with each call counted once."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from wildear.recognition.labels import BACKGROUND
from wildear.recognition.presence.health import Health
from wildear.recognition.presence.pieces import SECOND, find_pieces, microseconds
from wildear.recognition.presence.run import Flags, Integers, Run
from wildear.recognition.verdicts import REJECTED_SHARE, Verdict

CHANNEL_SLACK = SECOND // 50  # sound's way from one microphone to the next
CLOCK_SLACK = SECOND  # start times are whole seconds


def place_calls(
    run: Run, health: Health, pieces: pd.DataFrame, verdicts: Sequence[Verdict], classes: Sequence[str]
) -> pd.DataFrame:
    """A row for each score that stands and each confirmed clip, which says whether it `counts` and `confirms`."""
    expansion = np.array([each.time_expansion for each in run.recordings])

    def placed(rows: pd.DataFrame) -> pd.DataFrame:
        recording = rows["recording"].to_numpy()
        piece, at = find_pieces(pieces, recording, microseconds(rows["elapsed"]))
        length = np.maximum(microseconds((rows["end"] - rows["start"]) / expansion[recording]), 1)
        return rows.drop(columns="elapsed").assign(piece=piece, start=at, end=at + length)

    found = pd.DataFrame(run.found).assign(recording=run.owner, elapsed=run.elapsed, counts=run.is_detected)
    if health.dead_channels:
        found = found[~pd.MultiIndex.from_frame(found[["recording", "channel"]]).isin(health.dead_channels)]
    found = placed(found).assign(confirms=False)
    if not (rows := _verdict_rows(run, verdicts, classes)):
        return found
    columns = ["recording", "channel", "number", "start", "end", "elapsed", "confirms"]
    judged = placed(pd.DataFrame(rows, columns=columns))
    confirmed, rejected = judged[judged["confirms"]], judged[~judged["confirms"]]
    found = found[~_lie_in(found, rejected, REJECTED_SHARE)]
    is_new = ~_lie_in(confirmed, found[found["counts"]], 0)
    return pd.concat([found, confirmed.assign(counts=is_new, score=np.nan)], ignore_index=True)


def counted_once(calls: pd.DataFrame, edges: Integers) -> pd.DataFrame:
    """Where channels, or recordings of one site, heard a class at once, keep the one that found most calls."""
    calls = calls.assign(stretch=np.searchsorted(edges, calls["start"], "right"))
    calls = _best_source(calls, ["cell", "number", "recording"], "channel", CHANNEL_SLACK)
    return _best_source(calls, ["cell", "number", "stretch"], "recording", CLOCK_SLACK)


def _best_source(calls: pd.DataFrame, within: list[str], source: str, slack: int) -> pd.DataFrame:
    groups = calls.groupby(within, sort=False)
    is_shared = groups[source].transform("min") != groups[source].transform("max")
    if not is_shared.any():
        return calls
    shared = calls.assign(group=groups.ngroup())[is_shared].sort_values(["group", "start"])
    reached = shared.groupby("group")["end"].cummax().shift(fill_value=0)
    bout = ((shared["group"].diff() != 0) | (shared["start"] > reached + slack)).cumsum().rename("bout")
    heard = shared.groupby([bout, shared[source]])["start"].transform("size")
    best = shared[source].where(heard == heard.groupby(bout).transform("max")).groupby(bout).transform("min")
    return calls.drop(shared.index[shared[source] != best])


def _lie_in(calls: pd.DataFrame, spans: pd.DataFrame, share: float) -> Flags:
    """Whether more than `share` of each call is covered by the spans of its class."""
    result = np.zeros(len(calls), bool)
    starts, ends, places = calls["start"].to_numpy(), calls["end"].to_numpy(), calls.groupby("number").indices
    for number, own in spans.sort_values("start").groupby("number"):
        reach = own["end"].cummax().to_numpy()
        fresh = np.maximum(own["start"].to_numpy(), np.append(0, reach[:-1]))  # what no earlier span has covered
        totals, chosen = np.cumsum(reach - fresh), places.get(number, [])
        bounds = np.stack([starts[chosen], ends[chosen]])
        last = np.maximum(np.searchsorted(fresh, bounds, "right") - 1, 0)
        before, after = totals[last] - (reach[last] - np.clip(bounds, fresh[last], reach[last]))
        result[chosen] = after - before > share * (bounds[1] - bounds[0])
    return result


def _verdict_rows(run: Run, verdicts: Sequence[Verdict], classes: Sequence[str]) -> list[tuple[object, ...]]:
    """A verdict holds for every copy of its recording. Confirmed background rejects every class."""
    copies: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    by_path = {}
    for index, each in enumerate(run.recordings if verdicts else ()):
        if each.status == "analysed":
            by_path[each.path] = copies[each.digest or each.path, each.began]
            by_path[each.path].append(index)
    numbers = {name: number for number, name in enumerate(classes)}
    rows: list[tuple[object, ...]] = []
    for verdict in verdicts:
        if verdict.label == BACKGROUND:
            said = [(number, False) for name, number in numbers.items() if verdict.confirmed and name != BACKGROUND]
        else:
            said = [(numbers[verdict.label], verdict.confirmed)] if verdict.label in numbers else []
        for index in by_path.get(verdict.path, ()):
            times = verdict.start, verdict.end, _elapsed(run, index, verdict.start)
            rows += [(index, verdict.channel - 1, number, *times, confirms) for number, confirms in said]
    return rows


def _elapsed(run: Run, index: int, position: float) -> float:
    """Reckoned from the nearest score, since a triggered recorder has left out an unknown time before it."""
    own = slice(*np.searchsorted(run.owner, [index, index + 1]))
    positions, times = np.append(run.found["start"][own], 0), np.append(run.elapsed[own], 0)
    nearest = np.abs(positions - position).argmin()
    return float(times[nearest] + (position - positions[nearest]) / run.recordings[index].time_expansion)
