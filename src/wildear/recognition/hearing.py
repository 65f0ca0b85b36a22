"""The vectors of a recording's clips, in every view, from one pass over its sound."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wildear.dsp.types import ArrayAudio, Audio, Floats
from wildear.encoding.encoder import Encoder
from wildear.encoding.spans import NOISE_CONTEXT, Span
from wildear.encoding.views import View
from wildear.errors import WildearError
from wildear.recordings.reader import Recording

BLOCK_SAMPLES = 1 << 18
MOST_IN_MEMORY = 1 << 23  # samples of one clip
DEAD_CHANNEL = 1e-3  # of the loudest one's power


@dataclass(frozen=True)
class Cut:
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    """None for every channel that is not dead."""
    alter: Callable[[Floats, float], Floats] | None = None
    """Makes a training copy from `(frames, channels)` and their true rate."""


class Sound(NamedTuple):
    audio: Audio
    around: Floats | None = None
    """The same with the context that the denoiser needs, if it is in memory."""
    lead: int = 0


class Heard(NamedTuple):
    channels: list[int]
    vectors: Floats
    """`(channels, views, width)`."""
    seconds: float
    """Real ones."""


def sounds_of(recording: Recording, cuts: Sequence[Cut], *, context: bool = False) -> Iterator[Sound]:
    """The sound of cuts that are in order of their starts. One too long for memory is read when it is needed."""
    rate, margin = recording.rate, round(NOISE_CONTEXT * recording.rate) * context
    most = MOST_IN_MEMORY // recording.channels
    tape = _Tape(recording)
    for cut in cuts:
        first = round(cut.start * rate)
        last = first + most if cut.end is None else max(round(cut.end * rate), first + 1)
        begin = max(first - max(margin, 1), 0)
        is_long = last - first > most or (cut.end is None and not recording.lossy and recording.frames >= last)
        around = None if is_long else tape.read(begin, last + margin)
        if around is None or (cut.end is None and begin + len(around) >= last):
            yield Sound(_streamed(recording, first, None if cut.end is None else last))
        elif len(around) > first - begin:
            yield Sound(ArrayAudio(around[first - begin : last - begin], rate), around, first - begin)
        elif len(around) and first == begin + len(around):  # a point at the very end
            yield Sound(ArrayAudio(around[-1:], rate))
        else:
            raise WildearError(f"{recording.path} has no sound from {cut.start:g} s on: check the file and its labels.")


def hear(
    encoder: Encoder, views: Sequence[View], sound: Sound, cut: Cut, *, time_expansion: float = 1.0, threads: int = 1
) -> Heard:
    """Each channel is heard alone."""
    audio = sound.audio
    if cut.alter and isinstance(audio, ArrayAudio):
        sound = Sound(audio := ArrayAudio(cut.alter(audio.samples, audio.rate * time_expansion), audio.rate))
    meter = Meter(audio)
    cleaned = denoised(sound) if any(view.denoise for view in views) else None
    vectors = []
    for view in views:
        given, way = (cleaned, View(view.speed)) if view.denoise and cleaned else (meter, view)
        vectors.append(encoder.pooled(given, way, time_expansion=time_expansion, threads=threads))
    channels = meter.live_channels() if cut.channel is None else [cut.channel]
    return Heard(channels, np.stack(vectors, axis=1)[channels], meter.frames() / audio.rate / time_expansion)


@dataclass
class Meter:
    """`Audio` that notes its length and its channels' power the first time that it is read."""

    audio: Audio
    _totals: tuple[int, NDArray[np.float64]] | None = field(default=None, init=False)

    @property
    def rate(self) -> int:
        return self.audio.rate

    @property
    def channels(self) -> int:
        return self.audio.channels

    def blocks(self, frames: int) -> Iterator[Floats]:
        count, energy = 0, np.zeros(self.channels)
        for block in self.audio.blocks(frames):
            count += len(block)
            if self._totals is None and self.channels > 1:
                energy += block.var(axis=0) * len(block)
            yield block
        self._totals = self._totals or (count, energy)

    def frames(self) -> int:
        return self._measured()[0]

    def live_channels(self) -> list[int]:
        """A microphone that is unplugged must neither teach a model nor outvote the others."""
        energy = self._measured()[1]
        return np.flatnonzero(energy > DEAD_CHANNEL * energy.max()).tolist() or [0]

    def _measured(self) -> tuple[int, NDArray[np.float64]]:
        if self._totals is None:
            deque(self.blocks(BLOCK_SAMPLES), maxlen=0)
        assert self._totals
        return self._totals


def _streamed(recording: Recording, first: int, last: int | None) -> Audio:
    if not first and last is None:
        return recording
    return Span(recording, first, min(last or recording.frames, recording.frames))


def denoised(sound: Sound) -> ArrayAudio | None:
    if not isinstance(audio := sound.audio, ArrayAudio):
        return None
    around = audio if sound.around is None else ArrayAudio(sound.around, audio.rate)
    cleaned = np.concatenate(list(View(denoise=True).hear(around, audio.rate)))
    return ArrayAudio(cleaned[sound.lead : sound.lead + len(audio.samples)], audio.rate)


class _Tape:
    """Reads that never go back. A lossy file is decoded once from its start, since it cannot be entered exactly."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._blocks = recording.blocks(math.ceil(BLOCK_SAMPLES / recording.channels))
        self._held: deque[Floats] = deque()
        self._origin = self._end = 0

    def read(self, first: int, last: int) -> Floats:
        recording = self._recording
        if not recording.lossy:
            return recording.read(first / recording.rate, last / recording.rate)
        while True:
            while self._held and self._origin + len(self._held[0]) <= first:
                self._origin += len(self._held.popleft())
            if self._end >= last or (block := next(self._blocks, None)) is None:
                break
            self._held.append(block)
            self._end += len(block)
        held = np.concatenate(self._held) if self._held else np.empty((0, recording.channels), np.float32)
        return held[first - self._origin : last - self._origin]
