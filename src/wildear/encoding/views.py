"""The ways in which an encoder can be given a recording: as it is, slowed, sped up or denoised."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from wildear.denoising.protocol import Denoiser
from wildear.dsp.resampling import resample_blocks
from wildear.dsp.types import Audio, Floats
from wildear.errors import WildearError
from wildear.models.catalogue import FIRST_DENOISER, SHIPPED_DENOISERS

READ_SAMPLES = 1 << 18
LARGEST_FACTOR = 256


@dataclass(frozen=True)
class View:
    speed: float = 1.0
    """As on a tape: at 0.5, sound is twice as long and an octave lower."""
    denoise: bool = False

    @staticmethod
    def of(*, slow: float | None = None, speed_up: float | None = None, denoise: bool = False) -> "View":
        if slow is not None and speed_up is not None:
            raise WildearError("Sound cannot be both slowed and sped up: give --slow or --speed-up.")
        for factor in (slow, speed_up):
            if factor is not None and not 1 <= factor <= LARGEST_FACTOR:
                raise WildearError(f"A factor of {factor} is not possible: give 1 to {LARGEST_FACTOR}, such as 8.")
        return View((speed_up or 1.0) / (slow or 1.0), denoise)

    def __str__(self) -> str:
        pace = f"slowed {1 / self.speed:g} times" if self.speed < 1 else f"sped up {self.speed:g} times"
        return " and ".join(["denoised"] * self.denoise + [pace] * (self.speed != 1)) or "plain"

    def hear(self, audio: Audio, rate: int, *, time_expansion: float = 1.0, threads: int = 1) -> Iterator[Floats]:
        """`(frames, channels)` blocks for an encoder of this `rate`. A time-expanded file gets its true speed back."""
        frames = max(READ_SAMPLES // audio.channels, 1)
        blocks = _denoiser().stream(audio, threads=threads) if self.denoise else audio.blocks(frames)
        played = audio.rate * time_expansion * self.speed
        if math.isclose(played, rate):
            return blocks
        step = math.ceil(frames * min(played / rate, 1))  # slowing multiplies a block's size
        pieces = (block[start : start + step] for block in blocks for start in range(0, len(block), step))
        return resample_blocks(pieces, played, rate)


PLAIN = View()


@cache
def _denoiser() -> Denoiser:
    from wildear.denoising.mask import MaskDenoiser

    return MaskDenoiser(SHIPPED_DENOISERS[FIRST_DENOISER])
