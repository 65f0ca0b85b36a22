"""Thresholds and an estimate of F1, from what models found in excerpts that they had not been trained on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildear.annotations.event import Event
from wildear.recognition.detection.excerpts import Excerpt
from wildear.recognition.detection.matching import Tally, f1_interval, scorable, tally_events

GRID = np.arange(10, 96) / 100
BLUR = 0.06  # of the F1 curve, so that the middle of a plateau wins and not a lucky step
TRUSTED_CALLS = 50  # with so many, a class's own curve counts as much as that of all classes


@dataclass(frozen=True)
class Trial:
    """One excerpt, with all that was found in it at any score."""

    excerpt: Excerpt
    fold: int
    found: Sequence[Event]
    calls: Sequence[Event]
    unknown: Sequence[tuple[float, float]]

    @cached_property
    def counts(self) -> Mapping[str, NDArray[np.float64]]:
        """By class: the matched events, and the found and annotated ones, at each threshold of the grid."""
        counts: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros((2, len(GRID))))
        for event, is_right in scorable(self._above(defaultdict(lambda: GRID[0])), self.calls, self.unknown):
            counts[event.label] += np.outer([is_right, 1], (event.score or 0) >= GRID)
        for call in self.calls:
            counts[call.label][1] += 1
        return counts

    def tallies(self, thresholds: Mapping[str, float]) -> dict[str, Tally]:
        weight = self.excerpt.weight
        counted = tally_events(self._above(thresholds), self.calls, self.unknown)
        return {
            name: Tally(weight * of.matched, weight * of.found, weight * of.annotated) for name, of in counted.items()
        }

    def _above(self, thresholds: Mapping[str, float]) -> list[Event]:
        return [event for event in self.found if (event.score or 0) >= thresholds[event.label]]


def measurable_classes(trials: Sequence[Trial]) -> set[str]:
    """Those with calls in two folds. No held-out model has heard the others."""
    folds = defaultdict(set)
    for trial in trials:
        for call in trial.calls:
            folds[call.label].add(trial.fold)
    return {name for name, each in folds.items() if len(each) > 1}


def best_thresholds(trials: Sequence[Trial], classes: Sequence[str], measurable: set[str]) -> dict[str, float]:
    """A class with few calls stays near the threshold that is best for all together."""
    counts, calls = _counts(trials, measurable)
    shared = _curve(sum(counts.values(), np.zeros((2, len(GRID)))))
    thresholds = {}
    for name in classes:
        trust = calls[name] / (calls[name] + TRUSTED_CALLS)
        curve = trust * _curve(counts[name]) + (1 - trust) * shared
        thresholds[name] = float(GRID[np.argmax(curve - 0.02 * (GRID - 0.5) ** 2)])
    return thresholds


def best_f1(trials: Sequence[Trial], measurable: set[str]) -> float:
    """For choosing among ways to decode."""
    return float(_curve(sum(_counts(trials, measurable)[0].values(), np.zeros((2, len(GRID))))).max())


def estimate(ways: Sequence[Sequence[Trial]], classes: Sequence[str]) -> dict[str, Any]:
    """Each fold is scored with the way of decoding and the thresholds that the other folds would choose."""
    measurable = measurable_classes(ways[0])
    by_group: dict[int, Tally] = defaultdict(Tally)
    by_class: dict[str, Tally] = defaultdict(Tally)
    alarms = hours = 0.0
    for fold in sorted({trial.fold for trial in ways[0]}):
        trials = max(ways, key=lambda way: best_f1([each for each in way if each.fold != fold], measurable))
        thresholds = best_thresholds([each for each in trials if each.fold != fold], classes, measurable)
        for trial in (each for each in trials if each.fold == fold):
            tallies = trial.tallies(thresholds)
            if trial.excerpt.is_field:
                alarms += sum(each.found for each in tallies.values())
                hours += trial.excerpt.weight * trial.excerpt.seconds / 3600
                continue
            for name in sorted(measurable.intersection(tallies)):
                by_group[trial.excerpt.group] += tallies[name]
                by_class[name] += tallies[name]
    total = sum(by_group.values(), Tally())
    low, high = f1_interval(list(by_group.values()))
    figures = {"value": total.f1, "low": low, "high": high, "precision": total.precision, "recall": total.recall}
    return {
        **{name: round(value, 4) if measurable else None for name, value in figures.items()},
        "groups": len(by_group),
        "by_class": {name: round(by_class[name].f1, 4) if name in measurable else None for name in classes},
        "false_alarms_an_hour": round(alarms / hours, 1) if hours else None,
        "background_hours": round(hours, 3),
    }


def _counts(trials: Sequence[Trial], measurable: set[str]) -> tuple[dict[str, NDArray[np.float64]], dict[str, int]]:
    counts: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros((2, len(GRID))))
    calls: dict[str, int] = defaultdict(int)
    for trial in trials:
        for name in sorted(measurable.intersection(trial.counts)):
            counts[name] += trial.excerpt.weight * trial.counts[name]
        for call in trial.calls:
            calls[call.label] += call.label in measurable
    return counts, calls


def _curve(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    blur = np.exp(-(((GRID[:, None] - GRID) / BLUR) ** 2) / 2)
    return np.asarray(blur @ (2 * counts[0] / np.maximum(counts[1], 1e-9)) / blur.sum(axis=1))
