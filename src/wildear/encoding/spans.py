"""One vector for a stretch of a recording, such as an annotated call."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wildear.dsp.types import ArrayAudio, Audio, Floats
from wildear.encoding.encoder import Encoder
from wildear.encoding.views import PLAIN, View
from wildear.errors import WildearError
from wildear.recordings.reader import Recording

NOISE_CONTEXT = 2.0  # seconds on either side, from which the denoiser learns the noise
LONGEST_IN_MEMORY = 1 << 23  # samples


@dataclass(frozen=True)
class Span:
    """`Audio` between two frames of a recording, read when it is needed."""

    recording: Recording
    first: int
    last: int

    @property
    def rate(self) -> int:
        return self.recording.rate

    @property
    def channels(self) -> int:
        return self.recording.channels

    def blocks(self, frames: int) -> Iterator[Floats]:
        for start in range(self.first, self.last, frames):
            yield self.recording.read(start / self.rate, min(start + frames, self.last) / self.rate)


def embed_span(
    encoder: Encoder,
    recording: Recording,
    start: float,
    end: float,
    view: View = PLAIN,
    *,
    time_expansion: float = 1.0,
) -> Floats:
    """`(channels, width)` from the sound between two times alone. A point in time stands for one of its samples."""
    first = round(start * recording.rate)
    if first >= recording.frames:
        raise WildearError(f"{recording.path} ends at {recording.duration:g} s, before {start:g} s: correct its table.")
    last = min(max(round(end * recording.rate), first + 1), recording.frames)
    audio: Audio = Span(recording, first, last)
    if view.denoise and (last - first) * recording.channels < LONGEST_IN_MEMORY:
        audio, view = _denoised(recording, first, last), View(view.speed)
    return encoder.pooled(audio, view, time_expansion=time_expansion)


def _denoised(recording: Recording, first: int, last: int) -> Audio:
    context = round(NOISE_CONTEXT * recording.rate)
    around = Span(recording, max(first - context, 0), min(last + context, recording.frames))
    cleaned = np.concatenate(list(View(denoise=True).hear(around, recording.rate)))
    return ArrayAudio(cleaned[first - around.first : last - around.first], recording.rate)
