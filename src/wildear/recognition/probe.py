"""Fitting a probe to vectors: choosing by grouped validation, calibrating, and estimating how good it is."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wildear.dsp.types import Floats
from wildear.encoding.settings import EncoderRecord
from wildear.encoding.views import PLAIN, View
from wildear.errors import WildearError
from wildear.recognition.calibration import EVEN, Calibration, class_thresholds, log_losses
from wildear.recognition.candidates import MOST_EXACT, Candidate, fit_exact, fit_large
from wildear.recognition.classifier import Classifier
from wildear.recognition.estimate import Estimate, estimate_share, optimism_of_choosing
from wildear.recognition.groups import Indices
from wildear.recognition.head import Head
from wildear.recognition.ridge import Targets
from wildear.recognition.validation import Validation

GAIN_A_VIEW = 0.012  # in mean log loss, for each time over that a choice takes longer than the first view alone


@dataclass(frozen=True, eq=False)
class Probe:
    head: Head
    classes: tuple[str, ...]
    thresholds: tuple[float, ...]
    views: tuple[int, ...]
    """Which of the given views the head takes."""
    penalty: float
    with_copies: bool
    accuracy: Estimate | None
    """None if fewer than two classes lie in more than one group. The scores are then not calibrated either."""
    balanced_accuracy: Estimate | None
    """The mean of the classes' recalls."""
    scored: Indices
    held_out: Floats
    """The probabilities of the examples in `scored`, each from a fit without its fold."""

    def classifier(
        self, encoder: EncoderRecord, *, window: float, views: Sequence[View] = (PLAIN,), **card: Any
    ) -> Classifier:
        """`views` are those of the vectors that were given. `card` may hold `name`, `terms` and more `training`."""
        estimates = {"accuracy": self.accuracy, "balanced_accuracy": self.balanced_accuracy}
        training = {name: each and asdict(each) for name, each in estimates.items()}
        chosen = {"penalty": self.penalty, "augmented": self.with_copies}
        return Classifier(
            encoder=EncoderRecord(encoder.encoder, encoder.fingerprint, encoder.pooling, encoder.precision),
            views=tuple(views[index] for index in self.views),
            window=window,
            classes=self.classes,
            thresholds=self.thresholds,
            head=self.head,
            **card | {"training": chosen | training | card.get("training", {})},
        )


def fit_probe(
    vectors: ArrayLike,
    labels: Sequence[str],
    groups: Iterable[Hashable] | None = None,
    *,
    validation: Validation | None = None,
    view_costs: Sequence[float] | None = None,
) -> Probe:
    """Fit to `(examples, width)` or `(examples, views, width)`. One example of a class is enough.

    Examples of one group, such as a recording, are held out together; `validation` replaces that plan. All views are
    used, unless `view_costs` says how long each takes to embed: then each must earn its place.
    """
    given = np.asarray(vectors)
    given = given[:, None] if given.ndim == 2 else given
    if given.ndim != 3 or len(given) != len(labels):
        raise WildearError(f"Vectors of shape {np.shape(vectors)} do not fit {len(labels)} labels: give a row each.")
    names, classes = np.unique(np.asarray(labels, str), return_inverse=True)
    if len(names) < 2:
        raise WildearError(f"All {len(labels)} example(s) are of one class: add some of another, or of background.")
    if not np.isfinite([given.min(), given.max()]).all():
        raise WildearError("Some vectors hold NaN or infinity: leave those examples out.")
    plan = validation or Validation.plan(labels, groups)
    targets, plan = Targets(classes, len(names)), plan.where_measurable(classes)
    usual = Calibration(np.log(targets.shares * np.float32(len(names))))
    fit = (fit_exact if len(given) <= MOST_EXACT else fit_large)(given, targets, plan, view_costs)

    truth, plan = classes[fit.scored], plan[fit.scored]
    if not len(truth):
        best, calibration, estimates, held_out = fit.candidates[0], usual, [None, None], fit.candidates[0].scores
        thresholds = (EVEN,) * len(names)
    else:
        best, calibration, estimates = _choose(fit.candidates, truth, plan, usual)
        held_out = calibration.probabilities(best.scores)
        thresholds = class_thresholds(held_out, truth)
    head = fit.finish(best)
    sharpness = np.float32(calibration.sharpness)
    head = replace(head, weights=head.weights * sharpness, bias=head.bias * sharpness + calibration.bias)
    accuracy, balanced = estimates
    return Probe(
        head,
        tuple(names.tolist()),
        thresholds,
        best.views,
        best.penalty,
        best.with_copies,
        accuracy,
        balanced,
        fit.scored,
        held_out,
    )


def choose_views(vectors: Floats, labels: Sequence[str], plan: Validation, costs: Sequence[float]) -> tuple[int, ...]:
    return fit_probe(vectors, labels, validation=plan, view_costs=costs).views if len(set(labels)) > 1 else (0,)


def _choose(
    candidates: Sequence[Candidate], truth: Indices, plan: Validation, usual: Calibration
) -> tuple[Candidate, Calibration, list[Any]]:
    """By log loss, which is far steadier than accuracy. The user's own validation examples give the estimates."""
    losses, right = np.zeros((len(candidates), len(truth))), np.zeros((len(candidates), len(truth)), bool)
    for index, each in enumerate(candidates):
        scores = each.scores
        chances = usual.fitted(scores, truth).probabilities(scores)
        # With few examples a gain may be luck, so more is asked.
        handicap = each.extra_cost * (GAIN_A_VIEW + 1 / len(truth))
        losses[index], right[index] = log_losses(chances, truth) + handicap, chances.argmax(axis=1) == truth
    winner = int(np.argmin(losses.sum(axis=1)))
    counted = plan.valid if plan.valid.any() else np.ones(len(truth), bool)
    estimates = []
    even = counted.astype(np.float64)
    for weights in (even, even / np.maximum(np.bincount(truth, even), 1)[truth]):
        optimism = optimism_of_choosing(losses, right, plan.groups, weights)
        estimates.append(
            estimate_share(right[winner, counted], plan.groups[counted], weights=weights[counted], optimism=optimism)
        )
    return candidates[winner], usual.fitted(candidates[winner].scores, truth), estimates
