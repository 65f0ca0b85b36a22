"""Embedding one recording."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from wildear.annotations.event import Event
from wildear.cores import in_order
from wildear.dsp.types import ArrayAudio, Audio, Floats
from wildear.encoding.encoder import Encoder
from wildear.encoding.spans import embed_span
from wildear.encoding.store import Store, Stored
from wildear.errors import WildearError
from wildear.recordings.find import Found
from wildear.recordings.identity import content_digest
from wildear.recordings.reader import Recording, open_recording
from wildear.recordings.timeline import read_timeline
from wildear.survey.outputs import Stamp
from wildear.workflows.embed.folder import set_aside

Row = tuple[Event, Floats]
SMALL_BYTES, SMALL_SAMPLES = 1 << 20, 1 << 22


@dataclass
class EmbedTask:
    encoder: Encoder
    store: Store
    found: Found
    events: list[Event] | None
    """The annotated calls, or None for windows."""
    time_expansion: float | None
    overwrite: bool
    earlier: Stored | None
    """What the store holds under its name. None if that is missing or damaged."""
    collection: str

    @property
    def path(self) -> Path:
        return self.found.path

    @cached_property
    def stamp(self) -> Stamp:
        settings = replace(self.store.settings, encoder="")  # the encoder may move
        return Stamp.of(self.path, f"{settings} {self.time_expansion} {self.events}")

    @property
    def file(self) -> Path:
        return self.store.file_of(str(self.found.relative))

    def is_up_to_date(self) -> bool:
        if self.earlier is None:
            return False
        stamp = self.stamp
        try:
            return stamp.is_current(self.file, self.earlier.stamp, overwrite=self.overwrite)
        except WildearError as error:
            raise WildearError(
                f"{self.store.folder} holds another {self.earlier.path}, from {self.earlier.origin}: "
                "give a folder above both, choose another store, or add --overwrite."
            ) from error

    def run(self, *, threads: int, advance: Callable[[float], None]) -> None:
        try:
            self._write(threads, advance)
        except Exception:
            # Vectors of what the recording once was must not pass for its own.
            if self.file.exists():
                set_aside(self.store, [self.file])
            raise

    def _write(self, threads: int, advance: Callable[[float], None]) -> None:
        stamp, digest = str(self.stamp), content_digest(self.path)
        recording = open_recording(self.path)
        audio = _decoded_once(recording) if self.events is None else recording
        timeline = read_timeline(recording, time_expansion=self.time_expansion)
        stored = Stored(
            path=str(self.found.relative),
            origin=str(self.path.resolve()),
            stamp=stamp,
            digest=digest,
            rate=recording.rate,
            channels=recording.channels,
            duration=recording.duration,
            time_expansion=timeline.time_expansion or 1.0,
            began=timeline.start.time.isoformat() if timeline.start else None,
            collection=self.collection,
        )
        if self.events is None:
            embedded = self._windows(audio, stored.time_expansion, threads)
        else:
            embedded = self._calls(recording, stored.time_expansion, threads)

        def rows() -> Iterator[dict[str, Any]]:
            reached = 0.0
            for event, vector in embedded:
                end = min(event.end, round(stored.duration, 6))
                real_start, real_end = timeline.elapsed([event.start, end]).round(6).tolist()
                place = {"path": stored.path, "channel": (event.channel or 0) + 1, "end": end}
                yield vars(event) | place | {"real_start": real_start, "real_end": real_end, "vector": vector}
                advance((max(end, reached) - reached) / stored.duration)
                reached = max(end, reached)

        self.store.write(stored, rows())

    def _windows(self, audio: Audio, time_expansion: float, threads: int) -> Iterator[Row]:
        encoder, settings = self.encoder, self.store.settings
        windows = encoder.windows(
            audio,
            settings.view,
            window=settings.window,
            hop=settings.hop,
            time_expansion=time_expansion,
            threads=threads,
        )
        for window, vector in encoder.map_windows(encoder.vector, windows, threads):
            yield Event(window.start, window.end, channel=window.channel), vector

    def _calls(self, recording: Recording, time_expansion: float, threads: int) -> Iterator[Row]:
        def embed(event: Event) -> list[Row]:
            if (event.channel or 0) >= recording.channels:
                raise WildearError(
                    f"{self.path} has {recording.channels} channel(s), fewer than its table names: correct the table."
                )
            view = self.store.settings.view
            vectors = embed_span(self.encoder, recording, event.start, event.end, view, time_expansion=time_expansion)
            channels = range(recording.channels) if event.channel is None else [event.channel]
            return [(replace(event, channel=channel), vectors[channel]) for channel in channels]

        for rows in in_order(embed, self.events or [], threads):
            yield from rows


def _decoded_once(recording: Recording) -> Audio:
    """Only decoding tells a lossy file's length. If it is short, keep the sound too."""
    if not recording.lossy or recording.path.stat().st_size > SMALL_BYTES:
        return recording
    frames = SMALL_SAMPLES // recording.channels
    samples = next(recording.blocks(frames), None)
    return ArrayAudio(samples, recording.rate) if samples is not None and len(samples) < frames else recording
