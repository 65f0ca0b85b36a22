"""Scores a step, for sound of any length."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import numpy as np

from wildear.dsp.types import Floats
from wildear.recognition.detection.features import Features
from wildear.recognition.detection.network import Network, sigmoid
from wildear.recognition.detection.peaks import Decoding

WINDOWS_AT_ONCE = 8


@dataclass(frozen=True, eq=False)
class FrameModel:
    features: Features
    networks: tuple[Network, ...]
    """Their scores are averaged."""
    decoding: Decoding
    thresholds: tuple[float, ...]

    def scores(self, windows: Iterable[Floats]) -> Iterator[Floats]:
        """`(steps, channels, 2, classes)` blocks, from the `(steps, channels, width)` features of each window.

        The networks look across the windows' edges, and the blocks lie on a fixed grid.
        """
        reach, remaining, held = self.networks[0].reach, iter(windows), None
        while rows := list(islice(remaining, WINDOWS_AT_ONCE)):
            silence = np.zeros((reach, *rows[0].shape[1:]), np.float32)
            held = np.concatenate([silence if held is None else held, *rows])
            if len(held) > 2 * reach:
                yield score_steps(self.networks, held)
                held = held[-2 * reach :]
        if held is not None:
            yield score_steps(self.networks, np.concatenate([held, silence]))

    def settings(self) -> dict[str, Any]:
        grid = {name: getattr(self.features, name) for name in ("rate", "samples", "steps")}
        return {"grid": grid, "decoding": asdict(self.decoding), "thresholds": list(self.thresholds)}

    def tensors(self) -> dict[str, Floats]:
        weights = {name: np.stack([each.weights[name] for each in self.networks]) for name in self.networks[0].weights}
        return {**weights, "projection": self.features.projection, "centre": self.features.centre}

    @staticmethod
    def of(settings: Mapping[str, Any], tensors: Mapping[str, Floats]) -> "FrameModel":
        weights = dict(tensors)
        features = Features(**settings["grid"], projection=weights.pop("projection"), centre=weights.pop("centre"))
        count = len(weights["first"])
        networks = tuple(Network({name: each[index] for name, each in weights.items()}) for index in range(count))
        thresholds = tuple(map(float, settings["thresholds"]))
        return FrameModel(features, networks, Decoding(**settings["decoding"]), thresholds)


def score_steps(networks: Sequence[Network], rows: Floats) -> Floats:
    """`(steps, lanes, 2, classes)` for `(reach + steps + reach, lanes, width)`."""
    _, lanes, width = rows.shape
    logits = np.mean([each.logits(rows.reshape(-1, width), lanes) for each in networks], axis=0)
    return sigmoid(logits).reshape(-1, lanes, 2, logits.shape[1] // 2)
