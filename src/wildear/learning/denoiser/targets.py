"""Pseudo-clean targets, and how far each can be trusted."""

from collections.abc import Callable

import numpy as np

from wildear.denoising.protocol import Denoiser, denoise_channel
from wildear.dsp.excerpts import excerpt_centres, span_around
from wildear.dsp.metrics import decibels, energy
from wildear.dsp.resampling import change_speed, fit_length
from wildear.dsp.types import Floats
from wildear.learning.corpus import Spot

Teacher = Callable[[Floats, int], Floats]

SLOWDOWNS = (2, 3, 4)
MURKY_DB, CLEAR_DB = 7.0, 20.0
ALREADY_CLEAN_DB = 24.0


def no_teacher(samples: Floats, rate: int) -> Floats:
    """The paper's baseline: the noisy recording is its own target."""
    return samples


def plain(denoiser: Denoiser) -> Teacher:
    return lambda samples, rate: denoise_channel(denoiser, samples, rate)


def time_scaled(teacher: Teacher) -> Teacher:
    """Slowed down, an animal is nearer to the speech that a teacher may know. Average over three such speeds."""

    def teach(samples: Floats, rate: int) -> Floats:
        restored = [change_speed(teacher(change_speed(samples, 1 / factor), rate), factor) for factor in SLOWDOWNS]
        return np.asarray(np.mean([fit_length(each, len(samples)) for each in restored], axis=0), np.float32)

    return teach


def removed_db(target: Floats, recorded: Floats) -> float:
    """How far the target stands above what the teacher took away."""
    return decibels(energy(target), energy(recorded - target))


def clarity_db(target: Floats, recorded: Floats) -> float:
    """About the SNR where the target lies: noise that the teacher took from other bands and times does not count."""
    return decibels(energy(target), abs(float(target @ (recorded - target))))


def call_spots(target: Floats, recorded: Floats, frames: int, *, select_clear: bool) -> list[Spot]:
    """Where the calls are. Where the teacher left little but a residue of noise, there is none."""
    spots = []
    for centre in excerpt_centres(target, frames):
        span = span_around(centre, frames // 2, len(target))
        trust = (clarity_db(target[span], recorded[span]) - MURKY_DB) / (CLEAR_DB - MURKY_DB) if select_clear else 1
        if trust > 0:
            weight = min(trust, 1) ** 2 * min(len(target) / frames, 1) ** 0.5
            spots.append(Spot(centre, weight, removed_db(target[span], recorded[span])))
    return spots
