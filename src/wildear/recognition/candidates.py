"""The views and penalties that validation chooses from, each with its held-out scores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from wildear.dsp.types import Floats
from wildear.recognition.groups import Indices
from wildear.recognition.head import Head
from wildear.recognition.ridge import DualRidge, PrimalRidge, Targets, averaged
from wildear.recognition.validation import Validation

MOST_EXACT = 4000  # examples; time grows with their cube
MOST_HELD_OUT = 10_000
PENALTIES = (0.15, 0.03, 0.6, 2.5)  # the first is taken when nothing can be validated


@dataclass(frozen=True, eq=False)
class Candidate:
    views: tuple[int, ...]
    penalty: float
    with_copies: bool
    extra_cost: float
    """How many times over it takes longer to use than the first view alone."""
    parts: list[Floats]

    @property
    def scores(self) -> Floats:
        return sum(self.parts[1:], self.parts[0]) / np.float32(len(self.parts))


@dataclass(frozen=True, eq=False)
class Fit:
    candidates: list[Candidate]
    scored: Indices
    """The examples that their scores belong to."""
    finish: Callable[[Candidate], Head]
    """Fits the chosen one to all examples."""


def fit_exact(vectors: Floats, targets: Targets, plan: Validation, costs: Sequence[float] | None) -> Fit:
    """Each fold is held out in turn. Optional copies are tried, and taken if nothing can be validated."""
    choices = {True: np.arange(len(vectors))} if plan.optional.any() else {}
    choices[False] = np.flatnonzero(~plan.optional)

    def solver(view: int, rows: Indices) -> DualRidge:
        return DualRidge(vectors[rows, view, None], targets[rows])

    def scores(view: int, rows: Indices) -> list[Floats]:
        if not plan.scored.any():
            return [np.zeros((0, targets.count), np.float32)] * len(PENALTIES)
        ridge = solver(view, rows)
        return [ridge.held_out(plan.folds[rows], penalty)[plan.scored[rows]] for penalty in PENALTIES]

    def finish(best: Candidate) -> Head:
        return averaged([solver(view, choices[best.with_copies]).head(best.penalty) for view in best.views])

    candidates = [
        each
        for with_copies, rows in choices.items()
        for each in _candidates([scores(view, rows) for view in range(vectors.shape[1])], costs, with_copies)
    ]
    return Fit(candidates, np.flatnonzero(plan.scored), finish)


def fit_large(vectors: Floats, targets: Targets, plan: Validation, costs: Sequence[float] | None) -> Fit:
    """Fold 0 alone is held out, which at this size is plenty."""
    is_held = (plan.folds == 0) & np.isin(targets.classes, targets.classes[plan.folds != 0]) & plan.scored.any()
    scored = np.flatnonzero(is_held & plan.scored)
    if len(scored) > MOST_HELD_OUT:
        scored = np.sort(np.random.default_rng(0).choice(scored, MOST_HELD_OUT, replace=False))
    solvers = [PrimalRidge(vectors[:, view, None], targets) for view in range(vectors.shape[1])]
    for solver in solvers:
        solver.add(np.flatnonzero(~is_held))

    def finish(best: Candidate) -> Head:
        for view in best.views:
            solvers[view].add(np.flatnonzero(is_held))
        return averaged([solvers[view].head(best.penalty) for view in best.views])

    scores = [solver.scores(scored, PENALTIES) for solver in solvers]
    return Fit(list(_candidates(scores, costs, bool(plan.optional.any()))), scored, finish)


def _candidates(scores: list[list[Floats]], costs: Sequence[float] | None, with_copies: bool) -> Iterator[Candidate]:
    """From the scores of each view at each penalty. Without `costs`, every view is used."""
    every = range(len(scores))
    for views in [each for size in every for each in combinations(every, size + 1)] if costs else [tuple(every)]:
        # Any other choice than the first view alone costs at least a second head, for stores.
        extra = max(sum(costs[view] for view in views) / costs[0] - 1, float(views != (0,))) if costs else 0.0
        for index, penalty in enumerate(PENALTIES):
            yield Candidate(views, penalty, with_copies, extra, [scores[view][index] for view in views])
