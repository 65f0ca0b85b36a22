"""Calibrating and measuring a fine-tuned model, on the exported form that will be used."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from wildear.annotations.event import Event
from wildear.cores import in_order, single_threaded_blas
from wildear.dsp.types import Floats
from wildear.encoding.encoder import Encoder
from wildear.learning.transfer.examples import Examples
from wildear.recognition.calibration import USUAL, Calibration, class_thresholds
from wildear.recognition.detection.held_out import GRID, Trial, best_thresholds, estimate, measurable_classes
from wildear.recognition.estimate import estimate_share
from wildear.recognition.groups import members, number, spread_sample
from wildear.recognition.head import Head
from wildear.recognition.probe import fit_probe
from wildear.workflows.train.fine_tune.material import Material

MOST_FOR_PROBE = 2500
MOST_DRIFT = 0.02  # of probability, that eight-bit products may move on average

Measured = tuple[Head, tuple[float, ...], dict[str, Any]]
"""The calibrated head, its thresholds, and its figures."""


def vectors_of(examples: Examples, encoder: Encoder, threads: int) -> Floats:
    with single_threaded_blas():
        vectors = in_order(lambda row: encoder.vector(examples.sound(row)), range(len(examples)), threads)
        return np.fromiter(vectors, np.dtype((np.float32, encoder.width)), len(examples))


def agrees(head: Head, vectors: Floats, trained: Floats) -> bool:
    """Whether an exported encoder's vectors score as the trained network's do."""
    return bool(np.abs(head.probabilities(vectors) - head.probabilities(trained)).max(axis=1).mean() <= MOST_DRIFT)


def measure_classifier(head: Head, vectors: Floats, material: Material, optimism: float) -> Measured:
    truth, unit = material.valid.targets().argmax(axis=1), np.float32(USUAL[0])
    logits = vectors @ head.weights + head.bias
    factor = (
        np.float32(Calibration(np.zeros_like(head.bias)).fitted(np.asarray(logits / unit, np.float32), truth).sharpness)
        / unit
    )
    head = replace(head, weights=head.weights * factor, bias=head.bias * factor)
    right = logits.argmax(axis=1) == truth
    figures = {
        name: asdict(estimate_share(right, material.groups, weights=weights, optimism=optimism))
        for name, weights in (("accuracy", None), ("balanced_accuracy", 1 / np.bincount(truth)[truth]))
    }
    return head, class_thresholds(head.probabilities(vectors), truth), figures


def probe_accuracy(material: Material, frozen: Encoder, threads: int) -> float:
    """What the same split gives without fine-tuning, which on few labels is often more."""
    kinds = np.array([row.labels[0] for row in material.train.rows])
    rows = spread_sample(kinds, np.zeros_like(kinds), max(MOST_FOR_PROBE, len(material.classes)))
    probe = fit_probe(
        vectors_of(material.train.take(rows), frozen, threads), [material.classes[each] for each in kinds[rows]]
    )
    found = probe.head.probabilities(vectors_of(material.valid, frozen, threads)).argmax(axis=1)
    truth = [material.classes[row.labels[0]] for row in material.valid.rows]
    return round(float(np.mean(np.array(probe.classes)[found] == truth)), 4)


def measure_detector(head: Head, vectors: Floats, material: Material) -> Measured:
    """Each half of the windows is scored with the thresholds that the other would choose."""
    from sklearn.linear_model import LogisticRegression

    targets, classes, halves = material.valid.targets(), material.classes, material.halves
    if targets.min() < targets.max():
        platt = LogisticRegression().fit((vectors @ head.weights + head.bias).reshape(-1, 1), targets.ravel())
        if (slope := np.float32(platt.coef_.item())) > 0:
            head = replace(head, weights=head.weights * slope, bias=head.bias * slope + np.float32(platt.intercept_[0]))
    scores = head.probabilities(vectors)

    def windows(values: Floats) -> list[Event]:
        places = np.argwhere(values >= GRID[0]).tolist()
        return [Event(row, row + 1, classes[column], score=float(values[row, column])) for row, column in places]

    trials = [
        Trial(material.excerpts[rows[0]], halves[rows[0]], windows(scores[rows]), windows(targets[rows]), ())
        for rows in members(number(material.excerpts))
    ]
    thresholds = best_thresholds(trials, classes, measurable_classes(trials))
    return head, tuple(thresholds.values()), {"window_f1": estimate([trials], classes)}
