"""Training the temporal network to say, for each step and class, whether a call is on and how near its middle is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wildear.annotations.event import Event
from wildear.dsp.types import Floats
from wildear.recognition.detection.network import Network, sigmoid

LANES, CROP = 16, 64
PEAK_RATE, DECAY, WARM_UP = 6e-3, 0.1, 20
DROPOUT = 0.2


@dataclass(frozen=True)
class Lesson:
    """One excerpt, a row a step."""

    features: NDArray[np.float16]
    calls: Sequence[Event]
    """With times in steps."""
    unknown: Sequence[tuple[float, float]]


class Course:
    """Lessons end to end, with silence between them, from which batches are drawn."""

    def __init__(self, lessons: Sequence[Lesson], classes: Sequence[str], depth: int) -> None:
        self.depth, self.reach = depth, 2**depth - 1
        gap = 2 * self.reach
        self._starts = np.cumsum([CROP + gap, *(len(each.features) + gap for each in lessons)])
        total = self._starts[-1] + CROP
        self.features = np.zeros((total, lessons[0].features.shape[1]), np.float16)
        self.targets = np.zeros((total, 2, len(classes)), np.float16)
        self.owners = np.full(total, -1, np.int32)
        """The lesson of each step, or -1 where nothing is known."""
        self.is_decided = np.ones((total, len(classes)), bool)
        self._middles: list[list[tuple[int, int]]] = [[] for _ in classes]
        numbers = {name: number for number, name in enumerate(classes)}
        for index, (lesson, origin) in enumerate(zip(lessons, self._starts, strict=False)):
            span = slice(origin, origin + len(lesson.features))
            self.features[span], self.owners[span] = lesson.features, index
            for start, end in lesson.unknown:
                self.owners[span][math.floor(start) : math.ceil(end)] = -1
            for call in lesson.calls:
                others = [numbers[name] for name in call.unsure if name in numbers]
                self.is_decided[span][math.floor(call.start) : math.ceil(call.end), others] = False
                _mark(self.targets[span, :, numbers[call.label]], call)
                self._middles[numbers[call.label]].append((index, origin + int((call.start + call.end) / 2)))
        self.is_decided |= self.targets[:, 0] > 0

    def train(self, chosen: NDArray[np.bool_], steps: int, seed: int) -> Network:
        """On the lessons that are `chosen`. Half of each batch is about calls, so that rare ones are learned too."""
        random = np.random.default_rng(seed)
        known = np.append(chosen, False)[self.owners]
        places = random.choice(np.flatnonzero(known), (steps, LANES))
        by_class = [[place for index, place in each if chosen[index]] for each in self._middles]
        if calls := [place for each in by_class for place in each]:
            odds = np.concatenate([np.full(len(each), max(len(each), 1) ** -0.5) for each in by_class])
            places[:, ::2] = random.choice(calls, (steps, LANES // 2), p=odds / odds.sum())
        places -= random.integers(CROP, size=places.shape)

        width, outputs = self.features.shape[1], self.targets[0].size
        network = Network.begin(width, outputs, self.depth, random)
        optimiser = _Adam(network)
        for step, firsts in enumerate(places):
            around = firsts + np.arange(-self.reach, CROP + self.reach)[:, None]
            inside = around[self.reach : -self.reach].ravel()
            kept = (random.random((LANES, width), np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
            rows = (self.features[around] * kept).reshape(-1, width)
            trace: list[Floats] = []
            slope = sigmoid(network.logits(rows, LANES, trace)) - self.targets[inside].reshape(-1, outputs)
            slope *= np.tile(known[inside, None] & self.is_decided[inside], 2) / np.float32(len(inside))
            rate = PEAK_RATE * min((step + 1) / WARM_UP, 1 - step / steps)
            optimiser.step(network.gradients(rows, LANES, trace, slope), rate)
        return network


def _mark(targets: NDArray[np.float16], call: Event) -> None:
    """The share of each step that the call covers, and an arch over it that falls to nothing at its ends."""
    spare = max(1 - call.duration, 0) / 2
    start, end = call.start - spare, call.end + spare
    first, last = max(math.floor(start), 0), min(math.ceil(end), len(targets))
    if first < last:
        edges = np.clip(np.arange(first, last + 1), start, end)
        arch = -np.diff(np.cos(np.pi * (edges - start) / (end - start)))
        targets[first:last, 0] = np.minimum(targets[first:last, 0] + np.diff(edges), 1)
        targets[first:last, 1] = np.maximum(targets[first:last, 1], (arch / max(arch.max(), 1e-9)) ** 2)


class _Adam:
    def __init__(self, network: Network) -> None:
        self._weights = network.weights
        self._means = {name: np.zeros_like(values) for name, values in network.weights.items()}
        self._squares = {name: np.zeros_like(values) for name, values in network.weights.items()}
        self._count = 0

    def step(self, gradients: dict[str, Floats], rate: float) -> None:
        self._count += 1
        size = rate * math.sqrt(1 - 0.99**self._count) / (1 - 0.9**self._count)
        for name, values in self._weights.items():
            mean, square = self._means[name], self._squares[name]
            mean += 0.1 * (gradients[name] - mean)
            square += 0.01 * (gradients[name] ** 2 - square)
            values *= 1 if name.endswith("bias") else 1 - rate * DECAY
            values -= size * mean / (np.sqrt(square) + 1e-8)
