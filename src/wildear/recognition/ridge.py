"""Ridge regression from one view onto the classes, whose held-out scores cost no more than one fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wildear.dsp.types import Floats
from wildear.recognition.groups import Indices, members
from wildear.recognition.head import Head, normalise

SMALLEST_SCALE = 0.05  # of the typical one, so that a feature that never varied in training cannot swamp the rest
SMALLEST_PENALTY = 2e-3  # that single precision can bear
ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Targets:
    classes: Indices
    count: int

    def __getitem__(self, rows: Indices) -> "Targets":
        return Targets(self.classes[rows], self.count)

    @property
    def shares(self) -> Floats:
        return (np.bincount(self.classes, minlength=self.count) / len(self.classes)).astype(np.float32)

    @property
    def weights(self) -> Floats:
        """Every class weighs the same, or a rare one would never be worth predicting."""
        return np.asarray(1 / (self.count * self.shares[self.classes]), np.float32)

    def matrix(self) -> Floats:
        return np.asarray((self.classes[:, None] == np.arange(self.count)) - 1 / self.count, np.float32)


def standardiser(vectors: Floats) -> tuple[Floats, Floats]:
    """A head's `centre` and `scale`, from `(examples, views, width)`."""
    centre, scale = vectors.mean(axis=0, dtype=np.float32), vectors.std(axis=0, dtype=np.float32)
    floor = SMALLEST_SCALE * np.median(scale, axis=1, keepdims=True)
    return centre, np.where(floor > 0, np.maximum(scale, floor), np.maximum(scale.max(), 1e-6)).astype(np.float32)


class DualRidge:
    """For up to a few thousand examples, of any width. `vectors` are `(examples, 1, width)`."""

    def __init__(self, vectors: Floats, targets: Targets) -> None:
        self._targets, self._standard = targets, standardiser(vectors)
        self._unit = normalise(vectors, *self._standard)
        self._kernel = self._unit @ self._unit.T + 1  # the 1 is the intercept

    def held_out(self, folds: Indices, penalty: float) -> Floats:
        """Each example's scores from a fit without its fold, by the block form of the leave-one-out identity."""
        from scipy.linalg import blas, cho_factor, cho_solve, lapack

        inverse = lapack.spotri(self._factor(penalty), lower=True, overwrite_c=True)[0]  # its lower half
        scores = self._targets.matrix()
        duals = blas.ssymm(1.0, inverse, scores, lower=True)
        for fold in members(folds):
            block = cho_factor(inverse[np.ix_(fold, fold)].astype(float), lower=True, check_finite=False)
            scores[fold] -= cho_solve(block, duals[fold], check_finite=False)
        return scores

    def head(self, penalty: float) -> Head:
        from scipy.linalg import cho_solve

        duals = cho_solve((self._factor(penalty), True), self._targets.matrix(), check_finite=False)
        centre, scale = self._standard
        return Head(weights=self._unit.T @ duals, bias=duals.sum(axis=0), centre=centre, scale=scale)

    def _factor(self, penalty: float) -> Floats:
        from scipy.linalg import cholesky

        system = self._kernel.copy()
        system.flat[:: len(system) + 1] += np.maximum(penalty / self._targets.weights, SMALLEST_PENALTY)
        return np.asarray(cholesky(system.T, lower=True, overwrite_a=True, check_finite=False))


class PrimalRidge:
    """The same for any number of examples, which are added in batches. Its memory depends only on the width."""

    def __init__(self, vectors: Floats, targets: Targets) -> None:
        self._vectors, self._targets = vectors, targets
        self._standard = standardiser(vectors[:: -(-len(vectors) // ROWS_AT_ONCE)])
        size = vectors.shape[2] + 1
        self._gram, self._moments = np.zeros((size, size)), np.zeros((size, targets.count))

    def add(self, rows: Indices) -> None:
        roots = np.sqrt(self._targets.weights)[:, None]
        for batch, features in self._features(rows):
            features *= roots[batch]
            self._gram += features.T @ features
            self._moments += features.T @ (self._targets[batch].matrix() * roots[batch])

    def scores(self, rows: Indices, penalties: Sequence[float]) -> list[Floats]:
        weights = np.hstack([self._solve(penalty) for penalty in penalties])
        joined = np.empty((len(rows), weights.shape[1]), np.float32)
        for batch, features in self._features(rows):
            joined[np.searchsorted(rows, batch)] = features @ weights
        return np.split(joined, len(penalties), axis=1)

    def head(self, penalty: float) -> Head:
        solution, (centre, scale) = self._solve(penalty), self._standard
        return Head(weights=solution[:-1], bias=solution[-1], centre=centre, scale=scale)

    def _solve(self, penalty: float) -> Floats:
        from scipy.linalg import cho_factor, cho_solve

        system = self._gram.copy()
        system.flat[:: len(system) + 1] += penalty
        factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        return np.asarray(cho_solve(factor, self._moments, check_finite=False), np.float32)

    def _features(self, rows: Indices) -> Iterator[tuple[Indices, Floats]]:
        for start in range(0, len(rows), ROWS_AT_ONCE):
            batch = rows[start : start + ROWS_AT_ONCE]
            yield batch, np.pad(normalise(self._vectors[batch], *self._standard), ((0, 0), (0, 1)), constant_values=1)


def averaged(heads: Sequence[Head]) -> Head:
    """One head for several views' vectors end to end. It does as well as a joint fit, at a fraction of the cost."""
    return Head(
        weights=np.concatenate([head.weights for head in heads]) / np.float32(len(heads)),
        bias=np.mean([head.bias for head in heads], axis=0),
        centre=np.concatenate([head.centre for head in heads if head.centre is not None]),
        scale=np.concatenate([head.scale for head in heads if head.scale is not None]),
    )
