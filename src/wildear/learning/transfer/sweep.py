"""The one sweep: train at each learning rate, and keep the epoch that scores best on validation."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from wildear.encoding.front_ends import FRAME_RATE
from wildear.errors import WildearError, warn
from wildear.learning.hardware import processes, uses_gpu
from wildear.learning.loop import Budget, fit
from wildear.learning.settings import Optimiser
from wildear.learning.transfer.batches import Epochs, Lessons
from wildear.learning.transfer.objective import Supervised
from wildear.learning.transfer.tagger import MeanOfLast, Tagger
from wildear.learning.transfer.tuning import Tuning

VALUES_AT_ONCE = 30_000_000  # frames times width times depth, which takes about 2 GB to train on
GPU_FACTOR = 5
NO_CLIPPING = 1e30


@dataclass(frozen=True)
class Sweep:
    history: list[dict[str, Any]]
    """A row a validation, with `learning_rate`, `epoch` and the objective's figures. Epoch 0 is the start."""

    @property
    def best(self) -> dict[str, Any]:
        return max(self.history[::-1], key=lambda row: float(row["score"]))

    @property
    def optimism(self) -> float:
        """How much choosing flatters the best figure: each of two parts is scored at the other's choice."""
        if "part_1" not in self.best:
            return 0.0
        gaps = (
            self.best[scored] - max(self.history, key=lambda row: (row[chooser], row["epoch"]))[scored]
            for chooser, scored in (("part_0", "part_1"), ("part_1", "part_0"))
        )
        return max(float(sum(gaps)) / 2, 0.0)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Networks start alike every time, and the caller's random numbers are left alone."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def sweep(tagger: Tagger, lessons: Lessons, objective: Supervised, work: Path, description: str) -> Sweep:
    """Leave the best weights in `tagger`. A call with the same `work` folder goes on where the last one stopped."""
    if processes().num_processes > 1:
        raise WildearError("Supervised training uses one device: run it without torchrun or accelerate launch.")
    tuning, count = lessons.tuning, len(lessons.examples)
    batch = min(tuning.batch, count)
    accumulate = _parts(tagger, lessons, batch)
    size, steps = math.ceil(batch / accumulate), math.ceil(count / batch)
    start = best = {key: value.clone() for key, value in tagger.state_dict().items()}
    history: list[dict[str, Any]] = []
    for rate in tuning.learning_rates:
        tagger.load_state_dict(start)
        tagger.zero_grad()
        try:
            state = fit(
                tagger.train(),
                objective,
                Epochs(lessons, (tuning.seed,), count, size, steps * accumulate),
                settings=_optimiser(tuning, rate),
                budget=Budget(steps * tuning.epochs),
                checkpoint=work / f"rate-{rate!r}.safetensors",
                accumulate=accumulate,
                validations=tuning.epochs,
                workers=None if uses_gpu() else 0,  # a CPU makes a batch far sooner than it learns from one
                description=f"{description} at {rate:g}",
            )
        except WildearError as error:
            if "NaN" not in str(error):
                raise
            warn(f"{description} diverged at the learning rate {rate:g}, which is left out.")
            continue
        history += [row | {"learning_rate": rate, "epoch": round((row["step"] or 0) / steps)} for row in state.history]
        if Sweep(history).best["learning_rate"] == rate:
            best = state.best_weights
    if not history:
        raise WildearError(f"{description} diverged at every learning rate: give lower ones with --learning-rates.")
    tagger.cpu().eval().load_state_dict(best)
    return Sweep(history)


def _optimiser(tuning: Tuning, rate: float) -> Optimiser:
    if tuning.gentle:
        return Optimiser(name="adam", learning_rate=rate, weight_decay=0)
    return Optimiser(name="adam", learning_rate=rate, weight_decay=0, schedule="constant", clip_norm=NO_CLIPPING)


def _parts(tagger: Tagger, lessons: Lessons, batch: int) -> int:
    """Into how many a batch is cut to fit in memory. A network with batch norm must see it whole."""
    if not isinstance(tagger.body, MeanOfLast):
        return 1
    hearing, encoder = lessons.hearing, tagger.body.encoder
    samples = max(row.frames for row in lessons.examples.rows)
    if lessons.tuning.gentle and not lessons.examples.multi_label:
        samples = min(samples, hearing.longest)
    values = batch * samples / hearing.rate * FRAME_RATE * encoder.width * encoder.depth
    needed = values / (VALUES_AT_ONCE * (GPU_FACTOR if uses_gpu() else 1))
    return min(2 ** max(math.ceil(math.log2(needed)), 0), batch)
