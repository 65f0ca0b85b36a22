"""The one training loop: any objective, on a CPU, a GPU or several processes; seeded and resumable."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from accelerate import Accelerator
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
VALIDATIONS = 6


class Objective(Protocol):
    """Losses belong here, and not to networks."""

    def loss(self, network: Callable[[Tensor], Tensor], batch: Batch) -> Tensor: ...

    def score(self, network: Callable[[Tensor], Tensor]) -> float:
        """How well the network does on held-out data; higher is better."""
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
    workers: int | None = None,
    description: str = "Training",
) -> RunState:
    """Train, or go on from `checkpoint`, and leave in `network` the weights that scored best on held-out data."""
    accelerator = make_accelerator()
    network.to(accelerator.device)
    optimiser = make_optimiser(network, settings)
    state = load_state(checkpoint, network, optimiser) if checkpoint.exists() else RunState()
    # Accelerate marks what it prepares, and would leave the same network in full precision the next time.
    prepared, stepper = accelerator.prepare(nn.Sequential(network), optimiser)

    def validate() -> None:
        network.eval()
        with torch.no_grad():
            state.record(objective.score(lambda inputs: network(inputs.to(accelerator.device))), network)
        network.train()

    if not state.history:
        validate()
    spent = budget.spent(state)
    saved = tick = time.monotonic()
    with shared_cores(accelerator, workers) as workers, progress(description, 1.0) as advance:
        loaded = _load(batches, state.step, accelerator, workers)
        advance(spent)
        while spent < 1:
            loss = objective.loss(prepared, next(loaded))
            accelerator.backward(loss)
            if not math.isfinite(loss.item() + clip_gradients(network, settings)):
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
            state.advance(loss.item(), accelerator.reduce(took, "mean").item())
            spent, before = budget.spent(state), spent
            advance(spent - before)
            if int(spent * VALIDATIONS) > int(before * VALIDATIONS):
                validate()
            if accelerator.is_main_process and (spent == 1 or now - saved > SAVE_SECONDS):
                save_state(checkpoint, state, network, optimiser)
                saved = now
    network.cpu().load_state_dict(state.best_weights)
    accelerator.wait_for_everyone()
    return state


def _load(batches: SeededBatches, step: int, accelerator: Accelerator, workers: int) -> Iterator[Batch]:
    processes = accelerator.num_processes
    loader = DataLoader(
        batches,
        batch_size=None,
        sampler=itertools.count(step * processes + accelerator.process_index, processes),
        num_workers=workers,
        multiprocessing_context="spawn" if workers else None,
        generator=torch.Generator(),  # leaves the global one alone
        prefetch_factor=6 if workers else None,
    )
    for batch in loader:
        yield {key: each.to(accelerator.device) if isinstance(each, Tensor) else each for key, each in batch.items()}
