"""What makes two vectors alike, and a short code that nearly keeps it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wildear.dsp.types import Floats

Codes = NDArray[np.int8]

DAMPED_AXES = 8
CODE_WIDTH = 256
CODE_UNIT = 127
LEAST_DEVIATION = 0.01  # of the mean deviation, so that a nearly constant number is not blown up
_SPARE_AXES = 24
_PROBES, _NEIGHBOURS = 512, 16


@dataclass(frozen=True)
class Metric:
    """The cosine, after standardising each number and turning down the few directions in which a store varies most.

    Raw vectors share a large offset, so that all their cosines are near 1.
    """

    mean: Floats
    gain: Floats
    axes: Floats
    damping: Floats
    """The share that is taken off along each axis."""

    @staticmethod
    def fit(sample: Floats) -> "Metric":
        """From distinct vectors."""
        count, width = sample.shape
        none = np.zeros((0, width), np.float32), np.zeros(0, np.float32)
        if count < 2:  # centring would leave nothing
            return Metric(np.zeros(width, np.float32), np.ones(width, np.float32), *none)
        mean = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
        centred = sample - mean
        deviation = np.sqrt(np.einsum("ij,ij->j", centred, centred) / np.float32(count))
        gain = 1 / np.maximum(deviation, max(LEAST_DEVIATION * float(deviation.mean()), 1e-12))
        damped = min(DAMPED_AXES, count // 16, width // 8)  # few rows or numbers have no directions to spare
        axes, spreads = principal_axes(centred * gain, damped + 1, rounds=4)
        if spreads[-1] <= 1e-3 * spreads[0]:
            return Metric(mean, gain, *none)
        return Metric(mean, gain, axes[:-1], 1 - np.sqrt(spreads[-1] / spreads[:-1]))

    def apply(self, vectors: Floats) -> Floats:
        """`(rows, width)` points of length 1, whose products are the scores."""
        points = vectors - self.mean
        points *= self.gain
        points -= (points @ self.axes.T * self.damping) @ self.axes
        return _to_unit_length(points)


@dataclass(frozen=True)
class Coder:
    """Principal components in one byte each. It keeps its own metric, so codes stay valid while the store's moves."""

    metric: Metric
    axes: Floats

    @staticmethod
    def fit(metric: Metric, sample: Floats) -> "Coder":
        return Coder(metric, principal_axes(metric.apply(sample), CODE_WIDTH, rounds=2)[0])

    def encode(self, vectors: Floats) -> Codes:
        components = _to_unit_length(self.metric.apply(vectors) @ self.axes.T)
        codes = np.zeros((len(vectors), CODE_WIDTH), np.int8)
        codes[:, : len(self.axes)] = np.rint(components * CODE_UNIT)
        return codes

    def components(self, codes: Codes) -> Floats:
        return np.asarray(np.divide(codes[:, : len(self.axes)], CODE_UNIT, dtype=np.float32))

    def error(self, metric: Metric, sample: Floats) -> float:
        """The variance of what codes get wrong in the scores of a row's neighbours, which is what misranks them."""
        points, components = metric.apply(sample), self.components(self.encode(sample))
        scores, guesses = points[:_PROBES] @ points.T, components[:_PROBES] @ components.T
        nearest = np.argsort(-scores, axis=1)[:, :_NEIGHBOURS]
        return float(np.take_along_axis(scores - guesses, nearest, axis=1).var(axis=1).mean())


def principal_axes(points: Floats, count: int, *, rounds: int) -> tuple[Floats, Floats]:
    """Up to `count` axes and the spread along each, by subspace iteration: importing scikit-learn's takes longer."""
    span = np.random.default_rng(0).standard_normal((points.shape[1], count + _SPARE_AXES), np.float32)
    for _ in range(rounds):
        span = np.linalg.qr(points.T @ (points @ span))[0].astype(np.float32)
    _, spreads, turn = np.linalg.svd(points @ span, full_matrices=False)
    return (turn[:count] @ span.T).astype(np.float32), spreads[:count].astype(np.float32)


def _to_unit_length(points: Floats) -> Floats:
    points /= np.maximum(np.sqrt(np.einsum("ij,ij->i", points, points)), 1e-12)[:, None]
    return points
