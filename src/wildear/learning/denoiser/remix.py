"""Training examples: a pseudo-clean call, stretched and reverberated, in noise that it never met."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from wildear.denoising.grid import apparent_rate
from wildear.dsp.metrics import TINY, decibels, energy
from wildear.dsp.mixing import (
    colour_randomly,
    fade,
    filter_by,
    join,
    log_uniform,
    pad_randomly,
    peak_normalise,
    repeat_to,
    scale_to_snr,
    wander,
)
from wildear.dsp.resampling import fit_length, resample
from wildear.dsp.types import Floats
from wildear.learning.corpus import Pool
from wildear.learning.denoiser.recipe import Remix

ATTEMPTS = 20
CROSSFADE_SECONDS = 0.02
SMALLEST_SHARE_IN_BAND = 0.2


@dataclass(frozen=True)
class Remixer:
    calls: Pool
    noises: Pool
    impulses: Pool
    settings: Remix

    def example(self, frames: int, rate: int, random: Generator) -> tuple[Floats, Floats]:
        """A mixture and its target."""
        settings = self.settings
        if frames > 3 * apparent_rate(rate) and random.random() < settings.scene_change:
            cut = int(frames * random.uniform(0.25, 0.75))
            before, after = self.example(cut, rate, random), self.example(frames - cut, rate, random)
            return np.concatenate([before[0], after[0]]), np.concatenate([before[1], after[1]])

        kind = random.random()
        if kind < settings.noise_only:
            mixture, call = self.noise(frames, rate, random), np.zeros(frames, np.float32)
        else:
            mixture = call = self.call(frames, rate, random)
            if random.random() < settings.second_call:
                mixture = call = call + scale_to_snr(self.call(frames, rate, random), call, random.uniform(0, 15))
            if kind < 1 - settings.call_only:
                low, high = settings.snr_db
                if random.random() < settings.faint_noise:
                    low, high = high, high + 15
                mixture = call + scale_to_snr(self.noise(frames, rate, random), call, random.uniform(low, high))
        gain = np.float32(random.uniform(0.5, 1) / (np.abs(mixture).max() + TINY))
        return mixture * gain, call * gain

    def call(self, frames: int, rate: int, random: Generator) -> Floats:
        settings = self.settings
        call = self.draw(self.calls, frames, rate, settings.call_speed, random)
        if len(call) < frames:
            if random.random() < settings.repeat:
                gap = np.zeros(int(len(call) * random.random() * settings.vary), np.float32)
                call = repeat_to(np.concatenate([call, gap]), frames)
            else:
                call = pad_randomly(call, frames, random)
        if self.impulses and random.random() < settings.reverberation:
            call = filter_by(call, self.impulse(rate, random))
        if random.random() < 0.3 * self.settings.vary:
            call = colour_randomly(call, rate, 4, 0, random)
        if random.random() < 0.15 * self.settings.vary:  # an animal that calls once, in a long wait
            keep = int(frames * random.uniform(0.15, 0.6))
            start = max(int(np.abs(call).argmax() - keep * random.uniform(0.1, 0.9)), 0)
            call = pad_randomly(fade(call[start : start + keep], keep // 8), frames, random)
        return peak_normalise(call)

    def impulse(self, rate: int, random: Generator) -> Floats:
        excerpt = self.impulses.draw(random)
        response = resample(excerpt.read(self.impulses.folder, excerpt.frames), excerpt.rate, apparent_rate(rate))
        if random.random() < 0.8 * self.settings.vary:  # nearer and drier than where the response was measured
            direct = int(np.abs(response).argmax())
            response *= np.float32(log_uniform(0.1, 1, random) / np.sqrt(energy(response)))
            response[direct] += np.copysign(1, response[direct])
        return response

    def noise(self, frames: int, rate: int, random: Generator) -> Floats:
        noise = self.noise_layer(frames, rate, random)
        if random.random() < self.settings.second_noise:
            noise = noise + scale_to_snr(self.noise_layer(frames, rate, random), noise, random.uniform(0, 15))
        if random.random() < 0.7 * self.settings.vary:
            noise = colour_randomly(noise, rate, random.uniform(1, 6), random.uniform(-3, 1.5), random)
        if random.random() < 0.2 * self.settings.vary:
            noise = noise * np.exp(random.uniform(0.2, 0.8) * wander(frames, random.uniform(1, 6), random))
        return noise

    def noise_layer(self, frames: int, rate: int, random: Generator) -> Floats:
        """One noise. A short one is followed by others at its level, since a loop would be easy to recognise."""
        overlap = int(CROSSFADE_SECONDS * apparent_rate(rate))
        noise = self.draw(self.noises, frames, rate, self.settings.noise_speed, random)
        for _ in range(ATTEMPTS):
            if len(noise) >= frames:
                break
            more = self.draw(self.noises, frames - len(noise) + 2 * overlap, rate, self.settings.noise_speed, random)
            noise = join([noise, scale_to_snr(more, noise, decibels(len(noise), len(more)))], overlap)
        return repeat_to(noise, frames)

    def draw(self, pool: Pool, frames: int, rate: int, widest_speed: float, random: Generator) -> Floats:
        """Up to `frames` samples of a random excerpt, played up to `widest_speed` times faster or slower."""
        for _ in range(ATTEMPTS):
            excerpt = pool.draw(random)
            played_rate = excerpt.rate * widest_speed ** random.uniform(-1, 1)
            needed = int(frames * played_rate / rate) + 2
            samples = excerpt.read(pool.folder, needed, shift=int(needed * random.uniform(-0.4, 0.4)))
            played = resample(samples, played_rate, rate)[:frames]
            # A sound that lies above this rate's band would leave only its dregs.
            if energy(played) * played_rate / rate > SMALLEST_SHARE_IN_BAND * energy(samples) > 0:
                break
        return fit_length(played, max(len(played), 1))
