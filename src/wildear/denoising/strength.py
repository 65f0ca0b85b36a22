"""Taking away only part of the noise, with any denoiser."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from wildear.denoising.blocks import piece_frames
from wildear.denoising.protocol import Denoiser
from wildear.dsp.types import Audio, Floats
from wildear.errors import WildearError


@dataclass(frozen=True)
class Softened:
    """A denoiser that puts back the share `kept` of what it removes."""

    denoiser: Denoiser
    kept: float

    @property
    def name(self) -> str:
        return self.denoiser.name

    def stream(self, audio: Audio, *, threads: int) -> Iterator[Floats]:
        for recorded, cleaned in beside(audio, self.denoiser.stream(audio, threads=threads)):
            yield recorded - np.float32(1 - self.kept) * (recorded - cleaned)


def soften(denoiser: Denoiser, *, strength: float, max_attenuation: float | None) -> Denoiser:
    """Of the two limits, the one that leaves more in decides."""
    if not 0 <= strength <= 1:
        raise WildearError(f"A strength of {strength} is not possible: give 0 (no change) to 1 (all noise removed).")
    attenuation = math.inf if max_attenuation is None else max_attenuation
    if not attenuation >= 0:
        raise WildearError(f"An attenuation of {attenuation} dB is not possible: give 0 or more, such as 12.")
    kept = max(1 - strength, 10 ** (-attenuation / 20))
    return Softened(denoiser, kept) if kept else denoiser


def beside(audio: Audio, blocks: Iterable[Floats]) -> Iterator[tuple[Floats, Floats]]:
    """Pair the blocks, cut where needed, with the same frames of `audio`."""
    recorded_blocks = audio.blocks(piece_frames(audio))
    recorded = np.empty((0, audio.channels), np.float32)
    for block in blocks:
        while len(block):
            if not len(recorded):
                recorded = next(recorded_blocks)
            shared = min(len(block), len(recorded))
            yield recorded[:shared], block[:shared]
            recorded, block = recorded[shared:], block[shared:]
