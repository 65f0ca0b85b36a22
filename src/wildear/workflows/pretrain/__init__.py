"""Training an encoder without labels."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from wildear.errors import require_training, warn
from wildear.models.card import read_card
from wildear.recordings.find import Inputs, as_paths

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Pretrained:
    model: Path
    stages: list[dict[str, Any]]
    """A row a stage: its steps and seconds, and its held-out loss and masked accuracy before and after."""


def pretrain(
    inputs: Inputs,
    output: PathLike,
    *,
    size: str | None = None,
    start_from: PathLike | None = None,
    teacher: PathLike | None = None,
    units: PathLike | None = None,
    units_layer: int | None = None,
    stages: int | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    batch_seconds: float | None = None,
    slow: float | None = None,
    speed_up: float | None = None,
    seed: int | None = None,
    recipe: PathLike | None = None,
    overwrite: bool = False,
    device: str = "auto",
) -> Pretrained:
    """Train an encoder on these recordings, and save it as the model folder `output`.

    An option that is not given comes from the TOML file `recipe`, or else has the default of `wildear pretrain --help`.
    Calling again with the same arguments resumes an interrupted run, and returns a finished one at once.
    Training spawns worker processes, so a script must call this under `if __name__ == "__main__":`.
    """
    require_training("Pretraining")
    from wildear.learning.hardware import training_on
    from wildear.workflows.pretrain.choices import settle
    from wildear.workflows.pretrain.folder import train_into
    from wildear.workflows.pretrain.gathering import gather

    names = {"start_from": start_from, "teacher": teacher, "units": units}
    lengths = {"stages": stages, "minutes": minutes, "steps": steps, "batch_seconds": batch_seconds}
    options = {key: name and os.fspath(name) for key, name in names.items()} | lengths
    settings = settle(
        Path(recipe) if recipe else None, options | {"size": size, "units_layer": units_layer, "seed": seed}
    )
    folder = Path(output)
    find_material = partial(gather, as_paths(inputs), slow=slow, speed_up=speed_up)
    with training_on(device):
        train_into(folder, settings, find_material, overwrite=overwrite)
    rows = [_summary(number, stage) for number, stage in enumerate(read_card(folder).training["stages"], 1)]
    if rows and rows[-1]["loss"] >= rows[-1]["loss_before"]:
        warn(f"The last stage learned nothing, so {folder} holds the weights that it began with: train for longer.")
    return Pretrained(folder, rows)


def _summary(number: int, stage: dict[str, Any]) -> dict[str, Any]:
    first, best = stage["validations"][0], max(stage["validations"], key=lambda row: row["score"])
    return {
        "stage": number,
        "steps": stage["steps"],
        "seconds": stage["seconds"],
        "loss_before": first["held_out_loss"],
        "loss": best["held_out_loss"],
        "masked_accuracy_before": first["masked_accuracy"],
        "masked_accuracy": best["masked_accuracy"],
    }
