"""All that a run needs in order to go on, in one file without pickles."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from wildear.errors import WildearError
from wildear.files import atomic


@dataclass
class RunState:
    step: int = 0
    seconds: float = 0.0
    recent_loss: float | None = None
    history: list[dict[str, float | None]] = field(default_factory=list)
    best_score: float | None = None
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def advance(self, loss: float, seconds: float) -> None:
        self.step += 1
        self.seconds += seconds
        weight = max(1 / self.step, 0.01)
        self.recent_loss = (1 - weight) * (self.recent_loss or 0.0) + weight * loss

    def record(self, figures: Mapping[str, float], network: nn.Module) -> None:
        score = figures["score"]
        self.history.append({"step": self.step, "loss": self.recent_loss, **figures})
        if self.best_score is None or score >= self.best_score:
            self.best_score = score
            self.best_weights = {key: value.detach().cpu().clone() for key, value in network.state_dict().items()}


def save_state(path: Path, state: RunState, network: nn.Module, optimiser: torch.optim.Optimizer) -> None:
    groups = {"weights": network.state_dict(), "best": state.best_weights, **optimiser.state_dict()["state"]}
    tensors = {f"{group}/{key}": value.contiguous() for group, named in groups.items() for key, value in named.items()}
    figures = {each.name: getattr(state, each.name) for each in fields(state) if each.name != "best_weights"}
    with atomic(path) as partial:
        partial.write_bytes(save(tensors, {"state": json.dumps(figures)}))


def load_state(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> RunState:
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as file:
            figures = json.loads(file.metadata()["state"])
            for name in file.keys():  # noqa: SIM118 (not a dict)
                group, key = name.split("/", 1)
                groups[group][key] = file.get_tensor(name).clone()
    except SafetensorError as error:
        raise WildearError(f"{path} is damaged: delete it, and that round starts again.") from error
    network.load_state_dict(groups.pop("weights"))
    best_weights = groups.pop("best")
    optimiser.load_state_dict(optimiser.state_dict() | {"state": {int(key): named for key, named in groups.items()}})
    return RunState(**figures, best_weights=best_weights)
