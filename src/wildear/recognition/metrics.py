"""Figures from scores and true labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wildear.recognition.groups import Indices

Doubles = NDArray[np.float64]
CALIBRATION_BINS = 10


@dataclass(frozen=True, eq=False)
class Curve:
    """Precision and recall at each distinct score, from the highest down. Ties count together, whatever their order."""

    thresholds: Doubles
    precision: Doubles
    recall: Doubles

    @staticmethod
    def of(scores: ArrayLike, right: ArrayLike, positives: int | None = None) -> "Curve":
        """`positives` also counts those that were never found, at any score."""
        values = np.asarray(scores, float)
        order = np.argsort(-values)
        ranked, hits = values[order], np.cumsum(np.asarray(right, bool)[order])
        last = np.flatnonzero(np.diff(ranked, append=-np.inf))
        total = int(hits.max(initial=0)) if positives is None else positives
        return Curve(ranked[last], hits[last] / (last + 1), hits[last] / max(total, 1))

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)


def confusion_matrix(truth: Indices, found: Indices, count: int) -> Indices:
    """A row for each true class."""
    return np.bincount(truth * count + found, minlength=count**2).reshape(count, count)


def calibration_error(scores: ArrayLike, right: ArrayLike) -> float:
    """The mean gap between a top score and how often such scores are right."""
    values = np.asarray(scores, float)
    bins = np.minimum(values * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, values - np.asarray(right, float))).sum() / len(values))
