"""Crops of equal length, so that no batch is padded, and the noisy versions that a student hears."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from wildear.dsp.mixing import colour_randomly, log_uniform, repeat_to, scale_to_snr
from wildear.dsp.resampling import change_speed
from wildear.dsp.types import Floats
from wildear.encoding.front_ends import RATE
from wildear.learning.corpus import Excerpt, Pool
from wildear.learning.encoder.recipe import Augment

LENGTH_STEP = RATE // 2  # few lengths mean few kernels to compile
TRIES = 6
SAME_SOURCE = 0.5
SHORT_SHARE = 0.4  # of the usual length, in every other batch for contrast, which gains from more crops
PARTNER_SPEED = 1.04


class Crop(NamedTuple):
    excerpt: Excerpt
    speed: float
    samples: Floats


@dataclass(frozen=True)
class Cropper:
    pool: Pool
    noise: Pool
    augment: Augment
    crop_seconds: float

    def crops(self, seconds: float, random: Generator, *, alike: bool = False) -> list[Crop]:
        """About `seconds` in all, each as long as the first. If `alike`, many are of one source: hard to tell apart."""
        first = self.pool.draw(random)
        longest = min(self.crop_seconds, seconds) * (SHORT_SHARE if alike and random.random() < 0.5 else 1)
        length = min(max(first.frames // LENGTH_STEP, 1) * LENGTH_STEP, round(longest * RATE))
        crops = []
        for number in range(max(round(seconds * RATE / length), 1)):
            pool = self._sources[first.source] if alike and random.random() < SAME_SOURCE else self.pool
            excerpt = pool.draw(random) if number else first
            for _ in range(TRIES):
                if excerpt.frames < length:
                    excerpt = max(excerpt, pool.draw(random), key=lambda each: each.frames)
            speed = log_uniform(1 / self.augment.speed, self.augment.speed, random)
            crops.append(Crop(excerpt, speed, self._read(excerpt, length, speed, random)))
        return crops

    def partner(self, crop: Crop, random: Generator) -> Floats:
        """Another place in the same clip, at nearly the same speed, and always in other noise."""
        spots = self._clips[crop.excerpt.file, crop.excerpt.offset]
        speed = crop.speed * log_uniform(1 / PARTNER_SPEED, PARTNER_SPEED, random)
        samples = self._read(spots[random.integers(len(spots))], len(crop.samples), speed, random)
        return self._disturb(samples, random)

    def as_heard(self, crop: Crop, random: Generator) -> Floats:
        return self._disturb(crop.samples, random) if random.random() < self.augment.noisy else crop.samples

    def _disturb(self, samples: Floats, random: Generator) -> Floats:
        noise = self.noise.draw(random).read(self.noise.folder, len(samples), shift=int(random.integers(-RATE, RATE)))
        mixed = samples + scale_to_snr(repeat_to(noise, len(samples)), samples, random.uniform(*self.augment.snr_db))
        spread = self.augment.colour_db
        return colour_randomly(mixed, RATE, spread, random.normal(0, spread / 3), random) if spread else mixed

    def _read(self, excerpt: Excerpt, length: int, speed: float, random: Generator) -> Floats:
        frames = math.ceil(length * speed)
        samples = excerpt.read(self.pool.folder, frames, shift=int(random.uniform(-0.45, 0.45) * frames))
        samples = repeat_to(change_speed(samples, speed), length)
        return samples + np.float32(1e-6) * random.standard_normal(length, np.float32) if not samples.any() else samples

    @cached_property
    def _clips(self) -> dict[tuple[str, int], list[Excerpt]]:
        clips = defaultdict(list)
        for excerpt in self.pool.excerpts:
            clips[excerpt.file, excerpt.offset].append(excerpt)
        return clips

    @cached_property
    def _sources(self) -> dict[str, Pool]:
        sources = defaultdict(list)
        for excerpt in self.pool.excerpts:
            sources[excerpt.source].append(excerpt)
        return {source: Pool(self.pool.folder, excerpts, {}) for source, excerpts in sources.items()}
