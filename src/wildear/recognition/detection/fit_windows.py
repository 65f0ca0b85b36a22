"""Fitting the paper's detector: a logistic regression a class, on pooled windows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wildear.annotations.event import Event, undecided
from wildear.dsp.types import Floats
from wildear.recognition.detection.held_out import Trial, best_thresholds, estimate, measurable_classes
from wildear.recognition.detection.network import sigmoid
from wildear.recognition.detection.sliding import holds
from wildear.recognition.detection.takes import Take
from wildear.recognition.head import Head, normalise
from wildear.recognition.ridge import standardiser

PENALTY = 0.03  # on unit vectors, against the summed loss
ITERATIONS = 40


class Pooled(NamedTuple):
    start: float
    """Seconds into its take."""
    end: float
    vector: Floats


@dataclass(frozen=True)
class WindowFit:
    takes: Sequence[Take]
    windows: Sequence[Sequence[Pooled]]
    """Of each take."""
    folds: NDArray[np.intp]
    classes: Sequence[str]

    def fit(self) -> tuple[Head, tuple[float, ...], dict[str, Any]]:
        """The head of all takes, its thresholds, and the F1 on windows that were held out."""
        known = [(index, each) for index, own in enumerate(self.windows) for each in own if self._is_known(index, each)]
        owners = np.array([index for index, _ in known])
        targets = np.zeros((len(known), len(self.classes)), np.float32)
        for row, (index, window) in enumerate(known):
            held = [call for call in self.takes[index].calls if holds(window.start, window.end, call)]
            present, doubtful = {call.label for call in held}, undecided(held)
            targets[row] = [np.nan if name in doubtful else name in present for name in self.classes]
        vectors = np.stack([each.vector for _, each in known])
        centre, scale = standardiser(vectors[:, None])
        vectors = normalise(vectors, centre, scale)

        scores = np.zeros_like(targets)
        for fold in np.unique(self.folds):
            is_out = self.folds[owners] == fold
            scores[is_out] = _logistic(vectors[~is_out], targets[~is_out]).probabilities(vectors[is_out])
        trials = [
            self._trial(index, scores[owners == index], targets[owners == index])
            for index, take in enumerate(self.takes)
            if not take.is_copy
        ]
        thresholds = tuple(best_thresholds(trials, self.classes, measurable_classes(trials)).values())
        head = replace(_logistic(vectors, targets), centre=centre, scale=scale)
        return head, thresholds, estimate([trials], self.classes)

    def _is_known(self, index: int, window: Pooled) -> bool:
        return not any(holds(window.start, window.end, Event(*span)) for span in self.takes[index].unknown)

    def _trial(self, index: int, scores: Floats, targets: Floats) -> Trial:
        def windows(values: Floats) -> list[Event]:
            return [
                Event(row, row + 1, self.classes[number], score=float(values[row, number]))
                for row, number in np.argwhere(values > 0.05).tolist()
            ]

        found = windows(np.where(np.isnan(targets), 0, scores))
        return Trial(self.takes[index].excerpt, int(self.folds[index]), found, windows(targets), ())


def _logistic(vectors: Floats, targets: Floats) -> Head:
    """A target that is NaN does not count."""
    from scipy.optimize import minimize

    is_decided, targets = ~np.isnan(targets), np.nan_to_num(targets)
    # A rare class's windows count for more, or its scores would never near a threshold.
    positives, negatives = targets.sum(axis=0), (is_decided - targets).sum(axis=0)
    emphasis = np.where(targets, np.sqrt(np.maximum(negatives / (positives + 1), 1)), is_decided)
    unit = np.float32(0.1)  # of the bias, which brings its curvature near the weights'

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        values = flat.reshape(-1, targets.shape[1]).astype(np.float32)
        weights, logits = values[1:], vectors @ values[1:] + unit * values[0]
        slope = emphasis * (sigmoid(logits) - targets)
        total = (emphasis * (np.logaddexp(0, logits) - targets * logits)).sum(dtype=float)
        gradient = np.vstack([unit * slope.sum(axis=0), (slope.T @ vectors).T + PENALTY * weights])
        return total + PENALTY / 2 * float(np.vdot(weights, weights)), gradient.ravel().astype(float)

    start = np.zeros((vectors.shape[1] + 1) * targets.shape[1])
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS, "ftol": 1e-4}).x
    values = best.reshape(-1, targets.shape[1]).astype(np.float32)
    return Head(weights=values[1:], bias=unit * values[0], multi_label=True)
