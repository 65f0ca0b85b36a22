"""Batches without padding: sounds of one shape are stacked, and a network hears each stack alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from wildear.dsp.types import Floats
from wildear.learning.loop import Batch, SeededBatches
from wildear.learning.transfer import augment
from wildear.learning.transfer.examples import Examples
from wildear.learning.transfer.tuning import Tuning

SECONDS_TO_SCORE = 60  # at once


@dataclass(frozen=True)
class Hearing:
    """How a network takes sound."""

    rate: int
    front_end: Callable[[Floats], Floats]
    longest: int = 1 << 62
    """Samples. Longer sound is heard in pieces that count by their length, as `Encoder.vector` has it."""

    def inputs(self, sounds: Sequence[Floats], alter: Callable[[Floats], Floats] = np.asarray) -> dict[str, Any]:
        """`stacks` of pieces, and the `(sounds, pieces)` `shares` that pool their vectors."""
        by_shape = defaultdict(list)
        for owner, sound in enumerate(sounds):
            for start in range(0, len(sound), self.longest):
                heard = alter(self.front_end(piece := sound[start : start + self.longest]))
                by_shape[heard.shape].append((heard, owner, len(piece) / len(sound)))
        pieces = [each for stack in by_shape.values() for each in stack]
        shares = torch.zeros(len(sounds), len(pieces))
        for column, (_, owner, share) in enumerate(pieces):
            shares[owner, column] = share
        stacks = [torch.from_numpy(np.stack([heard for heard, *_ in stack])) for stack in by_shape.values()]
        return {"stacks": stacks, "shares": shares}

    def in_turn(self, examples: Examples) -> Iterator[dict[str, Any]]:
        """The inputs of all examples, in order and unchanged."""
        sounds, size = [], 0
        for position in range(len(examples)):
            sounds.append(examples.sound(position))
            size += len(sounds[-1])
            if size >= SECONDS_TO_SCORE * self.rate or position == len(examples) - 1:
                yield self.inputs(sounds)
                sounds, size = [], 0


@dataclass(frozen=True)
class Lessons:
    """Makes a training batch of the examples at some positions."""

    examples: Examples
    hearing: Hearing
    tuning: Tuning

    def __call__(self, positions: Sequence[int], random: Generator) -> Batch:
        examples, tuning = self.examples, self.tuning
        sounds, targets = list(map(examples.sound, positions)), examples.take(positions).targets()
        if tuning.gentle and not examples.multi_label:  # a crop of a window could lose the call that it is labelled for
            sounds = [augment.cropped(sound, self.hearing.longest, random) for sound in sounds]
        for row, other in enumerate(random.integers(len(examples), size=len(sounds) * tuning.mixup)):
            sounds[row], share = augment.mixed(sounds[row], examples.sound(other), random)
            targets[row] = share * targets[row] + (1 - share) * examples.take([other]).targets()[0]
        if tuning.spec_augment:
            return {
                "inputs": self.hearing.inputs(sounds, lambda each: augment.masked(each, random)),
                "targets": targets,
            }
        return {"inputs": self.hearing.inputs(sounds), "targets": targets}


@dataclass(frozen=True)
class Epochs(SeededBatches):
    """Every example comes once an epoch, in an order that depends only on the seed and the epoch."""

    make_batch: Callable[..., Batch]
    count: int
    size: int
    batches: int
    """In an epoch. The last is filled up with examples from the first."""

    def __getitem__(self, index: int) -> Batch:
        epoch, place = divmod(index, self.batches)
        order = np.random.default_rng([*self.seed, epoch, 1]).permutation(self.count)
        positions = order[np.arange(place * self.size, (place + 1) * self.size) % self.count]
        return self.make_batch(positions.tolist(), np.random.default_rng([*self.seed, index]))
