"""Embedding one recording."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from wildear.annotations.event import Event
from wildear.cores import in_order
from wildear.dsp.types import Floats
from wildear.encoding.encoder import Encoder
from wildear.encoding.spans import embed_span
from wildear.encoding.store import Store, Stored, read_stored
from wildear.errors import WildearError
from wildear.recordings.find import Found
from wildear.recordings.identity import content_digest
from wildear.recordings.reader import Recording, open_recording
from wildear.recordings.timeline import read_timeline
from wildear.survey.outputs import Stamp

Row = tuple[Event, Floats]


@dataclass
class EmbedTask:
    encoder: Encoder
    store: Store
    found: Found
    events: list[Event] | None
    """The annotated calls, or None for windows."""
    time_expansion: float | None
    overwrite: bool

    @property
    def path(self) -> Path:
        return self.found.path

    @cached_property
    def stamp(self) -> Stamp:
        settings = replace(self.store.settings, encoder="")  # the encoder may move
        return Stamp.of(self.path, f"{settings} {self.time_expansion} {self.events}")

    def is_up_to_date(self) -> bool:
        file, stored = self.store.file_of(str(self.found.relative)), None
        with suppress(OSError, WildearError):  # what is missing or damaged is made again
            stored = read_stored(file)
        return stored is not None and self.stamp.is_current(file, stored.stamp, overwrite=self.overwrite)

    def run(self, *, threads: int, advance: Callable[[float], None]) -> None:
        stamp, digest = str(self.stamp), content_digest(self.path)
        recording = open_recording(self.path)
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
        )
        embed = self._windows if self.events is None else self._calls

        def rows() -> Iterator[dict[str, Any]]:
            reached = 0.0
            for event, vector in embed(recording, stored.time_expansion, threads):
                end = min(event.end, round(stored.duration, 6))
                real_start, real_end = timeline.elapsed([event.start, end]).round(6).tolist()
                place = {"path": stored.path, "channel": (event.channel or 0) + 1, "end": end}
                yield vars(event) | place | {"real_start": real_start, "real_end": real_end, "vector": vector}
                advance((max(end, reached) - reached) / stored.duration)
                reached = max(end, reached)

        self.store.write(stored, rows())

    def _windows(self, recording: Recording, time_expansion: float, threads: int) -> Iterator[Row]:
        encoder, settings = self.encoder, self.store.settings
        windows = encoder.windows(
            recording,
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
