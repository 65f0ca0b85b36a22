"""A plot of how pretraining went."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from wildear.files import atomic

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")


def plot_curves(stages: Sequence[Mapping[str, Any]], path: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    losses, accuracies = figure.subplots(1, 2)
    for number, stage in enumerate(stages):
        rows, colour, name = stage["validations"], COLOURS[number % len(COLOURS)], f"Stage {number + 1}"
        steps = [row["step"] for row in rows]
        losses.plot(steps[1:], [row["loss"] for row in rows[1:]], ":", color=colour, label=f"{name}, training")
        losses.plot(steps, [row["held_out_loss"] for row in rows], color=colour, label=f"{name}, held out")
        accuracies.plot(steps, [100 * row["masked_accuracy"] for row in rows], color=colour, label=name)
    for axes, label in ((losses, "Loss"), (accuracies, "Held-out masked accuracy (%)")):
        axes.set(xlabel="Step", ylabel=label)
        axes.legend(frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
    with atomic(path) as partial:
        figure.savefig(partial, format="png", dpi=120)
