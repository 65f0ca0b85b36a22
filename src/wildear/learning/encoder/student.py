"""An encoder with the heads that only pretraining needs."""

from collections.abc import Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from wildear.learning.encoder.recipe import Recipe
from wildear.learning.networks.encoder import EncoderNetwork

TEMPERATURE = 0.1
CONTRAST_WIDTH = 256
RIDGE = 1e-3


def standardise(values: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    return (values - mean) / deviation


class Regression(nn.Module):
    """From a block's output to a teacher's layer, both standardised as a probe would have them."""

    source_scale: Tensor
    target_scale: Tensor

    def __init__(self, width: int, teacher_width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, teacher_width)
        self.register_buffer("source_scale", torch.ones(2, width))
        self.register_buffer("target_scale", torch.ones(2, teacher_width))

    def forward(self, frames: Tensor) -> Tensor:
        result: Tensor = self.linear(standardise(frames, *self.source_scale))
        return result

    @torch.no_grad()
    def solve(self, sources: Tensor, targets: Tensor) -> None:
        """Start from least squares: a random head's gradients would undo what the student already knows."""
        for scale, values in ((self.source_scale, sources), (self.target_scale, targets)):
            scale.copy_(torch.stack([values.mean(0), values.std(0) + 1e-4]))
        sources, targets = standardise(sources, *self.source_scale), standardise(targets, *self.target_scale)
        gram = sources.T @ sources + RIDGE * len(sources) * torch.eye(sources.shape[1])
        self.linear.weight.copy_(torch.linalg.solve(gram, sources.T @ targets).T)
        self.linear.bias.zero_()


class Student(nn.Module):
    centres: Tensor

    def __init__(self, encoder: EncoderNetwork, recipe: Recipe, units_width: int, teacher_width: int | None) -> None:
        super().__init__()
        self.encoder = encoder
        self.masked_frame = nn.Parameter(torch.rand(encoder.width))
        self.unit_projection = nn.Linear(encoder.width, recipe.unit_width)
        self.unit_embeddings = nn.Parameter(torch.rand(recipe.clusters, recipe.unit_width))
        self.register_buffer("centres", torch.zeros(recipe.clusters, units_width))
        self.regressions: Any = nn.ModuleList(
            Regression(encoder.width, teacher_width) for _ in range(encoder.depth) if teacher_width is not None
        )
        pooled = 2 * encoder.width
        norm = nn.BatchNorm1d(pooled, affine=False, track_running_stats=False)
        contrast = nn.Sequential(norm, nn.Linear(pooled, CONTRAST_WIDTH))
        self.contrast = contrast if recipe.contrast_weight else None

    def forward(self, batch: Mapping[str, Tensor]) -> dict[str, Any]:
        features, penalty = self.encoder.extract(batch["inputs"])
        mask = batch["mask"][:, : features.shape[1], None]
        hidden = torch.where(mask, self.masked_frame.to(features.dtype), features[: len(mask)])
        layers = self.encoder.contextualise(torch.cat([hidden, features[len(mask) :]]))
        projected = F.normalize(self.unit_projection(layers[-1][: len(mask)]), dim=-1)
        outputs: dict[str, Any] = {
            "penalty": penalty,
            "logits": projected @ F.normalize(self.unit_embeddings).T / TEMPERATURE,
        }
        if self.regressions:
            taught = (layer[: len(batch["teacher"])] for layer in layers[1:])
            outputs["regressed"] = [head(layer) for head, layer in zip(self.regressions, taught, strict=True)]
        if self.contrast:
            outputs["pooled"] = F.normalize(self.contrast(torch.cat(moments(layers[-1], batch["salience"]), dim=1)))
        return outputs

    def nearest_units(self, features: Tensor) -> Tensor:
        return (self.centres.square().sum(1) - 2 * features @ self.centres.T).argmin(-1)


def moments(frames: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """The weighted mean and deviation over time, as `encoding` pools them."""
    weights = weights[:, : frames.shape[1], None]
    weights, frames = weights / weights.sum(1, keepdim=True), frames.float()
    mean = (weights * frames).sum(1)
    return mean, ((weights * (frames - mean[:, None]).square()).sum(1) + 1e-6).sqrt()
