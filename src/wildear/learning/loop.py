"""The one training loop: any objective, on a CPU, a GPU or several processes; seeded and resumable."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from numpy.random import Generator
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from wildear.errors import WildearError
from wildear.learning.hardware import make_accelerator, shared_cores
from wildear.learning.optimisers import clip_gradients, learning_rate, make_optimiser
from wildear.learning.run_state import RunState, load_state, save_state
from wildear.learning.settings import Optimiser
from wildear.progress import progress

Batch = dict[str, Any]
SAVE_SECONDS = 30
LEAST_WORK_A_SAVE = 20  # a large network trains this many times as long as it takes to save
VALIDATIONS = 6


class Objective(Protocol):
    """Losses belong here, and not to networks."""

    def loss(self, network: Callable[[Any], Any], batch: Batch) -> Tensor: ...

    def score(self, network: Callable[[Any], Any]) -> float | Mapping[str, float]:
        """How well the network does on held-out data; higher is better. Or that as `score`, among other figures."""
        ...


@dataclass(frozen=True)
class Budget:
    """A number of steps, which repeats exactly, or else of seconds, which suits any machine."""

    steps: int | None = None
    seconds: float = 0.0

    def spent(self, state: RunState) -> float:
        return min(state.step / self.steps if self.steps else state.seconds / self.seconds, 1.0)


@dataclass(frozen=True)
class SeededBatches(Dataset[Batch]):
    """A batch depends on its number alone, so neither resuming nor the number of workers changes a run."""

    make_batch: Callable[[Generator], Batch]
    seed: tuple[int, ...]

    def __getitem__(self, index: int) -> Batch:
        return self.make_batch(np.random.default_rng([*self.seed, index]))


def fit(
    network: nn.Module,
    objective: Objective,
    batches: SeededBatches,
    *,
    settings: Optimiser,
    budget: Budget,
    checkpoint: Path,
    accumulate: int = 1,
    validations: int = VALIDATIONS,
    workers: int | None = None,
    description: str = "Training",
) -> RunState:
    """Train, or go on from `checkpoint`, and leave in `network` the weights that scored best on held-out data.

    A step follows the mean gradient of `accumulate` batches on each process.
    """
    accelerator = make_accelerator()
    network.to(accelerator.device)
    optimiser = make_optimiser(network, settings)
    state = load_state(checkpoint, network, optimiser) if checkpoint.exists() else RunState()
    # Accelerate marks what it prepares, and would leave the same network in full precision the next time.
    prepared, stepper = accelerator.prepare(nn.Sequential(network), optimiser)

    def validate() -> None:
        network.eval()
        with torch.no_grad():
            score = objective.score(lambda inputs: network(send_to_device(inputs, accelerator.device)))
        state.record(score if isinstance(score, Mapping) else {"score": score}, network)
        network.train()

    if not state.history:
        validate()
    spent = budget.spent(state)
    tick = time.monotonic()
    next_save = tick + SAVE_SECONDS
    with shared_cores(accelerator, workers) as workers, progress(description, 1.0) as advance:
        loaded = _load(batches, state.step * accumulate, accelerator, workers)
        advance(spent)
        while spent < 1:
            # Dropout too must be the same after resuming.
            torch.manual_seed(hash((*batches.seed, state.step, accelerator.process_index)))
            loss = 0.0
            for left in reversed(range(accumulate)):
                with accelerator.no_sync(prepared) if left else nullcontext():
                    part = objective.loss(prepared, next(loaded)) / accumulate
                    accelerator.backward(part)
                loss += part.item()
            if not math.isfinite(loss + clip_gradients(network, settings)):
                raise WildearError(
                    f"The loss turned NaN at step {state.step + 1}: lower the recipe's learning rate "
                    f"({settings.learning_rate:g}), and train into a new folder."
                )
            for group in stepper.param_groups:
                group["lr"] = learning_rate(settings, state.step, spent)
            with accelerator.autocast():
                stepper.step()
            stepper.zero_grad()

            # Every process must agree on the time, or one would stop before the others.
            tick, took = (now := time.monotonic()), torch.tensor(now - tick, device=accelerator.device)
            state.advance(loss, accelerator.reduce(took, "mean").item())
            spent, before = budget.spent(state), spent
            advance(spent - before)
            if int(spent * validations) > int(before * validations):
                validate()
            if accelerator.is_main_process and (spent == 1 or now > next_save):
                began = time.monotonic()
                save_state(checkpoint, state, network, optimiser)
                next_save = now + max(SAVE_SECONDS, LEAST_WORK_A_SAVE * (time.monotonic() - began))
    network.cpu().load_state_dict(state.best_weights)
    accelerator.wait_for_everyone()
    return state


def _load(batches: SeededBatches, done: int, accelerator: Accelerator, workers: int) -> Iterator[Batch]:
    processes = accelerator.num_processes
    loader = DataLoader(
        batches,
        batch_size=None,
        sampler=itertools.count(done * processes + accelerator.process_index, processes),
        num_workers=workers,
        multiprocessing_context="spawn" if workers else None,
        generator=torch.Generator(),  # leaves the global one alone
        prefetch_factor=6 if workers else None,
    )
    for batch in loader:
        yield send_to_device(batch, accelerator.device)
