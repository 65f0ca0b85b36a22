"""From frames to one vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wildear.dsp.types import Floats

Statistic = Literal["mean", "deviation", "minimum", "maximum"]
Pooling = Literal["layers", "last"]
"""The mean and deviation of several layers, or the paper's mean of the last."""


@dataclass(frozen=True)
class Summary:
    """Statistics of some frames. Two of them merge into what all their frames would give."""

    weight: float
    values: dict[Statistic, Floats]

    @staticmethod
    def of(
        frames: Floats, statistics: Sequence[Statistic], *, weight: float, emphasis: Floats | None = None
    ) -> "Summary":
        """`emphasis` says how much each frame counts. By default all count once."""
        emphasis = np.ones(len(frames), np.float32) if emphasis is None else emphasis
        shares = emphasis / emphasis.sum()
        values: dict[Statistic, Floats] = {"mean": shares @ frames}
        if "deviation" in statistics:
            centred = frames - values["mean"]
            values["deviation"] = np.sqrt(shares @ np.square(centred, out=centred))
        if "minimum" in statistics:
            values["minimum"] = frames.min(axis=0)
        if "maximum" in statistics:
            values["maximum"] = frames.max(axis=0)
        return Summary(weight * float(emphasis.mean()), values)

    def merge(self, other: "Summary") -> "Summary":
        ours, theirs = self.values, other.values
        share = other.weight / (self.weight + other.weight)
        step = theirs["mean"] - ours["mean"]
        values: dict[Statistic, Floats] = {"mean": ours["mean"] + share * step}
        if "deviation" in ours:
            within = (1 - share) * ours["deviation"] ** 2 + share * theirs["deviation"] ** 2
            values["deviation"] = np.sqrt(within + share * (1 - share) * step**2)
        if "minimum" in ours:
            values["minimum"] = np.minimum(ours["minimum"], theirs["minimum"])
        if "maximum" in ours:
            values["maximum"] = np.maximum(ours["maximum"], theirs["maximum"])
        return Summary(self.weight + other.weight, values)

    @property
    def vector(self) -> Floats:
        return np.concatenate(list(self.values.values()), dtype=np.float32)
