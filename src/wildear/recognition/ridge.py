"""Kernel ridge regression onto the classes, whose held-out scores cost no more than one fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wildear.dsp.types import Floats
from wildear.recognition.groups import Indices, members
from wildear.recognition.head import ROWS_AT_ONCE, Head, normalise, similarity

Doubles = NDArray[np.float64]
SMALLEST_SCALE = 0.05  # of the typical one, so that a feature that never varied in training cannot swamp the rest


@dataclass(frozen=True)
class Targets:
    classes: Indices
    count: int

    @property
    def shares(self) -> Floats:
        return (np.bincount(self.classes, minlength=self.count) / len(self.classes)).astype(np.float32)

    @property
    def weights(self) -> Floats:
        """Every class weighs the same, or a rare one would never be worth predicting."""
        return np.asarray(1 / (self.count * self.shares[self.classes]), np.float32)

    def matrix(self, rows: Indices | slice = slice(None)) -> Floats:
        return np.asarray((self.classes[rows, None] == np.arange(self.count)) - 1 / self.count, np.float32)


def standardiser(vectors: Floats) -> tuple[Floats, Floats]:
    """A head's `centre` and `scale`, from `(examples, views, width)`."""
    centre, scale = vectors.mean(axis=0, dtype=np.float32), vectors.std(axis=0, dtype=np.float32)
    floor = SMALLEST_SCALE * np.median(scale, axis=1, keepdims=True)
    return centre, np.where(floor > 0, np.maximum(scale, floor), np.maximum(scale.max(), 1e-6)).astype(np.float32)


def cosines(vectors: Floats) -> Floats:
    unit = normalise(vectors, *standardiser(vectors))
    return unit @ unit.T


def held_out_scores(kernel: Floats, targets: Targets, folds: Indices, penalty: float) -> Floats:
    """Each example's scores from a fit without its fold, by the block form of the leave-one-out identity."""
    from scipy.linalg import blas, lapack, solve

    inverse = lapack.spotri(_factor(kernel, targets, penalty), lower=True, overwrite_c=True)[0]  # its lower half
    scores = targets.matrix()
    duals = blas.ssymm(1.0, inverse, scores, lower=True)
    alone = np.bincount(folds)[folds] == 1
    scores[alone] -= duals[alone] / inverse.diagonal()[alone, None]
    for fold in (each for each in members(folds) if len(each) > 1):
        block = inverse[np.ix_(fold, fold)]
        scores[fold] -= solve(block, duals[fold], lower=True, assume_a="pos", check_finite=False)
    return scores


def fit_exactly(vectors: Floats, targets: Targets, penalty: float) -> Head:
    """A head whose logits are the raw scores. Every example is a landmark."""
    from scipy.linalg import cho_solve

    head = _unfitted(vectors, targets)
    assert head.landmarks is not None
    factor = _factor(similarity(head.landmarks @ head.landmarks.T), targets, penalty)
    return replace(head, weights=cho_solve((factor, True), targets.matrix(), check_finite=False))


class LandmarkRidge:
    """The Nyström approximation: examples are added in batches, in memory that depends only on the landmarks."""

    def __init__(self, landmarks: Floats, targets: Targets) -> None:
        self._head, self._targets = _unfitted(landmarks, targets), targets
        assert self._head.landmarks is not None
        self._among = similarity(self._head.landmarks @ self._head.landmarks.T)
        self._among.flat[:: len(landmarks) + 1] += 1e-4  # two landmarks may be the same
        self._gram: Doubles = np.zeros(self._among.shape, order="F")
        self._moments: Doubles = np.zeros((len(landmarks), targets.count))

    def add(self, vectors: Floats, rows: Indices) -> None:
        from scipy.linalg.blas import dsyrk

        roots = np.sqrt(self._targets.weights, dtype=float)
        for batch, features in self._features(vectors, rows):
            weighted = features * roots[batch, None]
            self._gram = dsyrk(1.0, weighted.T, 1.0, self._gram, lower=True, overwrite_c=True)
            self._moments += features.T @ (self._targets.matrix(batch) * self._targets.weights[batch, None])

    def head(self, penalty: float) -> Head:
        from scipy.linalg import cho_factor, cho_solve

        factor = cho_factor(self._gram + penalty * self._among.T, lower=True, overwrite_a=True, check_finite=False)
        return replace(self._head, weights=cho_solve(factor, self._moments, check_finite=False).astype(np.float32))

    def scores(self, vectors: Floats, rows: Indices, penalties: Sequence[float]) -> list[Floats]:
        weights = np.hstack([self.head(penalty).weights for penalty in penalties])
        joined = np.concatenate([features @ weights for _, features in self._features(vectors, rows)])
        return np.split(joined, len(penalties), axis=1)

    def _features(self, vectors: Floats, rows: Indices) -> Iterator[tuple[Indices, Floats]]:
        for start in range(0, len(rows), ROWS_AT_ONCE):
            batch = rows[start : start + ROWS_AT_ONCE]
            yield batch, self._head.features(vectors[batch])


def _unfitted(landmarks: Floats, targets: Targets) -> Head:
    centre, scale = standardiser(landmarks)
    # Rounded as they are stored, so that a saved model scores exactly as the one in memory.
    unit = normalise(landmarks, centre, scale).astype(np.float16).astype(np.float32)
    weights, bias = np.zeros((len(unit), targets.count), np.float32), np.zeros(targets.count, np.float32)
    return Head(weights=weights, bias=bias, centre=centre, scale=scale, landmarks=unit)


def _factor(kernel: Floats, targets: Targets, penalty: float) -> Floats:
    from scipy.linalg import cholesky

    system = kernel.copy()
    system.flat[:: len(system) + 1] += np.maximum(penalty / targets.weights, 1e-3)  # what single precision can bear
    return np.asarray(cholesky(system.T, lower=True, overwrite_a=True, check_finite=False))
