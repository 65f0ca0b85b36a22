"""From settings to an optimiser, a learning rate and clipped gradients."""

from typing import Any

import torch
from torch import nn

from wildear.learning.muon import Muon
from wildear.learning.settings import Optimiser

WARM_UP_STEPS = 30
DECAY_SHARE = 0.7
CYCLE_PEAK, CYCLE_FLOOR = 0.3, 0.04
TRIANGLE_PEAK = 0.08


def make_optimiser(network: nn.Module, settings: Optimiser) -> torch.optim.Optimizer:
    options: dict[str, Any] = {"lr": settings.learning_rate, "weight_decay": settings.weight_decay}
    if settings.name == "muon":
        return Muon(network.parameters(), **options)
    adam = settings.model_dump(include={"betas", "eps"})
    return torch.optim.AdamW(network.parameters(), **options, **adam, fused=True)


def learning_rate(settings: Optimiser, step: int, spent: float) -> float:
    """The rate for a step, when the share `spent` of the run is over."""
    if settings.schedule == "cyclic":
        height = min(spent / CYCLE_PEAK, (1 - spent) / (1 - CYCLE_PEAK))
        return settings.learning_rate * (CYCLE_FLOOR + (1 - CYCLE_FLOOR) * height)
    if settings.schedule == "constant":
        return settings.learning_rate
    if settings.schedule == "triangle":
        peak = settings.warm_up or TRIANGLE_PEAK
        return settings.learning_rate * min(spent / peak, (1 - spent) / (1 - peak))
    return settings.learning_rate * min((step + 1) / WARM_UP_STEPS, 1, (1 - spent) / DECAY_SHARE)


def clip_gradients(network: nn.Module, settings: Optimiser) -> float:
    """Return the gradients' norm before it was clipped."""
    if settings.clip_value:
        nn.utils.clip_grad_value_(network.parameters(), settings.clip_value)
    return nn.utils.clip_grad_norm_(network.parameters(), settings.clip_norm, foreach=True).item()
