"""The noisereduce library with its default settings: the paper's baseline, and one of its teachers."""

from collections.abc import Iterator

import numpy as np

from wildear.denoising.blocks import in_blocks
from wildear.dsp.types import Audio, Floats
from wildear.errors import require_training

CHUNK, CONTEXT = 600_000, 30_000  # the library's own
RATES = (5120, 256_000)  # outside these, its smoothing spans less than one bin or frame, and it raises


class NoiseReduce:
    name = "noisereduce"

    def __init__(self) -> None:
        require_training("noisereduce")

    def stream(self, audio: Audio, *, threads: int) -> Iterator[Floats]:
        from noisereduce import reduce_noise

        rate = min(max(audio.rate, RATES[0]), RATES[1])

        def gate(samples: Floats, keep: slice) -> Floats:
            with np.errstate(invalid="ignore", divide="ignore"):  # digital silence is 0 / 0 to it
                gated = reduce_noise(y=samples, sr=rate, chunk_size=None)
            return np.asarray(np.nan_to_num(gated[keep]), np.float32)

        return in_blocks(audio, gate, frames=CHUNK, reach=CONTEXT, threads=threads)
