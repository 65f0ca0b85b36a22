"""Muon for weight matrices and Adam for the rest. PyTorch's own Muon takes no convolutions."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ADAM_RMS = 0.2  # scales Muon's updates to the size of Adam's, so that one learning rate serves both


def orthogonalise(matrix: Tensor) -> Tensor:
    """Move every singular value close to one."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], *, lr: float, weight_decay: float = 0.0) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if (gradient := weight.grad) is None:
                    continue
                state = self.state[weight]
                momentum = state.setdefault("momentum", torch.zeros_like(weight)).lerp_(gradient, 0.07)
                if weight.ndim in (2, 4):
                    update = orthogonalise(gradient.lerp(momentum, 0.93).flatten(1))
                    update = (update * ADAM_RMS * max(update.shape) ** 0.5).reshape(weight.shape)
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                else:
                    variance = state.setdefault("variance", gradient.square()).lerp_(gradient.square(), 0.01)
                    update = momentum / (variance.sqrt() + 1e-8)
                weight.sub_(update, alpha=group["lr"])
