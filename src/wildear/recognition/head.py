"""From vectors to probabilities: all that using a probe takes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wildear.dsp.types import Floats
from wildear.errors import WildearError

ROWS_AT_ONCE = 1024
TINY = np.float32(1e-12)


@dataclass(frozen=True, eq=False, kw_only=True)
class Head:
    """With only `weights` and `bias`, a linear layer."""

    weights: Floats
    """`(width, classes)`."""
    bias: Floats
    multi_label: bool = False
    """A sigmoid a class, in place of the softmax."""
    centre: Floats | None = None
    """`(views, width)`. With `scale`, it standardises each view's vector, which then gets unit length."""
    scale: Floats | None = None

    @property
    def width(self) -> int:
        return len(self.weights)

    def probabilities(self, vectors: ArrayLike) -> Floats:
        """`(..., classes)` for `(..., width)`. It is much faster for many vectors at once."""
        given = np.asarray(vectors)
        if given.shape[-1:] != (self.width,):
            raise WildearError(f"The model takes vectors of width {self.width}, not of shape {given.shape}.")
        rows = given.reshape(-1, self.width)
        result = np.empty((len(rows), len(self.bias)), np.float32)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            logits = self.features(rows[start : start + ROWS_AT_ONCE]) @ self.weights + self.bias
            result[start : start + ROWS_AT_ONCE] = (
                (1 + np.tanh(logits / 2)) / 2 if self.multi_label else softmax(logits)
            )
        return result.reshape(*given.shape[:-1], len(self.bias))

    def features(self, rows: Floats) -> Floats:
        return rows if self.centre is None or self.scale is None else normalise(rows, self.centre, self.scale)

    def tensors(self) -> dict[str, NDArray[Any]]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: np.array(each, order="C") for name, each in values.items() if each is not None}

    @staticmethod
    def from_tensors(tensors: Mapping[str, NDArray[Any]]) -> "Head":
        arrays: dict[str, Any] = {name: each.astype(np.float32) for name, each in tensors.items()}
        arrays["multi_label"] = bool(tensors["multi_label"])
        return Head(**arrays)


def normalise(rows: Floats, centre: Floats, scale: Floats) -> Floats:
    """Each view gets unit length, so that a clip that is unusual in every way weighs no more than another."""
    standard = (rows.astype(np.float32, copy=False).reshape(len(rows), *centre.shape) - centre) / scale
    standard /= np.sqrt(np.einsum("nvw,nvw->nv", standard, standard) + TINY)[..., None]
    return standard.reshape(len(rows), centre.size)


def softmax(logits: NDArray[Any]) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True), np.float32)
