"""Batches and losses for the two kinds of denoiser: those that predict masks, and those that predict samples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import leaky_relu

from wildear.denoising.front_end import apply_masks, features, without_offset
from wildear.denoising.grid import Grid
from wildear.dsp.metrics import si_sdr
from wildear.dsp.mixing import log_uniform
from wildear.dsp.stft import stft
from wildear.dsp.types import Floats
from wildear.learning.denoiser.recipe import CUT_OUT_REMIX, Recipe
from wildear.learning.denoiser.remix import Remixer
from wildear.learning.loop import Batch
from wildear.learning.losses import multi_resolution_stft, waveform_l1
from wildear.learning.networks.mask_net import to_masks

Network = Callable[[Tensor], Tensor]

VALIDATION_SECONDS = 4
SCORE_RANGE_DB = (-10, 35)
ERROR_FLOOR = 5e-5  # of the target's energy: nothing is gained beyond 43 dB
ERROR_POWER = 0.12  # near a logarithm, but a failure weighs more than a success
CUT_OUT_CELLS, CUT_OUT_COUNT = (2, 40), 24
CUT_OUT_FLOOR = 5e-3  # most come back whole, and polishing those would drown the few that are lost
FAINT_DEPTH, FAINT_HOP = 2e-4, 128  # the depth is 37 dB below the call's peak
LOGIT_LIMIT, LOGIT_PENALTY = 10, 1e-3  # a saturated sigmoid passes no gradient, and would never recover


@dataclass(frozen=True)
class Batches:
    """Makes a batch from a random generator, in a worker process."""

    remixer: Remixer
    recipe: Recipe
    rates: dict[int, float]

    def __call__(self, random: Generator) -> Batch:
        rate, seconds = self._rate(random), float(random.choice(self.recipe.example_seconds))
        if self.recipe.cut_outs and random.random() < self.recipe.cut_outs:
            return self._cut_outs(rate, random)
        frames = round(seconds * rate)
        if self.recipe.architecture == "mask":  # few padded lengths, so that kernels are reused, filled to any degree
            grid = Grid.at(rate)
            frames = max(round(frames / grid.step), 2) * grid.step - grid.cell - int(random.integers(grid.step))
        return self._batch(max(round(self.recipe.batch_seconds / seconds), 1), frames, rate, random)

    def validation(self) -> list[Batch]:
        random = np.random.default_rng(0)
        rates = [self._rate(random) for _ in range(-(-self.recipe.validation_examples // 4))]
        seconds = min(VALIDATION_SECONDS, max(self.recipe.example_seconds))
        return [self._batch(4, round(seconds * rate), rate, random) for rate in rates]

    def _cut_outs(self, rate: int, random: Generator) -> Batch:
        frames = round(log_uniform(*CUT_OUT_CELLS, random) * Grid.at(rate).cell)
        remixer = replace(self.remixer, settings=self.remixer.settings.model_copy(update=CUT_OUT_REMIX))
        return replace(self, remixer=remixer)._batch(CUT_OUT_COUNT, frames, rate, random) | {"floor": CUT_OUT_FLOOR}

    def _rate(self, random: Generator) -> int:
        shares = np.array(list(self.rates.values()))
        return int(random.choice(list(self.rates), p=shares / shares.sum()))

    def _batch(self, count: int, frames: int, rate: int, random: Generator) -> Batch:
        mixtures, targets = zip(*(self.remixer.example(frames, rate, random) for _ in range(count)), strict=True)
        if self.recipe.architecture != "mask":
            return {"mixture": _stack(mixtures), "target": _stack(targets)}
        grid = Grid.at(rate)
        padded = [without_offset(mixture, grid) for mixture in mixtures]
        return {
            "cell": grid.cell,
            "features": _stack([features(each, frames, grid) for each in padded]),
            "mixture": _stack(padded),
            "target": _stack([grid.pad(target) for target in targets]),
        }


@dataclass(frozen=True)
class Denoising:
    recipe: Recipe
    held_out: list[Batch]

    def loss(self, network: Network, batch: Batch) -> Tensor:
        estimate, penalty = _estimate(network, batch)
        recipe, target = self.recipe, batch["target"]
        if recipe.faint_weight:
            penalty += recipe.faint_weight * faint_error(estimate, target, recipe.faint_excess)
        if recipe.loss == "snr":
            floor = batch.get("floor", ERROR_FLOOR)
            return relative_error(estimate, target, batch["mixture"], recipe.noise_only_weight, floor) + penalty
        loss = waveform_l1(estimate, target) + penalty
        return loss + multi_resolution_stft(estimate, target) if recipe.loss == "l1+stft" else loss

    def score(self, network: Network) -> float:
        return float(np.clip(list(self.scores(network)), *SCORE_RANGE_DB).mean())

    def median(self, network: Network) -> float:
        return float(np.median(list(self.scores(network))))

    @torch.no_grad()
    def scores(self, network: Network) -> Iterator[float]:
        """The SI-SDR of each held-out remix."""
        for batch in self.held_out:
            estimates = _estimate(network, batch)[0].cpu().numpy()
            yield from map(si_sdr, estimates, batch["target"].numpy())

    def noisy_scores(self) -> list[float]:
        return [
            score for each in self.held_out for score in map(si_sdr, each["mixture"].numpy(), each["target"].numpy())
        ]


def relative_error(
    estimate: Tensor, target: Tensor, mixture: Tensor, noise_only_weight: float, floor: float = ERROR_FLOOR
) -> Tensor:
    """Squared error over the target's energy, compressed. Unlike SI-SDR, it holds the call's level in place."""
    wanted = target.square().sum(dim=1)
    has_call = wanted > 0
    scale = torch.where(has_call, wanted, mixture.square().sum(dim=1)) + 1e-9
    error = (estimate - target).square().sum(dim=1) / scale + floor
    return (torch.where(has_call, 1, noise_only_weight) * error**ERROR_POWER / ERROR_POWER).mean()


def faint_error(estimate: Tensor, target: Tensor, excess: float) -> Tensor:
    """What is missing from a call, and the share `excess` of what is added, on a scale where its faint edges count.

    Squared error alone is least when doubtful sound is turned down, which shortens calls and narrows their band.
    """
    frames = target.shape[1] // FAINT_HOP * FAINT_HOP
    spectra = (stft(each[:, :frames], FAINT_HOP, torch) for each in (estimate, target))
    kept, wanted = (each.real.square() + each.imag.square() for each in spectra)
    depth = FAINT_DEPTH * wanted.amax(dim=(1, 2), keepdim=True) + 1e-12
    kept, wanted, depth = (kept + depth).sqrt().sqrt(), (wanted + depth).sqrt().sqrt(), depth.sqrt().sqrt()
    error = leaky_relu(wanted - kept, excess**0.5).square().sum(dim=(1, 2)) * target.any(dim=1)
    return torch.mean((error / ((wanted - depth).square().sum(dim=(1, 2)) + 1e-9) + 1e-3) ** ERROR_POWER / ERROR_POWER)


def _estimate(network: Network, batch: Batch) -> tuple[Tensor, Tensor | float]:
    """The denoised mixtures, and a penalty on how the network got there."""
    if "features" not in batch:
        return network(batch["mixture"]), 0.0
    logits = network(batch["features"])
    estimate = apply_masks(batch["mixture"].to(logits.device), to_masks(logits), Grid(batch["cell"]), torch)
    return estimate, LOGIT_PENALTY * (logits.abs() - LOGIT_LIMIT).relu().square().mean()


def _stack(arrays: Sequence[Floats]) -> Tensor:
    return torch.from_numpy(np.stack(arrays))
