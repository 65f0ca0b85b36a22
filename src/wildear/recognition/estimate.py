"""How often a model will be right on groups that it has not heard, with an interval."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wildear.recognition.groups import Indices, number

RESAMPLES = 200
Z = 1.96


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    """With `low`, a 95% interval."""
    examples: int
    groups: int

    def __str__(self) -> str:
        return f"{self.value:.1%} (95% interval {self.low:.1%} to {self.high:.1%})"


def estimate_share(
    right: NDArray[np.bool_], groups: Indices, *, weights: NDArray[np.float64] | None = None, optimism: float = 0.0
) -> Estimate:
    """Wilson's interval, for the number of independent examples that would vary as much as these groups do."""
    numbers = number(groups)
    shares = np.full(len(right), 1 / len(right)) if weights is None else weights / weights.sum()
    sizes, share = np.bincount(numbers, shares), float(shares @ right)
    fewest, most = 1 / np.square(sizes).sum(), 1 / np.square(shares).sum()
    variance = np.square(np.bincount(numbers, shares * (right - share))).sum() * len(sizes) / max(len(sizes) - 1, 1)
    count = float(np.clip(share * (1 - share) / variance, fewest, most) if variance > 1e-12 else fewest)
    if len(sizes) < 10:  # too few to tell how much groups vary
        count = min(count, math.sqrt(fewest * most))
    value = min(max(share - optimism, 0.0), 1.0)
    middle = (value + Z**2 / (2 * count)) / (1 + Z**2 / count)
    reach = Z * math.sqrt(value * (1 - value) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    figures = (round(each, 4) for each in (value, max(middle - reach, 0.0), min(middle + reach, 1.0)))
    return Estimate(next(figures), next(figures), next(figures), len(right), len(sizes))


def optimism_of_choosing(
    losses: NDArray[np.float64],
    right: NDArray[np.bool_],
    groups: Indices,
    weights: NDArray[np.float64],
) -> float:
    """How much the winner's accuracy is flattered by its having won.

    `losses` and `right` are `(candidates, examples)`. The choice is made again on resampled groups, and scored on the
    groups that each resample left out: the bootstrap bias correction of Tsamardinos, Greasidou and Borboudakis.
    """
    numbers = number(groups)
    count = int(numbers.max()) + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)[:, numbers]
    winners = np.argmin(draws @ losses.T, axis=1)
    winner = np.argmin(losses.sum(axis=1))
    unseen = (draws == 0) * weights
    return max(float((unseen * (right[winner] * 1.0 - right[winners])).sum() / max(unseen.sum(), 1e-12)), 0.0)
