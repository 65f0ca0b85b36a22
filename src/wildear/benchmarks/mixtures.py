"""The Biodenoising benchmark's protocol: which call meets which noise, where, and how loud."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from wildear.benchmarks.sources import Source
from wildear.dsp.mixing import repeat_to, scale_to_snr
from wildear.dsp.resampling import fit_length
from wildear.dsp.types import Floats
from wildear.errors import WildearError

RATES = (16_000, 48_000)
SEED = 42
SNR_RANGE = (-5.0, 10.0)
FIXED_SNRS = (-5, 0, 5, 10)
SETS = ("small", "large", *map(str, FIXED_SNRS))
SHORTEST_SECONDS = 4
_CACHED_SOURCES = 64  # the large set runs through every noise for each call


class Sounds(NamedTuple):
    clean: Floats
    noise: Floats
    """Cut to length, but not scaled to the signal-to-noise ratio."""
    noisy: Floats


class Mixture(Protocol):
    @property
    def set(self) -> str: ...

    @property
    def scene(self) -> str: ...

    @property
    def filename(self) -> str: ...

    @property
    def rate(self) -> int: ...

    def load(self) -> Sounds: ...


def mix(clean: Floats, noise: Floats, snr_db: float) -> tuple[Floats, float]:
    """The mixture, and the gain that kept it within full scale."""
    noisy = clean + scale_to_snr(noise, clean, snr_db)
    peak = max(np.abs(noisy).max(), np.float32(1))
    return noisy / peak, float(1 / peak)


@dataclass(frozen=True)
class Recipe:
    """A mixture that is made when it is needed."""

    set: str
    index: int
    rate: int
    call: Source
    noise: Source
    snr: float
    frames: int
    noise_offset: int
    read: Callable[[Source, int], Floats] = field(compare=False, repr=False)

    @property
    def scene(self) -> str:
        return self.call.scene

    @property
    def filename(self) -> str:
        return f"{self.index}_{self.scene}.wav"

    def load(self) -> Sounds:
        clean = fit_length(self.read(self.call, self.rate), self.frames)
        noise = repeat_to(self.read(self.noise, self.rate)[self.noise_offset :], self.frames)
        if not noise.any():
            raise WildearError(f"{self.noise.recording.path} is silent for as long as a call: cut the silence out.")
        return Sounds(clean, noise, mix(clean, noise, self.snr)[0])


def choose_sets(names: Iterable[str | int]) -> list[str]:
    """Check the names of sets, and put them in the table's order. `fixed` stands for all four fixed ratios."""
    chosen = {str(name) for name in ([names] if isinstance(names, str) else names)}
    if unknown := chosen - {*SETS, "fixed"}:
        raise WildearError(f"There is no set {min(unknown)!r}: choose from {', '.join(SETS)} and fixed.")
    return [name for name in SETS if name in chosen or ("fixed" in chosen and name not in ("small", "large"))]


def check_rate(rate: int) -> None:
    if rate not in RATES:
        raise WildearError(f"The data sets are not defined at {rate} Hz: choose {' or '.join(map(str, RATES))}.")


def plan_mixtures(calls: list[Source], noises: list[Source], *, seed: int) -> list[Recipe]:
    """Every set at both rates. They draw on one generator, so a set is the same whichever others are used."""
    if seed < 0:
        raise WildearError(f"The seed is {seed}: give 0 or more.")
    random = np.random.default_rng(seed)
    read = lru_cache(_CACHED_SOURCES)(Source.load)
    return [
        recipe
        for rate in RATES
        for scene in sorted({call.scene for call in calls})
        for recipe in _plan_scene(calls, noises, scene, rate, random, read)
    ]


def _plan_scene(
    all_calls: list[Source],
    all_noises: list[Source],
    scene: str,
    rate: int,
    random: Generator,
    read: Callable[[Source, int], Floats],
) -> list[Recipe]:
    calls, noises = (
        sorted((each for each in sources if each.scene == scene), key=lambda each: -each.recording.duration)
        for sources in (all_calls, all_noises)
    )
    small_snrs = random.uniform(*SNR_RANGE, len(calls))
    large_snrs = random.uniform(*SNR_RANGE, len(calls) * len(noises))

    def recipe(set_name: str, index: int, call: Source, noise: Source, snr: float) -> Recipe:
        frames = max(call.frames(rate), SHORTEST_SECONDS * rate)
        spare = noise.frames(rate) - frames
        offset = int(random.uniform() * spare) if spare > 0 else 0
        return Recipe(set_name, index, rate, call, noise, float(snr), frames, offset, read)

    small = [
        recipe("small", all_calls.index(call), call, noises[place % len(noises)], small_snrs[place])
        for place, call in enumerate(calls)
    ]
    large = [recipe("large", index, *pair, large_snrs[index]) for index, pair in enumerate(product(calls, noises))]
    return small + large + [replace(each, set=str(snr), snr=float(snr)) for snr in FIXED_SNRS for each in small]
