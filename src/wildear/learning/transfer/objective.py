"""The one supervised objective: cross-entropy for clips, and binary cross-entropy a class for windows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from wildear.learning.loop import Batch
from wildear.learning.transfer.batches import Hearing
from wildear.learning.transfer.examples import Examples
from wildear.learning.transfer.metrics import figure

TIE_BREAK = 1e-6  # of the loss, which settles equal figures


def supervised_loss(logits: Tensor, targets: Tensor, *, multi_label: bool) -> Tensor:
    return (F.binary_cross_entropy_with_logits if multi_label else F.cross_entropy)(logits.float(), targets)


@dataclass(frozen=True)
class Supervised:
    valid: Examples
    hearing: Hearing
    parts: Sequence[int] = ()
    """A number for each validation example. Each part gets a figure of its own too, as `part_<number>`."""

    def loss(self, network: Callable[[Any], Any], batch: Batch) -> Tensor:
        return supervised_loss(network(batch["inputs"]), batch["targets"], multi_label=self.valid.multi_label)

    def score(self, network: Callable[[Any], Any]) -> dict[str, float]:
        logits = torch.cat([network(inputs).cpu() for inputs in self.hearing.in_turn(self.valid)])
        targets, multi_label = self.valid.targets(), self.valid.multi_label
        loss = supervised_loss(logits, torch.from_numpy(targets), multi_label=multi_label).item()
        subsets: dict[str, Any] = {f"part_{part}": np.equal(self.parts, part) for part in sorted(set(self.parts))}
        figures = {
            name: figure(logits.numpy()[rows], targets[rows], multi_label=multi_label)
            for name, rows in ({"figure": slice(None)} | subsets).items()
        }
        return {"score": figures["figure"] - TIE_BREAK * loss, "held_out_loss": loss, **figures}
