"""The choices of a supervised run. Nothing here imports PyTorch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from wildear.errors import WildearError

PAPER_EPOCHS = 50
PAPER_RATES = (1e-5, 5e-5, 1e-4)

Rates = str | float | Sequence[float]


@dataclass(frozen=True)
class Tuning:
    """The defaults are the protocol of the AVES paper."""

    epochs: int = PAPER_EPOCHS
    learning_rates: tuple[float, ...] = PAPER_RATES
    batch: int = 32
    mixup: bool = False
    spec_augment: bool = False
    gentle: bool = False
    """For few labels: the rate warms up and decays, gradients are clipped, and clips are cropped at random."""
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.epochs, int) or self.epochs < 1:
            raise WildearError(f"There cannot be {self.epochs} epochs: give a whole number of 1 or more.")


def read_rates(given: Rates | None) -> tuple[float, ...]:
    if given is None:
        return PAPER_RATES
    parts = given.split(",") if isinstance(given, str) else given if isinstance(given, Sequence) else [given]
    try:
        rates = tuple(dict.fromkeys(map(float, parts)))
    except (TypeError, ValueError):
        rates = (math.nan,)
    if not rates or not all(0 < rate < 1 for rate in rates):
        raise WildearError(f"The learning rates {given!r} are not possible: list some below 1, as in 1e-5,5e-5,1e-4.")
    return rates
