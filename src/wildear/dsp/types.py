"""The shapes that sound takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Audio(Protocol):
    """Sound that can be read block by block, any number of times."""

    @property
    def rate(self) -> int: ...

    @property
    def channels(self) -> int: ...

    def blocks(self, frames: int) -> Iterator[Floats]:
        """Yield `(frames, channels)` arrays from the start. Only the last is shorter, and none is empty."""
        ...


@dataclass(frozen=True)
class ArrayAudio:
    """`Audio` that is already in memory, as `(frames, channels)`."""

    samples: Floats
    rate: int

    @property
    def channels(self) -> int:
        return int(self.samples.shape[1])

    def blocks(self, frames: int) -> Iterator[Floats]:
        return (self.samples[start : start + frames] for start in range(0, len(self.samples), frames))
