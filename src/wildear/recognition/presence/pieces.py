"""Recordings cut wherever the hour, the day or daylight saving changes, and laid on one line of time.

Times are whole microseconds. Pieces overlap on the line only if they were recorded at one site at once.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wildear.recognition.clock import Clock
from wildear.recognition.detection.record import Analysed
from wildear.recognition.presence.run import Integers, spread

MICROSECOND = timedelta(microseconds=1)
SECOND = 1_000_000
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86400 * SECOND
_EPOCH = datetime(1970, 1, 1)
_ZONE_STEP = 15 * MINUTE  # clocks change only on the quarter hour
# One reading of the clock is two moments if it is in the hour that autumn repeats, or in zones that are not known.
_ORDINARY, _REPEATED, _UNZONED = range(3)


def microseconds(seconds: ArrayLike) -> Integers:
    return np.asarray(np.round(np.asarray(seconds, float) * SECOND), np.int64)


def cut_pieces(
    recordings: Sequence[Analysed], starts: Sequence[datetime | None], sites: Sequence[str], clock: Clock, hourly: bool
) -> pd.DataFrame:
    """A row a piece, in order of `recording` and of the time `elapsed` in it.

    Each has a `length`, a `local` time if it `is_dated`, and the position `at` which it starts on the line.
    """
    pieces = pd.DataFrame(
        {
            "recording": np.arange(len(recordings)),
            "elapsed": 0,
            "length": microseconds([each.spanned for each in recordings]),
            "local": [_instant(start) if start else 0 for start in starts],
            "is_dated": [start is not None for start in starts],
            "lane": _ORDINARY,
        }
    )
    is_zoned = np.array([bool(start and start.tzinfo) for start in starts])
    parts = [pieces[~is_zoned].assign(lane=_ORDINARY if clock.zone else _UNZONED)]
    if is_zoned.any():
        zones = {start.tzinfo for start in starts if start and start.tzinfo}
        parts.append(_to_local(pieces[is_zoned], clock.zone or (zones.pop() if len(zones) == 1 else UTC)))
    pieces = pd.concat(parts)
    dated, undated = pieces[pieces["is_dated"]], pieces[~pieces["is_dated"]]
    if len(dated):
        days = np.arange(dated["local"].min() // DAY - 1, (dated["local"] + dated["length"]).max() // DAY + 1) * DAY
        cuts = days + clock.day_starts // MICROSECOND
        dated = _cut(dated, np.union1d(cuts, np.add.outer(days, np.arange(24) * HOUR)) if hourly else cuts)
    pieces = pd.concat([dated, undated]).sort_values(["recording", "elapsed"], ignore_index=True)
    # Without a time, only copies are known to be simultaneous.
    contents = ["" if start else each.digest or each.path for each, start in zip(recordings, starts, strict=True)]
    tracks = pd.factorize(pd.Series(list(zip(sites, contents, strict=True))))[0]
    return pieces.assign(at=_positions(pieces.assign(track=3 * tracks[pieces["recording"]] + pieces["lane"])))


def find_pieces(pieces: pd.DataFrame, recording: Integers, elapsed: Integers) -> tuple[Integers, Integers]:
    """The piece that each moment of a recording is in, and the moment's position on the line."""
    owner, since, length, at = (pieces[name].to_numpy() for name in ("recording", "elapsed", "length", "at"))
    ends = np.cumsum(length)
    first, last = np.searchsorted(owner, recording), np.searchsorted(owner, recording, "right") - 1
    piece = np.clip(np.searchsorted(ends, (ends - length)[first] + elapsed, "right"), first, last)
    return piece, at[piece] + np.clip(elapsed - since[piece], 0, np.maximum(length[piece] - 1, 0))


def stretches(pieces: pd.DataFrame) -> tuple[Integers, Integers, Integers]:
    """The edges at which any piece starts or ends, and each pair of a piece and a stretch between edges in it."""
    starts = pieces["at"].to_numpy()
    ends = starts + pieces["length"].to_numpy()
    edges = np.union1d(starts, ends)
    first = np.searchsorted(edges, starts)
    piece, rank = spread(np.searchsorted(edges, ends) - first)
    return edges, piece, first[piece] + rank


def _instant(time: datetime) -> int:
    """In UTC if its zone is known, and otherwise as it reads."""
    return (time - _EPOCH.replace(tzinfo=time.tzinfo and UTC)) // MICROSECOND


def _to_local(pieces: pd.DataFrame, zone: tzinfo) -> pd.DataFrame:
    first, last = pieces["local"].min() - DAY, (pieces["local"] + pieces["length"]).max()
    instants = np.arange(first // _ZONE_STEP, last // _ZONE_STEP + 1) * _ZONE_STEP
    shown = pd.to_datetime(instants, unit="us", utc=True).tz_convert(zone).tz_localize(None)
    readings = shown.to_numpy("datetime64[us]").astype(np.int64)
    offsets, is_repeated = readings - instants, np.append(False, readings[1:] <= np.maximum.accumulate(readings)[:-1])
    pieces = _cut(pieces, instants[1:][(np.diff(offsets) != 0) | np.diff(is_repeated)])
    step = np.searchsorted(instants, pieces["local"], "right") - 1
    return pieces.assign(local=pieces["local"] + offsets[step], lane=np.where(is_repeated[step], _REPEATED, _ORDINARY))


def _cut(pieces: pd.DataFrame, cuts: Integers) -> pd.DataFrame:
    starts = pieces["local"].to_numpy()
    ends = starts + pieces["length"].to_numpy()
    bounds = np.concatenate([[starts.min() - 1], cuts, [ends.max() + 1]])
    first = np.searchsorted(cuts, starts, "right")
    whole, rank = spread(np.maximum(np.searchsorted(cuts, ends) - first, 0) + 1)
    start = np.maximum(starts[whole], bounds[first[whole] + rank])
    end = np.minimum(ends[whole], bounds[first[whole] + rank + 1])
    parts = pieces.iloc[whole].reset_index(drop=True)
    return parts.assign(elapsed=parts["elapsed"] + start - starts[whole], local=start, length=end - start)


def _positions(pieces: pd.DataFrame) -> "pd.Series[int]":
    """Each track follows the last, with every pause shortened to a minute."""
    pieces = pieces.sort_values(["track", "local"])
    reach = (pieces["local"] + pieces["length"]).groupby(pieces["track"]).cummax()
    reached = reach.shift(fill_value=0)
    is_apart = (pieces["track"] != pieces["track"].shift(fill_value=-1)) | (pieces["local"] > reached)
    skipped = (pieces["local"] - reached - MINUTE).where(is_apart, 0)
    return pieces["local"] - skipped.cumsum()
