"""What the student predicts. Frozen networks make it from each batch, so nothing of the corpus's size is stored."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from wildear.errors import WildearError
from wildear.learning.hardware import make_accelerator
from wildear.learning.loop import Batch
from wildear.learning.networks.encoder import EncoderNetwork
from wildear.models.card import ModelCard

K_MEANS = {"batch_size": 10_000, "init": "k-means++", "max_iter": 100, "compute_labels": False}
MOST_CLUSTERED_VALUES = 500_000_000


@dataclass(frozen=True)
class Frozen:
    card: ModelCard
    network: EncoderNetwork
    _steady: dict[tuple[int, int], list[Tensor]] = field(default_factory=dict)

    @staticmethod
    def of(card: ModelCard, network: EncoderNetwork) -> "Frozen":
        accelerator = make_accelerator()
        precision = torch.bfloat16 if accelerator.mixed_precision == "bf16" else torch.float32
        return Frozen(card, network.requires_grad_(False).eval().to(accelerator.device, precision))

    def layers(self, inputs: Tensor, depth: int) -> list[Tensor]:
        with torch.no_grad():
            features, _ = self.network.extract(inputs.to(next(self.network.parameters())))
            return self.network.contextualise(features, depth)

    def content(self, inputs: Tensor, depth: int) -> list[Tensor]:
        """`layers`, less what Whisper's positions put there: so much of their variance that units would be times."""
        layers = [layer.float() for layer in self.layers(inputs, depth)]
        if self.card.architecture != "whisper":
            return layers
        if (key := (inputs.shape[1], depth)) not in self._steady:
            steady = (layer.float() for layer in self.layers(torch.zeros_like(inputs[:1]), depth))
            self._steady[key] = [layer - layer.mean(1, keepdim=True) for layer in steady]
        return [layer - steady for layer, steady in zip(layers, self._steady[key], strict=True)]


class Features(NamedTuple):
    for_units: Tensor
    """`(masked crops, frames, width)`"""
    teacher: dict[int, Tensor]


@dataclass(frozen=True)
class Targets:
    units: Frozen | None
    """None for MFCCs."""
    units_layer: int
    teacher: Frozen | None
    teacher_layers: list[int]

    def __call__(self, batch: Batch) -> Features:
        shared = [self.units_layer] if "units" not in batch else []
        layers = self.teacher.content(batch["teacher"], max(self.teacher_layers + shared)) if self.teacher else []
        if shared:
            for_units = layers[self.units_layer][: len(batch["mask"])]
        else:
            for_units = self.units.content(batch["units"], self.units_layer)[-1] if self.units else batch["units"]
        return Features(for_units, {layer: layers[layer] for layer in self.teacher_layers})


def find_units(features: Iterable[Tensor], clusters: int, *, starts: int, seed: int) -> Tensor:
    """The `(clusters, width)` centres of k-means."""
    from sklearn.cluster import MiniBatchKMeans

    parts, size = [], 0
    for part in features:
        parts.append(part.flatten(0, 1).cpu().numpy())
        if (size := size + part.numel()) > MOST_CLUSTERED_VALUES:
            break
    frames = np.concatenate(parts)
    if len(frames) < clusters:
        raise WildearError(f"{len(frames)} frames cannot make {clusters} clusters: give fewer clusters in a recipe.")
    options = K_MEANS | {"n_init": starts, "init_size": min(25 * clusters, len(frames))}
    return torch.from_numpy(MiniBatchKMeans(clusters, random_state=seed, **options).fit(frames).cluster_centers_)
