"""Which examples are held out together, and which of them count."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wildear.recognition.groups import FOLDS, Indices, grouped_folds, measurable, number, spread_sample

Mask = NDArray[np.bool_]
FEWEST_VALID = 20
MOST_TO_CHOOSE_FROM = 2500


@dataclass(frozen=True)
class Validation:
    groups: Indices
    folds: Indices
    scored: Mask
    """False for examples that only help to train."""
    optional: Mask
    """Altered copies, which are trained on only if they help."""
    valid: Mask
    """The user's own validation examples, which are fold 0. None are marked unless they can stand alone."""

    @staticmethod
    def plan(
        labels: Iterable[Hashable], groups: Iterable[Hashable] | None = None, *, valid: ArrayLike | None = None
    ) -> "Validation":
        """Examples marked `valid` are held out together, if they are enough and share no group with the others."""
        classes = number(labels)
        numbers = np.arange(len(classes)) if groups is None else number(groups)
        marked = np.zeros(len(classes), bool) if valid is None else np.asarray(valid, bool)
        is_apart = not np.isin(numbers[marked], numbers[~marked]).any()
        shared = np.intersect1d(classes[marked], classes[~marked])
        if is_apart and marked.sum() >= FEWEST_VALID and len(shared) > max(classes.max() / 2, 1):
            folds = np.zeros(len(classes), np.intp)
            folds[~marked] = 1 + grouped_folds(classes[~marked], numbers[~marked], FOLDS - 1)
        else:
            folds, marked = grouped_folds(classes, numbers), np.zeros(len(classes), bool)
        return Validation(numbers, folds, np.ones(len(classes), bool), np.zeros(len(classes), bool), marked)

    def __getitem__(self, rows: Indices | Mask) -> "Validation":
        return Validation(self.groups[rows], self.folds[rows], self.scored[rows], self.optional[rows], self.valid[rows])

    def with_copies(
        self, originals: Sequence[int], *, scored: ArrayLike = False, optional: bool = False
    ) -> "Validation":
        """Altered copies of these examples follow the others, and are held out with them."""
        longer = self[np.array([*range(len(self.folds)), *originals], np.intp)]
        longer.scored[len(self.folds) :], longer.optional[len(self.folds) :] = scored, optional
        return longer

    def where_measurable(self, classes: Indices) -> "Validation":
        """A class that lies in one fold cannot be scored, and the scores of one class alone say nothing."""
        scored = self.scored & measurable(classes, self.folds)
        return replace(self, scored=scored & (len(np.unique(classes[scored])) > 1))

    def sample_to_choose_from(self, labels: Iterable[Hashable]) -> Indices:
        """For a large set. It spares fold 0, whose estimate then owes nothing to the choice."""
        rest = np.flatnonzero((self.folds != 0) | ~self.folds.any())
        return rest[spread_sample(number(labels)[rest], self.groups[rest], MOST_TO_CHOOSE_FROM)]
