"""The views and penalties that validation chooses from, each with its held-out scores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from wildear.dsp.types import Floats
from wildear.recognition import ridge
from wildear.recognition.groups import Indices, spread_sample
from wildear.recognition.head import Head, similarity
from wildear.recognition.validation import Validation

MOST_EXACT = 4000  # examples; time grows with their cube
MOST_HELD_OUT = 20_000
PENALTIES = (0.03, 0.003, 0.3)  # the first is taken when nothing can be validated


@dataclass(frozen=True, eq=False)
class Candidate:
    views: tuple[int, ...]
    penalty: float
    extra_cost: float
    """How many times over it takes longer to use than the first view alone."""
    scores: Floats


@dataclass(frozen=True, eq=False)
class Fit:
    candidates: list[Candidate]
    scored: Indices
    """The examples that their scores belong to."""
    finish: Callable[[Candidate], Head]
    """Fits the chosen one to all examples."""


def fit_exact(vectors: Floats, targets: ridge.Targets, plan: Validation, costs: Sequence[float] | None) -> Fit:
    scored = np.flatnonzero(plan.scored)

    def candidates() -> Iterator[Candidate]:
        cosines = [ridge.cosines(vectors[:, view, None]) for view in range(vectors.shape[1])]
        for views, extra_cost in _view_sets(vectors.shape[1], costs):
            kernel = similarity(sum((cosines[view] for view in views[1:]), cosines[views[0]]) / len(views))
            for penalty in PENALTIES:
                scores = ridge.held_out_scores(kernel, targets, plan.folds, penalty)
                yield Candidate(views, penalty, extra_cost, scores[scored])

    tried = list(candidates()) if len(scored) else [next(candidates())]
    return Fit(tried, scored, lambda best: ridge.fit_exactly(vectors[:, best.views], targets, best.penalty))


def fit_large(vectors: Floats, targets: ridge.Targets, plan: Validation) -> Fit:
    """With every view, and with fold 0 alone held out, which at this size is plenty."""
    is_held = (plan.folds == 0) & np.isin(targets.classes, targets.classes[plan.folds != 0]) & plan.scored.any()
    rest, scored = np.flatnonzero(~is_held), np.flatnonzero(is_held & plan.scored)
    if len(scored) > MOST_HELD_OUT:
        scored = np.sort(np.random.default_rng(0).choice(scored, MOST_HELD_OUT, replace=False))
    landmarks = rest[spread_sample(targets.classes[rest], plan.groups[rest], MOST_EXACT)]
    solver = ridge.LandmarkRidge(vectors[landmarks], targets)
    solver.add(vectors, rest)
    scores = solver.scores(vectors, scored, PENALTIES) if len(scored) else [np.zeros((0, targets.count), np.float32)]

    def finish(best: Candidate) -> Head:
        solver.add(vectors, np.flatnonzero(is_held))
        return solver.head(best.penalty)

    views = tuple(range(vectors.shape[1]))
    return Fit([Candidate(views, one, 0, each) for one, each in zip(PENALTIES, scores, strict=False)], scored, finish)


def _view_sets(count: int, costs: Sequence[float] | None) -> Iterator[tuple[tuple[int, ...], float]]:
    """The first view with any of the others, and each other alone. They do not depend on any result."""
    if costs is None:
        yield tuple(range(count)), 0.0
        return
    joined = [(0, *others) for size in range(count) for others in combinations(range(1, count), size)]
    for views in [*joined, *((view,) for view in range(1, count))]:
        # Any other choice than the first view alone also costs the use of a store as it is.
        yield views, max(sum(costs[view] for view in views) / costs[0] - 1, float(views != (0,)))
