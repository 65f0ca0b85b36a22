"""From a probe's held-out scores to probabilities that mean what they say, and to a threshold a class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wildear.dsp.types import Floats
from wildear.recognition.groups import Indices
from wildear.recognition.head import softmax

USUAL = np.array([8.0, 0.0])
SPREAD = np.array([8.0, 1.0])  # of belief about the two, which is what keeps them finite when nothing is wrong
NEWTON_STEPS = 25
EVEN = 0.5
FIELD_ODDS = 20
LOWEST_THRESHOLD, HIGHEST_THRESHOLD = 0.1, 0.99


@dataclass(frozen=True)
class Calibration:
    """Logits are `sharpness * scores + prior_weight * log_prior`: Platt scaling, for any number of classes."""

    log_prior: Floats
    sharpness: float = float(USUAL[0])
    prior_weight: float = float(USUAL[1])

    def probabilities(self, scores: Floats) -> Floats:
        return softmax(np.float32(self.sharpness) * scores + self.bias)

    @property
    def bias(self) -> Floats:
        return np.float32(self.prior_weight) * self.log_prior

    def fitted(self, scores: Floats, classes: Indices) -> "Calibration":
        rows, prior = np.arange(len(classes)), self.log_prior

        def at(values: NDArray[np.float64]) -> tuple[Floats, float]:
            chances = Calibration(prior, *values).probabilities(scores)
            return chances, float(log_losses(chances, classes).sum() + np.square((values - USUAL) / SPREAD).sum() / 2)

        values = USUAL
        chances, loss = at(values)
        for _ in range(NEWTON_STEPS):
            weighted = chances * scores
            means = np.stack([weighted.sum(axis=1), chances @ prior]).astype(float)
            mixed = (weighted @ prior).sum()
            second = np.array([[np.vdot(weighted, scores), mixed], [mixed, (chances @ prior**2).sum()]])
            slope = (means - [scores[rows, classes], prior[classes]]).sum(axis=1) + (values - USUAL) / SPREAD**2
            step = np.linalg.lstsq(second - means @ means.T + np.diag(SPREAD**-2), slope)[0]
            while (tried := at(values - step))[1] > loss and np.abs(step).max() > 1e-2:
                step /= 2
            values, (chances, loss) = values - step, tried
            if np.abs(step).max() <= 1e-2:
                break
        # Scores that are worse than chance become the classes' shares, and are not turned upside down.
        return Calibration(prior, max(float(values[0]), 1e-2), float(values[1]))


def log_losses(probabilities: Floats, classes: Indices) -> NDArray[np.float64]:
    return np.asarray(-np.log(probabilities[np.arange(len(classes)), classes].astype(float) + 1e-30))


def class_thresholds(probabilities: Floats, classes: Indices) -> tuple[float, ...]:
    """The thresholds with the best F1. A class with few held-out examples stays near an even chance."""
    return tuple(_threshold(column, classes == number) for number, column in enumerate(probabilities.T))


def field_thresholds(probabilities: Floats, classes: Indices) -> tuple[float, ...]:
    """The same for classes that are far rarer in use than among the examples, where F1 would favour false alarms."""
    columns = enumerate(probabilities.T)
    return tuple(max(_threshold(column, classes == number, FIELD_ODDS), EVEN) for number, column in columns)


def _threshold(scores: Floats, is_class: NDArray[np.bool_], odds: float = 0.0) -> float:
    """The other examples count as at least `odds` to each of the class's."""
    positives = int(is_class.sum())
    if not 0 < positives < len(scores):
        return EVEN
    order = np.argsort(-scores, kind="stable")
    ranked = np.append(scores[order], 0)
    found = np.where(is_class[order], 1, max(odds * positives / (len(scores) - positives), 1)).cumsum()
    f1 = np.cumsum(is_class[order]) / (positives + found)
    last = int(np.argmax(f1 * (ranked[:-1] > ranked[1:])))
    best, trust = (ranked[last] + ranked[last + 1]) / 2, positives / (positives + 10)
    return round(float(np.clip(trust * best + (1 - trust) * EVEN, LOWEST_THRESHOLD, HIGHEST_THRESHOLD)), 3)
