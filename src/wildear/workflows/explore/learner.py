"""A probe from a handful of labels, its scores over a whole store, and what to ask about next."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wildear.dsp.types import Floats
from wildear.encoding.search import SearchIndex
from wildear.encoding.search.contents import blocks_of
from wildear.recognition.groups import Indices
from wildear.recognition.head import softmax
from wildear.recognition.labels.explored import Judged
from wildear.recognition.labels.records import BACKGROUND
from wildear.recognition.probe import Probe, fit_probe

Mask = NDArray[np.bool_]

SAMPLE_ROWS = 2048
PRESUMED_ROWS = 200
OPEN_CHANCE = 0.05
MOST_RESCORED = 8192
BEST_RESCORED = 1024
DOUBT = 4.0  # deviations of the guesses' error
SESSION_SECONDS = 300  # windows of a recording that are this close are held out together


@dataclass(frozen=True)
class Example:
    vector: Floats
    judged: Judged
    recording: int
    start: float


Labelled = Sequence[tuple[Example, str]]


@dataclass(frozen=True, eq=False)
class Ranking:
    probe: Probe
    scores: Floats
    """`(rows, classes)`."""
    is_exact: bool
    """False if some rows that may be on either side of a threshold were only estimated."""
    agreed: tuple[int, int]
    """How many labels the probe got right when they were held out, and of how many."""

    def column(self, label: str) -> tuple[Floats, float]:
        """A class's scores and its threshold."""
        number = self.probe.classes.index(label)
        return self.scores[:, number], self.probe.thresholds[number]

    def detected_classes(self) -> Indices:
        """In each row, the best class that reaches its threshold, or -1."""
        is_call = np.array(self.probe.classes) != BACKGROUND
        scores = np.where(is_call & (self.scores >= self.probe.thresholds), self.scores, 0)
        return np.where(scores.any(axis=1), scores.argmax(axis=1), -1)

    def most_useful(self, label: str) -> Indices:
        """All rows, from those nearest the threshold outwards. While the model finds little, they are its best."""
        scores, threshold = self.column(label)
        return np.argsort(np.abs(_log_odds(scores) - _log_odds(threshold)), kind="stable")


class Learner:
    def __init__(self, index: SearchIndex) -> None:
        self._index = index
        self._sample = np.random.default_rng(0).permutation(len(index))[:SAMPLE_ROWS]

    def learn(self, examples: Sequence[Example], classes: Sequence[str], heard: Mask) -> Ranking:
        """`heard` marks the rows that share sound with an example.

        A few labels never show all that a class is not, so some windows picked at random are presumed to be
        background. They may hold calls, and so may a window that was rejected for only some classes. So a first fit
        takes only the half that is least like any call, and the others join if that fit finds nothing in them.
        """
        sure = [(each, label) for each in examples for label in each.judged.labels(classes)]
        presumed = self._by_suspicion(self._presumed(heard), sure)
        half = (len(presumed) + 1) // 2
        trusted = [(each, BACKGROUND) for each in presumed[:half]]
        doubtful = [*presumed[half:], *(each for each in examples if not each.judged.labels(classes))]
        probe = _fit([*sure, *trusted])
        if cleared := [(each, BACKGROUND) for each in doubtful if _open_chance(probe, each) < OPEN_CHANCE]:
            probe = _fit([*sure, *trusted, *cleared])
        own = probe.scored < len(sure)
        guesses = np.array(probe.classes)[probe.held_out[own].argmax(axis=1)] if own.any() else ()
        right = sum(guess == sure[row][1] for guess, row in zip(guesses, probe.scored[own], strict=True))
        return Ranking(probe, *self._score(probe), (int(right), int(own.sum())))

    def _presumed(self, heard: Mask) -> list[Example]:
        places = np.flatnonzero(~heard[self._sample])[:PRESUMED_ROWS]
        rows = self._index.rows[self._sample[places]]
        return [
            Example(self._vectors[place], Judged(), int(row["recording"]), float(row["start"]))
            for place, row in zip(places, rows, strict=True)
        ]

    def _by_suspicion(self, presumed: Sequence[Example], sure: Labelled) -> list[Example]:
        """In order of how much nearer they are to a confirmed call than to confirmed background."""
        points = self._index.metric.apply(np.stack([each.vector for each in (*presumed, *(each for each, _ in sure))]))
        likeness = points[: len(presumed)] @ points[len(presumed) :].T
        is_call = np.array([label != BACKGROUND for _, label in sure])
        suspicion = likeness[:, is_call].max(axis=1) - likeness[:, ~is_call].max(axis=1, initial=-1)
        return [presumed[place] for place in np.argsort(suspicion, kind="stable")]

    def _score(self, probe: Probe) -> tuple[Floats, bool]:
        """Reading every vector of a large store would take seconds. So scores are guessed from its compact components,
        and made exact where that matters: at the top, and near a threshold."""
        head, index = probe.head, self._index
        known = head.features(self._vectors) @ head.weights + head.bias
        if len(index) == len(self._sample):
            return softmax(known)[np.argsort(self._sample)], True
        weights = self._inverse @ known
        scores = softmax(index.components @ weights[:-1] + weights[-1])
        calls = [number for number, name in enumerate(probe.classes) if name != BACKGROUND]
        error = (_log_odds(scores[self._sample]) - _log_odds(softmax(known)))[:, calls].std(axis=0) + 1e-6
        margins = (_log_odds(scores[:, calls]) - _log_odds(np.array(probe.thresholds)[calls])) / error
        nearness, best = np.abs(margins).min(axis=1), np.argsort(-margins.max(axis=1))[:BEST_RESCORED]
        nearness[best] = 0
        chosen = np.argsort(nearness)[:MOST_RESCORED]
        for block in blocks_of(np.sort(chosen if len(index) <= MOST_RESCORED else chosen[nearness[chosen] < DOUBT])):
            scores[block] = head.probabilities(index.vectors(block))
        return scores, bool(np.count_nonzero(nearness < DOUBT) <= MOST_RESCORED)

    @cached_property
    def _vectors(self) -> Floats:
        return self._index.vectors(self._sample)

    @cached_property
    def _inverse(self) -> Floats:
        """Least squares from the sample's components, and a constant, onto anything."""
        given = np.pad(self._index.components[self._sample].astype(float), ((0, 0), (0, 1)), constant_values=1)
        return np.linalg.solve(given.T @ given + 1e-3 * np.eye(given.shape[1]), given.T).astype(np.float32)


def _fit(labelled: Labelled) -> Probe:
    groups: list[Hashable] = [(each.recording, each.start // SESSION_SECONDS) for each, _ in labelled]
    return fit_probe(np.stack([each.vector for each, _ in labelled]), [label for _, label in labelled], groups)


def _open_chance(probe: Probe, example: Example) -> float:
    """That it holds a class for which it was not rejected."""
    chances = dict(zip(probe.classes, probe.head.probabilities(example.vector).tolist(), strict=True))
    possible = sum(chance for name, chance in chances.items() if name not in example.judged.absent)
    return float(1 - chances.get(BACKGROUND, 0.0) / max(possible, 1e-12))


def _log_odds(chances: Floats | float) -> Floats:
    bounded = np.clip(chances, 1e-7, 1 - 1e-6, dtype=np.float32)
    return np.asarray(np.log(bounded / (1 - bounded)))
