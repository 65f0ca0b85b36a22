"""Masked prediction of units, and beside it, regression onto a teacher and contrast between recordings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from wildear.learning.encoder.recipe import Recipe
from wildear.learning.encoder.student import TEMPERATURE, Student, standardise
from wildear.learning.encoder.targets import Features, Targets
from wildear.learning.loop import Batch

FEATURE_PENALTY = 10.0


@dataclass
class Pretraining:
    recipe: Recipe
    student: Student
    targets: Targets
    held_out: list[tuple[Batch, Features]]

    def loss(self, network: Callable[[Any], Any], batch: Batch) -> Tensor:
        return self._terms(network(batch), batch, self.targets(batch))["held_out_loss"]

    def score(self, network: Callable[[Any], Any]) -> dict[str, float]:
        each = [self._terms(network(batch), batch, features) for batch, features in self.held_out]
        figures = {name: sum(terms[name].item() for terms in each) / len(each) for name in each[0]}
        return figures | {"score": -figures["held_out_loss"]}

    def _terms(self, outputs: dict[str, Any], batch: Batch, features: Features) -> dict[str, Tensor]:
        recipe, logits = self.recipe, outputs["logits"].float()
        # Front ends differ by a frame at the end.
        frames = min(logits.shape[1], features.for_units.shape[1])
        mask = batch["mask"][:, :frames].to(logits.device)
        units = self.student.nearest_units(features.for_units[:, :frames].to(logits.device)[mask])
        logits = logits[:, :frames][mask]
        terms = {"masked_accuracy": (logits.argmax(1) == units).float().mean()}
        loss = recipe.masked_weight * (F.cross_entropy(logits, units) + FEATURE_PENALTY * outputs["penalty"])
        if "regressed" in outputs:
            terms["teacher_error"] = self._teacher_error(outputs["regressed"], features.teacher, batch["mask"])
            loss = loss + recipe.teacher_weight * terms["teacher_error"]
        if "pooled" in outputs:
            terms["contrast_loss"] = contrast_loss(outputs["pooled"].float())
            loss = loss + recipe.contrast_weight * terms["contrast_loss"]
        return terms | {"held_out_loss": loss}

    def _teacher_error(self, regressed: list[Tensor], teacher: dict[int, Tensor], mask: Tensor) -> Tensor:
        """Over the crops without a mask, if there are any. A crop's mean counts again: it is what gets pooled."""
        rows = slice(len(mask) if len(mask) < len(regressed[0]) else 0, None)
        errors = []
        for head, guess, layer in zip(self.student.regressions, regressed, self.targets.teacher_layers, strict=True):
            frames = min(guess.shape[1], teacher[layer].shape[1])
            error = guess[rows, :frames].float() - standardise(teacher[layer][rows, :frames], *head.target_scale)
            errors.append(error.square().mean() + error.mean(1).square().mean())
        return torch.stack(errors).mean()


def contrast_loss(pooled: Tensor) -> Tensor:
    """Each unit vector of the first half should pick out its partner in the second from all others, and the reverse."""
    similarity = (pooled @ pooled.T / TEMPERATURE).fill_diagonal_(-torch.inf)
    partners = torch.arange(len(pooled), device=pooled.device).roll(len(pooled) // 2)
    return F.cross_entropy(similarity, partners)
