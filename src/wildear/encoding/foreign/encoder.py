"""What foreign networks share: their conventions, and fitting sound to the length that they take."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wildear.dsp.mixing import peak_normalise
from wildear.dsp.resampling import fit_length
from wildear.dsp.types import Floats
from wildear.encoding.encoder import Encoder
from wildear.errors import WildearError

WINDOW, LONGEST = 3.0, 10.0  # seconds, for a network that takes any length
LOWEST_HZ = 50.0
DITHER = 1e-5  # less than one step of 16-bit sound


@dataclass(frozen=True)
class Conventions:
    """What a graph does not say of itself."""

    name: str
    rate: int
    samples: int | None = None
    """In a window. None if it takes any number."""
    width: int | None = None
    highest_hz: float = math.inf
    peak: float | None = None
    """The level that it was trained at, unless it sets its own."""
    terms: str = ""


PERCH_2 = Conventions("Perch 2", 32_000, 160_000, 1536, peak=0.25)
BIRDNET_2 = Conventions("BirdNET 2.4", 48_000, 144_000, 1024, highest_hz=15_000, terms="CC BY-NC-SA 4.0")
BIRDNET_3 = Conventions("BirdNET 3.0", 32_000, 96_000, 1280)
AVES = Conventions("AVES", 16_000)


@dataclass(frozen=True, kw_only=True)
class ForeignEncoder(Encoder):
    path: Path
    conventions: Conventions
    shortest: int
    """Samples that the network needs."""
    gives_frames: bool
    """Otherwise it gives one vector, which counts as a single frame."""

    @abstractmethod
    def run(self, samples: Floats) -> Floats:
        """`(frames, frame_width)` for a length that the network takes."""

    def encode(self, samples: Floats) -> Floats:
        sound = np.ascontiguousarray(samples, np.float32)
        if self.conventions.peak:
            sound = peak_normalise(sound - sound.mean()) * np.float32(self.conventions.peak)
        # Frames of padding can be dropped. A single vector hears all, and is nearest the truth for repeated sound.
        length = max(len(sound), self.shortest)
        sound = fit_length(sound, length) if self.gives_frames else np.resize(sound, length)
        frames = self.run(sound)
        if not np.isfinite(frames).all():  # some networks divide by the level of digital silence
            frames = self.run(sound + faint_noise(length))
        if not np.isfinite(frames).all():
            raise WildearError(f"{self.path} gives values that are not numbers: export it again, or choose another.")
        return frames[: math.ceil(len(frames) * len(samples) / length)]


def faint_noise(length: int, level: float = DITHER) -> Floats:
    return np.random.default_rng(0).standard_normal(length, np.float32) * np.float32(level)


def described(path: Path, digest: str, conventions: Conventions) -> dict[str, Any]:
    """The fields of a `ForeignEncoder` that follow from its file and its conventions."""
    rate, samples = conventions.rate, conventions.samples
    return {
        "name": conventions.name,
        "source": str(path) if conventions in (PERCH_2, BIRDNET_2, BIRDNET_3, AVES) else f"{path}@{rate}",
        "fingerprint": f"{digest}-{rate}",
        "rate": rate,
        "window": samples / rate if samples else WINDOW,
        "longest": samples / rate if samples else LONGEST,
        "band": (min(LOWEST_HZ, rate / 320), min(conventions.highest_hz, rate / 2)),
        "terms": conventions.terms,
        "path": path,
        "conventions": conventions,
    }
