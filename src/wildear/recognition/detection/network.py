"""A small residual network of dilated convolutions along time, in NumPy so that training needs no PyTorch.

Rows are steps in order of time, with `lanes` sequences interleaved, so that a shift in time is a plain slice.
Nothing is padded: the output is `reach` steps shorter than the input at either end.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from wildear.dsp.types import Floats

HIDDEN = 48
Weights = dict[str, Floats]


@dataclass(frozen=True)
class Network:
    weights: Weights

    @staticmethod
    def begin(width: int, outputs: int, depth: int, random: Generator) -> "Network":
        shapes = {"first": (width, HIDDEN), "middle": (depth, 3, HIDDEN, HIDDEN), "last": (HIDDEN, outputs)}
        scales = {"first": width**-0.5, "middle": (6 * HIDDEN) ** -0.5, "last": 0.01}
        weights = {name: random.normal(0, scales[name], shape) for name, shape in shapes.items()}
        weights |= {
            "first_bias": np.zeros(HIDDEN),
            "middle_bias": np.zeros((depth, HIDDEN)),
            "last_bias": np.full(outputs, -2.0),
        }
        return Network({name: values.astype(np.float32) for name, values in weights.items()})

    @property
    def reach(self) -> int:
        return int(2 ** len(self.weights["middle"]) - 1)

    def logits(self, rows: Floats, lanes: int = 1, trace: list[Floats] | None = None) -> Floats:
        """`trace` is filled with what `gradients` needs."""
        weights = self.weights
        hidden = rows @ weights["first"]
        hidden += weights["first_bias"]
        for layer, (before, here, after) in enumerate(weights["middle"]):
            shift = lanes << layer
            added = hidden[: -2 * shift] @ before
            added += hidden[shift:-shift] @ here
            added += hidden[2 * shift :] @ after
            added += weights["middle_bias"][layer]
            np.maximum(added, 0, out=added)
            if trace is not None:
                trace += [hidden, added > 0]
            added += hidden[shift:-shift]
            hidden = added
        if trace is not None:
            trace.append(hidden)
        return hidden @ weights["last"] + weights["last_bias"]

    def gradients(self, rows: Floats, lanes: int, trace: list[Floats], slope: Floats) -> Weights:
        """Of a loss whose gradient at the logits is `slope`."""
        weights = self.weights
        found = {name: np.empty_like(values) for name, values in weights.items()}
        found["last"], found["last_bias"] = trace[-1].T @ slope, slope.sum(axis=0)
        slope = slope @ weights["last"].T
        for layer in reversed(range(len(weights["middle"]))):
            hidden, shift = trace[2 * layer], lanes << layer
            gated = slope * trace[2 * layer + 1]
            found["middle_bias"][layer] = np.ones(len(gated), gated.dtype) @ gated
            earlier = np.zeros_like(hidden)
            earlier[shift:-shift] = slope
            for tap in range(3):
                span = slice(tap * shift, tap * shift + len(gated))
                found["middle"][layer, tap] = hidden[span].T @ gated
                earlier[span] += gated @ weights["middle"][layer, tap].T
            slope = earlier
        found["first"], found["first_bias"] = rows.T @ slope, slope.sum(axis=0)
        return found


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.maximum(logits, -60))), np.float32)
