"""The stretch of a recording that a report shows, and how far its noise went down."""

import math
from dataclasses import dataclass

import numpy as np

from wildear.dsp.metrics import decibels
from wildear.dsp.types import Floats
from wildear.recordings.reader import Recording
from wildear.workflows.report.listening import playing_speed

EXCERPT_SECONDS = 8.0  # of listening, like the frame below
FRAME_SECONDS = 0.02
MOST_CANDIDATES = 60
BACKGROUND_PERCENTILE = 10
SILENT_POWER = 1e-15  # less than one step of 24 bits


@dataclass(frozen=True)
class Excerpt:
    """The same `(frames,)` of one channel, before and after denoising."""

    before: Floats
    after: Floats
    rate: int
    start: float
    channel: int

    @property
    def end(self) -> float:
        return self.start + len(self.before) / self.rate

    def noise_reduction(self) -> float | None:
        """The fall of the background level (L90) in decibels. None if the excerpt is digital silence."""
        before, after = _frame_powers(self.before, self.rate), _frame_powers(self.after, self.rate)
        sounding = before > SILENT_POWER  # a recorder's padding is not its background
        if not sounding.any():
            return None
        return decibels(*(float(np.percentile(power[sounding], BACKGROUND_PERCENTILE)) for power in (before, after)))


def busiest_excerpt(recording: Recording, denoised: Recording) -> Excerpt:
    """Of evenly spaced stretches, the one and the channel in which the denoiser kept the most sound."""
    seconds = min(EXCERPT_SECONDS * playing_speed(denoised.rate), denoised.duration)
    spare = denoised.duration - seconds
    candidates = [
        # Amplitudes are averaged and not powers, so that one knock does not outweigh a bout of calls.
        (float(np.sqrt(_frame_powers(samples, denoised.rate)).mean()), float(start), channel)
        for start in np.linspace(0, spare, min(math.ceil(2 * spare / seconds) + 1, MOST_CANDIDATES))
        for channel, samples in enumerate(denoised.read(start, start + seconds).T)
    ]
    _, start, channel = max(candidates, key=lambda candidate: candidate[0])
    before, after = (each.read(start, start + seconds)[:, channel] for each in (recording, denoised))
    return Excerpt(before - before.mean(), after - after.mean(), denoised.rate, start, channel)


def _frame_powers(samples: Floats, rate: int) -> Floats:
    """Each frame's variance, since a recorder's constant offset is not sound."""
    frame = min(max(round(FRAME_SECONDS * playing_speed(rate) * rate), 1), len(samples))
    return np.asarray(samples[: len(samples) // frame * frame].reshape(-1, frame).var(axis=1))
