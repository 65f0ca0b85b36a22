"""The method, start to finish: in each round a teacher makes targets, and its student becomes the next teacher."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from wildear.denoising.mask import MaskDenoiser
from wildear.denoising.protocol import Denoiser
from wildear.denoising.waveform import WaveformDenoiser
from wildear.learning.corpus import Pool
from wildear.learning.denoiser.material import Material
from wildear.learning.denoiser.objectives import Batches, Denoising
from wildear.learning.denoiser.recipe import HELD_OUT_REMIX
from wildear.learning.denoiser.remix import Remixer
from wildear.learning.denoiser.targets import Teacher, plain
from wildear.learning.hardware import processes
from wildear.learning.loop import Budget, SeededBatches, fit
from wildear.learning.mask_export import export_mask
from wildear.learning.networks.registry import build_network, load_network, save_weights
from wildear.learning.run_state import RunState
from wildear.learning.together import by_first
from wildear.learning.waveform_export import export_waveform
from wildear.models.card import CARD_FILE, ModelCard

NOISE_FIRST_SHARE = 0.15
CALIBRATION_BATCHES = 12
HELPED_DB = 0.1
LARGEST_DRIFT_DB = 2.0
FIT_TO_TEACH_DB = 2.0  # over the noisy input


@dataclass
class Run:
    material: Material
    start: Path | None
    """The folder of the model that training starts from."""

    def train(self, teacher: Teacher, *, noise_first: bool) -> tuple[Path, dict[str, Any]]:
        """Return the folder of the last student, and how it did. Finished work is found and not done again."""
        material, recipe = self.material, self.material.recipe
        torch.manual_seed(recipe.seed)
        network = self._first_network()
        rounds = recipe.round_count
        share = 1.0
        if noise_first:
            # A teacher that has never met the site's noise would leave some in every target.
            share -= NOISE_FIRST_SHARE
            made_up = Pool(material.folder, material.synthetic_calls, {})
            batches, objective = self._remix((made_up, made_up), material.noise_pools("", teacher))
            self._fit(0, network, batches, objective, self._budget(0, NOISE_FIRST_SHARE, time.monotonic()))
            teacher = plain(self._export(0, network, batches))

        history = []
        for number in range(1, rounds + 1):
            began = time.monotonic()
            batches, objective = by_first(partial(self._round, number, teacher))
            state = self._fit(number, network, batches, objective, self._budget(number, share / rounds, began))
            history.append({"steps": state.step, "seconds": round(state.seconds), "validations": state.history})
            if number == 1:
                first_objective = objective
            student = self._export(number, network, batches)
            noisy, after = float(np.median(objective.noisy_scores())), objective.median(network)
            if after > noisy + FIT_TO_TEACH_DB:
                teacher = plain(student)

        before = helped = None
        if self.start:
            first = load_network(self.start)
            before = objective.median(first)
            # A student that has drifted agrees with its own teachers, but no longer with the first targets.
            drift = first_objective.median(first) - first_objective.median(network)
            helped = after > before + HELPED_DB and drift < LARGEST_DRIFT_DB
        figures = {
            "noisy_db": noisy,
            "before_db": before,
            "after_db": after,
            "helped": helped,
        }
        return self._folder(rounds), {"held_out": figures, "rounds": history}

    def _round(self, number: int, teacher: Teacher) -> tuple[Batches, Denoising]:
        calls = self.material.call_pools(f"targets {number}", teacher)
        return self._remix(calls, self.material.noise_pools(f"noise {number}", teacher))

    def _first_network(self) -> nn.Module:
        recipe = self.material.recipe
        return load_network(self.start) if self.start else build_network(recipe.architecture, recipe.dimensions)

    def _folder(self, number: int) -> Path:
        return self.material.folder / f"student {number}"

    def _budget(self, number: int, share: float, began: float) -> Budget:
        recipe = self.material.recipe
        if recipe.steps:
            return Budget(steps=recipe.steps[number - 1] if number else max(int(share * sum(recipe.steps)), 1))
        seconds = 60 * recipe.minutes * share
        return Budget(seconds=max(seconds - (time.monotonic() - began), seconds / 2))

    def _remix(self, calls: tuple[Pool, Pool], noise: tuple[Pool, Pool]) -> tuple[Batches, Denoising]:
        material, recipe = self.material, self.material.recipe
        impulses = material.impulse_pool()
        training = Batches(Remixer(calls[0], noise[0], impulses, recipe.remix), recipe, material.rates)
        held_out = Batches(Remixer(calls[1], noise[1], impulses, HELD_OUT_REMIX), recipe, material.rates)
        return training, Denoising(recipe, held_out.validation())

    def _fit(self, number: int, network: nn.Module, batches: Batches, objective: Denoising, budget: Budget) -> RunState:
        recipe = self.material.recipe
        if recipe.architecture == "mask":
            network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        return fit(
            network,
            objective,
            SeededBatches(batches, (recipe.seed, number)),
            settings=(recipe.last_optimiser if number == recipe.round_count else None) or recipe.optimiser,
            budget=budget,
            checkpoint=self.material.folder / f"round {number}.safetensors",
            workers=recipe.workers,
            description=f"Round {number}" if number else "Learning the noise",
        )

    def _export(self, number: int, network: nn.Module, batches: Batches) -> Denoiser:
        recipe, folder = self.material.recipe, self._folder(number)
        is_mask = recipe.architecture == "mask"
        if processes().is_main_process and not (folder / CARD_FILE).exists():
            save_weights(network, folder)
            if is_mask:
                random = np.random.default_rng(recipe.seed)
                export_mask(network, folder, [batches(random)["features"].numpy() for _ in range(CALIBRATION_BATCHES)])
            else:
                export_waveform(network, folder)
            rate = None if is_mask else max(self.material.rates)
            ModelCard(folder.name, "denoiser", recipe.architecture, rate, recipe.dimensions).write(folder)
        processes().wait_for_everyone()
        return MaskDenoiser(folder) if is_mask else WaveformDenoiser(folder)
