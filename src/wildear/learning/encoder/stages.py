"""The method, start to finish: each stage predicts clusters of what the stage before it learned."""

import copy
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import torch
from safetensors.torch import load_file, save_file

from wildear.errors import WildearError
from wildear.files import atomic
from wildear.learning.encoder.batches import Batches
from wildear.learning.encoder.crops import Cropper
from wildear.learning.encoder.material import Pools
from wildear.learning.encoder.objective import Pretraining
from wildear.learning.encoder.recipe import Recipe
from wildear.learning.encoder.student import Student
from wildear.learning.encoder.targets import Frozen, Targets, find_units
from wildear.learning.hardware import processes
from wildear.learning.loop import Budget, SeededBatches, fit
from wildear.learning.networks.encoder import EncoderNetwork
from wildear.learning.networks.registry import build_network, load_network, save_weights
from wildear.learning.together import by_first
from wildear.models.card import CARD_FILE, ModelCard, read_card
from wildear.progress import progress

VALIDATIONS = 20
LEAST_CLUSTERED_SECONDS = 300
SOLVED_SECONDS = 200
HELD_OUT, SAMPLE = 1_000_001, 1_000_002  # seeds that no stage has


@dataclass(frozen=True)
class Run:
    folder: Path
    """For unfinished work."""
    recipe: Recipe
    card: ModelCard
    """Of the student."""
    start: Path | None
    units: Path | None
    teacher: Path | None

    def train(self, pools: Pools | None) -> tuple[EncoderNetwork, list[dict[str, Any]]]:
        """The last stage's network, and how each stage went. Finished work is found and not done again.

        `pools` is None for a recipe without stages.
        """
        if pools is None:
            return self._first_network(1), []
        try:
            teacher = _frozen(self.teacher)
            for number in range(1, self.recipe.stages + 1):
                if not by_first((self.stage_folder(number) / CARD_FILE).exists):
                    self._stage(number, pools, teacher)
        except torch.OutOfMemoryError as error:
            raise WildearError(
                f"The GPU ran out of memory: set pass_seconds below {self.recipe.pass_seconds:g} in a recipe, "
                "and repeat the command to go on."
            ) from error
        cards = [read_card(self.stage_folder(number)) for number in range(1, self.recipe.stages + 1)]
        return load_encoder_network(self.stage_folder(self.recipe.stages)), [card.training for card in cards]

    def stage_folder(self, number: int) -> Path:
        return self.folder / f"stage-{number}"

    def _stage(self, number: int, pools: Pools, teacher: Frozen | None) -> None:
        recipe = self.recipe
        targets = self._targets(number, teacher)
        passes = math.ceil(recipe.batch_seconds / recipe.pass_seconds / processes().num_processes)
        batches = Batches(
            Cropper(pools.training, pools.noise, recipe.augment, recipe.crop_seconds),
            recipe.batch_seconds / passes / processes().num_processes,
            recipe.masked_share,
            self.card,
            teacher.card if teacher else None,
            targets.units.card if targets.units else None,
            bool(recipe.contrast_weight),
        )
        network = self._first_network(number)
        prepared = self.folder / f"stage-{number}-start.safetensors"
        by_first(
            lambda: None if prepared.exists() else self._prepare(network, batches, targets, pools.seconds, prepared)
        )
        heads = load_file(prepared)
        # Scores compare only on the same batches, though a run may resume with other processes or passes.
        held_out_seconds = heads.pop("held_out_seconds").item()
        student = self._student(network, heads["centres"].shape[1], teacher)
        student.load_state_dict(student.state_dict() | heads)

        cropper = replace(batches.cropper, pool=pools.held_out)
        unseen = SeededBatches(replace(batches, cropper=cropper, seconds=held_out_seconds), (HELD_OUT,))
        held_out = [unseen[index] for index in range(recipe.validation_batches)]
        state = fit(
            student,
            Pretraining(recipe, student, targets, [(batch, targets(batch)) for batch in held_out]),
            SeededBatches(batches, (recipe.seed, number)),
            settings=recipe.optimiser,
            budget=Budget(seconds=60 * recipe.minutes / recipe.stages) if recipe.minutes else Budget(recipe.steps),
            checkpoint=self.folder / f"stage-{number}.safetensors",
            accumulate=passes,
            validations=VALIDATIONS,
            workers=recipe.workers,
            description=f"Stage {number}",
        )

        def save() -> None:
            save_weights(network, self.stage_folder(number))
            record = {"steps": state.step, "seconds": round(state.seconds), "validations": state.history}
            replace(self.card, training=record).write(self.stage_folder(number))

        by_first(save)

    def _first_network(self, number: int) -> EncoderNetwork:
        """As in the paper, each stage starts afresh. But an encoder that is continued keeps what it has learned."""
        torch.manual_seed(hash((self.recipe.seed, number)))
        network = cast(EncoderNetwork, build_network(self.card.architecture, self.card.dimensions))
        if self.start:
            weights = load_encoder_network(self.stage_folder(number - 1) if number > 1 else self.start).state_dict()
            network.load_state_dict({key: weights[key] for key in network.state_dict()})
        return network

    def _targets(self, number: int, teacher: Frozen | None) -> Targets:
        recipe, depth = self.recipe, self.card.dimensions["depth"]
        if number > 1:
            units, layer = _frozen(self.stage_folder(number - 1)), recipe.inner_layer
        else:
            units, layer = teacher if self.units == self.teacher else _frozen(self.units), recipe.units_layer
        if layer is None:
            layer = math.ceil(units.network.depth / 2) if units else 0
        spread = [math.ceil(block * teacher.network.depth / depth) for block in range(1, depth + 1)] if teacher else []
        return Targets(units, layer, teacher, (recipe.teacher_layers or spread) if teacher else [])

    def _student(self, network: EncoderNetwork, units_width: int, teacher: Frozen | None) -> Student:
        return Student(network, self.recipe, units_width, teacher.network.width if teacher else None)

    def _prepare(self, network: EncoderNetwork, batches: Batches, targets: Targets, seconds: float, path: Path) -> None:
        """Cluster the units and solve the regressions, once for all processes and for every resumption."""
        recipe = self.recipe
        sample = SeededBatches(replace(batches, masked_share=1.0, with_partners=False), (recipe.seed, SAMPLE))
        clustered = min(max(recipe.cluster_share * seconds, LEAST_CLUSTERED_SECONDS), seconds)
        count = math.ceil(clustered / batches.seconds)
        with progress("Finding units", count) as advance:
            features = (advance(1) or targets(sample[index]).for_units for index in range(count))
            centres = find_units(features, recipe.clusters, starts=recipe.cluster_starts, seed=recipe.seed)
        student = self._student(network, centres.shape[1], targets.teacher)
        student.centres.copy_(centres)
        if targets.teacher:
            before = Frozen.of(self.card, copy.deepcopy(network))
            solved = [sample[index] for index in range(math.ceil(min(SOLVED_SECONDS, seconds) / batches.seconds))]
            pairs = [(before.layers(batch["inputs"], network.depth)[1:], targets(batch).teacher) for batch in solved]
            for block, (head, layer) in enumerate(zip(student.regressions, targets.teacher_layers, strict=True)):
                head.solve(*_aligned([(ours[block], theirs[layer]) for ours, theirs in pairs]))
        heads = {key: value for key, value in student.state_dict().items() if not key.startswith("encoder.")}
        with atomic(path) as partial:
            save_file(heads | {"held_out_seconds": torch.tensor(batches.seconds, dtype=torch.float64)}, partial)


def load_encoder_network(folder: Path) -> EncoderNetwork:
    return cast(EncoderNetwork, load_network(folder, kind="encoder"))


def _frozen(folder: Path | None) -> Frozen | None:
    return Frozen.of(read_card(folder), load_encoder_network(folder)) if folder else None


def _aligned(pairs: list[tuple[torch.Tensor, torch.Tensor]]) -> list[torch.Tensor]:
    """The frames that both sides have, as two matrices."""
    lengths = [min(each.shape[1] for each in pair) for pair in pairs]
    cut = [[each[:, :length].flatten(0, 1) for each in pair] for pair, length in zip(pairs, lengths, strict=True)]
    return [torch.cat(side).float().cpu() for side in zip(*cut, strict=True)]
