"""Excerpts as the encoder hears them: as they are, and in varied copies that make few labels go further."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from wildear.annotations.event import Event
from wildear.dsp.mixing import colour_randomly, peak_normalise, repeat_to, scale_to_snr
from wildear.dsp.resampling import change_speed
from wildear.dsp.types import ArrayAudio, Floats
from wildear.encoding.views import View
from wildear.recognition.detection.excerpts import Excerpt

OCTAVES = 0.06  # by which a copy may be higher or lower
MADE_NOISE_DB, FIELD_NOISE_DB = (5, 35), (-3, 18)  # the excerpt's level over the noise's


@dataclass(frozen=True)
class Take:
    excerpt: Excerpt
    stored: NDArray[np.float16]
    calls: tuple[Event, ...]
    """In seconds as the encoder hears them, as are the unknown spans."""
    unknown: tuple[tuple[float, float], ...]
    lead: int = 0
    """Samples in a first, shorter window, which moves the others against the calls."""
    is_copy: bool = False
    peak: float = 1.0

    @staticmethod
    def of(excerpt: Excerpt, audio: ArrayAudio, view: View, rate: int) -> "Take":
        blocks = view.hear(audio, rate, time_expansion=excerpt.time_expansion)
        heard = np.concatenate([np.empty((0, 1), np.float32), *blocks])[:, 0]
        return Take(excerpt, np.empty(0, np.float16), excerpt.calls, excerpt.unknown)._with(heard, view.speed)

    @property
    def samples(self) -> Floats:
        return self.stored.astype(np.float32) * np.float32(self.peak)

    def windows(self, length: int) -> list[tuple[int, Floats]]:
        """Each with its first sample."""
        samples = self.samples
        starts = [*([0] if self.lead else []), *range(self.lead, len(samples), length)]
        return [(start, samples[start:end]) for start, end in zip(starts, [*starts[1:], len(samples)], strict=True)]

    def varied(self, rate: int, leads: Sequence[int], field: Sequence["Take"], random: Generator) -> "Take":
        """Recoloured, in other noise, and, if there are `leads` to choose from, a little faster or slower."""
        speed = 2 ** random.uniform(-OCTAVES, OCTAVES) if leads else 1.0
        sound = colour_randomly(change_speed(self.samples, speed), rate, 3, random.normal(), random)
        if field:
            noise = field[int(random.integers(len(field)))].samples
            noise, levels = repeat_to(np.roll(noise, random.integers(len(noise))), len(sound)), FIELD_NOISE_DB
        else:
            white = random.standard_normal(len(sound), np.float32)
            noise, levels = colour_randomly(white, rate, 4, random.uniform(-5, 0), random), MADE_NOISE_DB
        mixed = sound + scale_to_snr(noise, sound, random.uniform(*levels))
        lead = int(random.choice(leads)) if leads else 0
        return replace(self._with(mixed, speed), lead=lead if lead < len(mixed) else 0, is_copy=True)

    def without_sound(self) -> "Take":
        return replace(self, stored=np.empty(0, np.float16))

    def _with(self, samples: Floats, speed: float) -> "Take":
        samples = samples if len(samples) else np.zeros(1, np.float32)
        return replace(
            self,
            stored=peak_normalise(samples).astype(np.float16),
            peak=float(np.abs(samples).max()),
            calls=scaled_calls(self.calls, 1 / speed),
            unknown=scaled_spans(self.unknown, 1 / speed),
        )


def scaled_calls(calls: Sequence[Event], factor: float) -> tuple[Event, ...]:
    return tuple(Event(call.start * factor, call.end * factor, call.label, unsure=call.unsure) for call in calls)


def scaled_spans(spans: Sequence[tuple[float, float]], factor: float) -> tuple[tuple[float, float], ...]:
    return tuple((start * factor, end * factor) for start, end in spans)


def count_copies(seconds: float, *, has_field: bool) -> int:
    """Of each take with calls, which last `seconds` in all: enough to make about half an hour."""
    return int(np.clip(math.floor(1800 / seconds), has_field, 6 if has_field else 3))
