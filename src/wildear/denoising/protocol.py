"""What every denoiser offers."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from wildear.dsp.types import ArrayAudio, Audio, Floats


class Denoiser(Protocol):
    @property
    def name(self) -> str:
        """What to call the model in messages and in an output's metadata."""
        ...

    def stream(self, audio: Audio, *, threads: int) -> Iterator[Floats]:
        """Yield the denoised sound in order, as `(frames, channels)` blocks of any length.

        Together they are as long as the input, at its rate, and do not depend on `threads`.
        """
        ...


def denoise_channel(denoiser: Denoiser, samples: Floats, rate: int, *, threads: int = 1) -> Floats:
    """Run a denoiser over one `(frames,)` array."""
    return np.concatenate(list(denoiser.stream(ArrayAudio(samples[:, None], rate), threads=threads)))[:, 0]
