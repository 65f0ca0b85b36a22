"""For how long each cell was listened to. No moment at a site counts twice."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wildear.recognition.presence.health import Flag, Health
from wildear.recognition.presence.pieces import MINUTE, SECOND, stretches
from wildear.recognition.presence.run import Flags, Run

SHORTEST_OVERLAP = 2 * SECOND  # less comes of start times in whole seconds


def with_effort(pieces: pd.DataFrame, run: Run, health: Health, sites: Sequence[str]) -> pd.DataFrame:
    """Add each piece's `share` that was analysed, its `flags`, and whether it `is_copy` of another in its cell."""
    recording = pieces["recording"].to_numpy()
    shares = np.array([min(each.analysed / each.spanned, 1) if each.spanned else 0 for each in run.recordings])
    marks = zip((each.digest or each.path for each in run.recordings), health.starts, strict=True)
    contents = pd.factorize(pd.Series(list(marks)))[0]
    is_copied = health.is_heard & (pd.Series(sites, dtype=object).groupby(contents).transform("nunique").to_numpy() > 1)
    flags = (health.flags | is_copied * int(Flag.COPY_AT_ANOTHER_SITE))[recording]
    return pieces.assign(
        share=(shares * health.is_heard)[recording],
        flags=flags | _overlapping(pieces, health.is_heard[recording]) * int(Flag.OVERLAP),
        is_copy=pieces.assign(content=contents[recording]).duplicated(["cell", "content", "elapsed"]),
    )


def effort_by_cell(pieces: pd.DataFrame, cells: int) -> pd.DataFrame:
    """Each cell's `minutes`, minutes `spanned` and `flags`. A stretch counts for its most complete recording."""
    heard = pieces[(pieces["share"] > 0) & ~pieces["is_copy"]]
    edges, piece, stretch = stretches(heard)
    parts = heard[["cell", "share"]].iloc[piece].assign(stretch=stretch)
    best = parts.groupby(["cell", "stretch"], as_index=False).max()
    spanned = np.diff(edges)[best["stretch"]] / MINUTE
    flags = np.zeros(cells, np.int64)
    np.bitwise_or.at(flags, pieces["cell"].to_numpy(), pieces["flags"].to_numpy())
    return pd.DataFrame(
        {
            "minutes": np.bincount(best["cell"], spanned * best["share"], cells).astype(float),
            "spanned": np.bincount(best["cell"], spanned, cells).astype(float),
            "flags": pd.Series(flags).map({value: Flag(value).words for value in np.unique(flags).tolist()}),
        }
    )


def _overlapping(pieces: pd.DataFrame, is_heard: Flags) -> Flags:
    edges, piece, stretch = stretches(pieces)
    piece, stretch = piece[is_heard[piece]], stretch[is_heard[piece]]
    shared = np.bincount(piece, (np.bincount(stretch)[stretch] > 1) * np.diff(edges)[stretch], len(pieces))
    return np.asarray((shared > 0) & (shared >= np.minimum(pieces["length"].to_numpy(), SHORTEST_OVERLAP)))
