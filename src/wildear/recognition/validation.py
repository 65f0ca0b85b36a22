"""Which examples are held out together, and which of them count."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wildear.recognition.groups import FOLDS, Indices, grouped_folds, measurable, number

Mask = NDArray[np.bool_]
FEWEST_VALID = 20


@dataclass(frozen=True)
class Validation:
    groups: Indices
    folds: Indices
    scored: Mask
    """Real examples, of classes that are in more than one fold."""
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
        scored = measurable(classes, folds)
        return Validation(numbers, folds, scored & (len(set(classes[scored])) > 1), marked)

    def __getitem__(self, rows: Indices | Mask) -> "Validation":
        return Validation(self.groups[rows], self.folds[rows], self.scored[rows], self.valid[rows])

    def with_copies(self, originals: Indices) -> "Validation":
        """Altered copies of these examples follow the others. They are held out with them, and never scored."""
        longer = self[np.concatenate([np.arange(len(self.folds)), originals])]
        longer.scored[len(self.folds) :] = False
        return longer
