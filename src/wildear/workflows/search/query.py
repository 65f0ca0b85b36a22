"""Embedding a query as the store's own windows were."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from wildear.dsp.arrays import as_audio
from wildear.dsp.types import ArrayAudio, Audio, Floats
from wildear.encoding.encoder import Encoder
from wildear.encoding.search import SearchIndex
from wildear.encoding.spans import Span, embed_span
from wildear.encoding.store import Stored
from wildear.errors import WildearError, warn
from wildear.recordings.identity import content_digest
from wildear.recordings.reader import Recording, open_recording
from wildear.recordings.timeline import check_time_expansion, stated_expansion

Source = str | os.PathLike[str] | ArrayLike

MOST_WINDOWS = 10  # in a query that is still likely to be one call
_BLOCK_FRAMES = 1 << 16


@dataclass(frozen=True)
class Query:
    """A stretch of one channel, known to hold sound."""

    audio: Span | ArrayAudio
    channel: int
    """Counted from 0."""
    time_expansion: float | None

    @staticmethod
    def read(
        source: Source,
        rate: float | None = None,
        *,
        start: float | None = None,
        end: float | None = None,
        channel: int | None = None,
        time_expansion: float | None = None,
    ) -> "Query":
        """Of several channels the loudest is taken, unless `channel` names one, counting from 1."""
        check_time_expansion(time_expansion)
        audio: Span | ArrayAudio
        if isinstance(source, str | os.PathLike):
            if rate is not None:
                raise WildearError(f"{source} states its own rate: give a rate only with samples.")
            name, recording = str(source), open_recording(source)
            audio = Span(recording, *_frames(name, recording.frames, recording.rate, start, end))
        elif rate is None:
            raise WildearError("Samples need their rate: call search(store, samples, rate).")
        else:
            name, whole = "The query", as_audio(source, rate)
            first, last = _frames(name, len(whole.samples), whole.rate, start, end)
            audio = ArrayAudio(whole.samples[first:last], whole.rate)
        return Query(audio, _channel(name, audio, channel), time_expansion)

    @property
    def path(self) -> Path | None:
        return self.audio.recording.path if isinstance(self.audio, Span) else None

    def vector(self, index: SearchIndex, encoder: Encoder) -> Floats:
        """For `index.nearest`, given the store's own encoder."""
        audio, settings = self.audio, index.store.settings
        if isinstance(audio, Span):
            factor = self.time_expansion or _file_expansion(audio.recording, index.recordings)
            start, end = audio.first / audio.rate, audio.last / audio.rate
            vectors = embed_span(encoder, audio.recording, start, end, settings.view, time_expansion=factor)
        else:
            factor = self.time_expansion or _likely_expansion(audio.rate, index.recordings)
            start, end = 0, len(audio.samples) / audio.rate
            vectors = encoder.pooled(audio, settings.view, time_expansion=factor)
        if settings.window and (end - start) / factor > MOST_WINDOWS * settings.window:
            warn(f"All {end - start:g} s of the query count as one sound: give --start and --end to mark a call.")
        return np.asarray(vectors[self.channel])


def _frames(name: str, frames: int, rate: int, start: float | None, end: float | None) -> tuple[int, int]:
    start, duration = start or 0.0, frames / rate
    if not 0 <= start < (math.inf if end is None else end):
        until = "" if end is None else f" and end at {end:g} s"
        raise WildearError(f"A query cannot start at {start:g} s{until}: give seconds, with 0 <= start < end.")
    if (first := round(min(start, duration) * rate)) >= frames:
        raise WildearError(f"{name} ends at {duration:g} s: give an earlier --start than {start:g}.")
    return first, frames if end is None else max(round(min(end, duration) * rate), first + 1)


def _channel(name: str, audio: Audio, channel: int | None) -> int:
    if channel is not None and not 1 <= channel <= audio.channels:
        raise WildearError(f"{name} has no channel {channel}: give 1 to {audio.channels}.")
    energy = np.zeros(audio.channels)
    for block in audio.blocks(_BLOCK_FRAMES):
        energy += block.var(axis=0, dtype=np.float64) * len(block)
    chosen = int(energy.argmax()) if channel is None else channel - 1
    if not energy[chosen]:
        raise WildearError(f"{name} holds only silence there: choose a stretch and a channel with a call.")
    return chosen


def _file_expansion(recording: Recording, recordings: Sequence[Stored]) -> float:
    digest = content_digest(recording.path)
    own = next((each.time_expansion for each in recordings if each.digest == digest), None)
    return own or stated_expansion(recording) or _likely_expansion(recording.rate, recordings)


def _likely_expansion(rate: int, recordings: Sequence[Stored]) -> float:
    """Cutting a clip loses its metadata. So take 1 or a factor of the store's, whichever gives a true rate like its."""
    kinds = {(each.rate * each.time_expansion, factor) for each in recordings for factor in (1.0, each.time_expansion)}
    return min((round(abs(math.log(rate * factor / true_rate)), 6), factor) for true_rate, factor in kinds)[1]
