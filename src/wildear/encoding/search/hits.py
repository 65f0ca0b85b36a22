"""From scored windows to hits."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from wildear.dsp.types import Floats
from wildear.encoding.search.rows import Numbers, Rows

SCORE_DECIMALS = 5  # beyond these, equal vectors may differ by how their products were summed
_TOUCHING = 1e-3  # of a window: windows that only meet may overlap by a rounded sample


class Hit(NamedTuple):
    row: int
    score: float
    """1 for the same sound, and about 0 for a window picked at random."""


def best_hits(rows: Rows, numbers: Numbers, scores: Floats, *, top: int, merge: bool = True) -> list[Hit]:
    """The best of the rows `numbers`, ties in order of row.

    With `merge`, a window that overlaps a better hit, in any channel, is part of that hit. A hit keeps the times of
    its best window, so that it neither depends on `top` nor grows to cover a whole dawn chorus.
    """
    rounded = np.clip(scores.astype(np.float64), -1, 1).round(SCORE_DECIMALS)
    recordings, starts, ends = rows["recording"], rows["start"], rows["end"]
    hits: list[Hit] = []
    taken: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for place in np.lexsort((numbers, -rounded)):
        row = int(numbers[place])
        if merge:
            start, end, others = starts.item(row), ends.item(row), taken[recordings.item(row)]
            slack = _TOUCHING * (end - start)
            if any(start == first or (start + slack < last and first < end - slack) for first, last in others):
                continue
            others.append((start, end))
        hits.append(Hit(row, float(rounded[place])))
        if len(hits) == top:
            break
    return hits
