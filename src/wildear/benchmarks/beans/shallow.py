"""Learners on fixed vectors: the classical baselines on MFCCs, and the linear probe on an encoder."""

import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from wildear.benchmarks.beans.data import SPLITS, DataSet
from wildear.benchmarks.beans.results import Scores
from wildear.cores import in_order
from wildear.dsp.types import Floats
from wildear.encoding.encoder import Encoder
from wildear.learning.transfer.metrics import Matrix, figure

PROBE = "probe"
TREES = (10, 50, 100, 200)
GRIDS: dict[str, tuple[str, tuple[Any, ...]]] = {
    "logistic": ("C", (0.1, 1, 10)),
    "svm": ("C", (0.1, 1, 10)),
    "tree": ("depth", (None, 5, 10, 20, 30)),
    "boosting": ("trees", TREES),
    "xgboost": ("trees", TREES),
    PROBE: ("C", (0.01, 0.1, 1)),  # an encoder's vectors are far wider than MFCCs
}
CLASSICAL = tuple(name for name in GRIDS if name != PROBE)


def standard_vectors(data: DataSet, encoder: Encoder, threads: int) -> dict[str, Floats]:
    """Of each split, standardised by the training split."""
    from sklearn.preprocessing import StandardScaler

    row = np.dtype((np.float32, encoder.width))
    vectors = {
        split: np.fromiter(data.heard(split, encoder.rate, encoder.vector, threads), row, len(data.splits[split]))
        for split in SPLITS
    }
    scaler = StandardScaler(copy=False).fit(vectors["train"])
    return {split: scaler.transform(each) for split, each in vectors.items()}


def score_shallow(learner: str, data: DataSet, vectors: Mapping[str, Floats], *, hard: bool, threads: int) -> Scores:
    """Detection fits a model a class. With `hard`, it is scored on their 0 or 1, with ties in the data's order."""
    from sklearn.exceptions import ConvergenceWarning

    targets, others = data.targets("train"), np.concatenate([vectors["valid"], vectors["test"]])
    fitted = partial(_outputs, learner, vectors["train"], others=others)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if data.multi_label:
            scores = np.stack(list(in_order(partial(fitted, hard=hard, threads=1), targets.T, threads)), axis=-1)
        else:
            scores = fitted(targets.argmax(axis=1), hard=True, threads=threads)[..., None] == range(len(data.classes))
    measure = partial(figure, multi_label=data.multi_label, group_ties=not hard)
    valid, test = np.split(scores, [len(vectors["valid"])], axis=1)
    figures = [measure(each, data.targets("valid")) for each in valid]
    best, (name, values) = int(np.argmax(figures)), GRIDS[learner]
    return Scores(measure(test[best], data.targets("test")), figures[best], f"{name}={values[best]}")


def _outputs(learner: str, vectors: Floats, labels: Matrix, *, others: Floats, hard: bool, threads: int) -> Matrix:
    """`(settings, others)`: the predicted label, or else a score for the second of two."""
    names, numbers = np.unique(labels, return_inverse=True)
    if len(names) == 1:
        return np.full((len(GRIDS[learner][1]), len(others)), names[0])
    outputs = np.stack(list(_each_setting(learner, vectors, numbers, others, hard, threads)))
    return np.asarray(names[outputs] if hard else outputs)


def _each_setting(
    learner: str, vectors: Floats, labels: Matrix, others: Floats, hard: bool, threads: int
) -> Iterator[Matrix]:
    from sklearn.ensemble import GradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    values = GRIDS[learner][1]
    # The first trees of a large ensemble are the smaller ensembles.
    if learner == "boosting":
        model = GradientBoostingClassifier(n_estimators=max(values), random_state=0).fit(vectors, labels)
        stages = model.staged_predict(others) if hard else model.staged_decision_function(others)
        yield from (stage.flatten() for trees, stage in enumerate(stages, 1) if trees in values)
    elif learner == "xgboost":
        from xgboost import XGBClassifier

        model = XGBClassifier(n_estimators=max(values), random_state=0, n_jobs=threads).fit(vectors, labels)
        yield from (model.predict(others, output_margin=not hard, iteration_range=(0, trees)) for trees in values)
    elif learner == "tree":
        for depth in values:
            model = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(vectors, labels)
            yield model.predict(others) if hard else model.predict_proba(others)[:, 1]
    else:
        for value in values:
            model = (SVC(C=value) if learner == "svm" else LogisticRegression(C=value, max_iter=1000)).fit(
                vectors, labels
            )
            yield model.predict(others) if hard else model.decision_function(others)
