"""The two figures of BEANS, from `(examples, classes)` scores and targets. Nothing here imports PyTorch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[Any]


def figure(scores: Matrix, targets: Matrix, *, multi_label: bool, group_ties: bool = True) -> float:
    """Accuracy, or else the mean over classes of average precision."""
    if not multi_label:
        return float(targets[np.arange(len(scores)), scores.argmax(axis=1)].mean(dtype=float))
    columns = zip(scores.T, targets.T, strict=True)
    return float(np.mean([average_precision(*column, group_ties=group_ties) for column in columns]))


def average_precision(scores: Matrix, truth: Matrix, *, group_ties: bool = True) -> float:
    """Not interpolated, and zero without positives. Unless ties are grouped, their order changes the result."""
    order = np.argsort(-scores, kind="stable")
    ranked, hits = -scores[order], truth[order] > 0
    ranks = np.searchsorted(ranked, ranked, side="right") if group_ties else np.arange(1, len(order) + 1)
    return float((np.cumsum(hits)[ranks - 1] / ranks)[hits].sum() / max(hits.sum(), 1))
