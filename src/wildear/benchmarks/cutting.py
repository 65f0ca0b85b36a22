"""Which stretches of a recording become calls, and which noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from wildear.annotations.event import Event, gaps
from wildear.recordings.reader import Recording

CALL_MARGIN = 0.2  # seconds kept around an annotation, since boxes clip faint beginnings and endings
NOISE_MARGIN = 0.5  # seconds between an annotation and any noise, for its echo
SHORTEST_NOISE = 1.0
LONGEST_CLIP = 30.0


@dataclass(frozen=True)
class Span:
    kind: str
    """calls or noise"""
    channel: int
    start: float
    end: float
    labels: tuple[str, ...] = ()


def whole(recording: Recording, kind: str) -> list[Span]:
    return [
        Span(kind, channel, *piece) for channel in range(recording.channels) for piece in _pieces(0, recording.duration)
    ]


def call_spans(recording: Recording, events: Sequence[Event]) -> list[Span]:
    """The calls with their margins, joined where they touch."""
    spans = []
    for channel in range(recording.channels):
        heard = [event for event in events if event.kind == "call" and event.channel in (None, channel)]
        edges = [0.0, *(edge for gap in gaps(heard, recording.duration, CALL_MARGIN) for edge in gap)]
        for stretch in zip(edges[::2], [*edges[1::2], recording.duration], strict=True):
            for start, end in _pieces(*stretch):
                labels = {event.label for event in heard if event.label and event.start <= end and event.end >= start}
                spans.append(Span("calls", channel, start, end, tuple(sorted(labels))))
    return spans


def noise_spans(recording: Recording, events: Sequence[Event]) -> list[Span]:
    """What is far from the annotations of every channel, since a call marked in one is heard in the others."""
    return [
        Span("noise", channel, *piece)
        for channel in range(recording.channels)
        for start, end in gaps(events, recording.duration, NOISE_MARGIN)
        if end - start >= SHORTEST_NOISE
        for piece in _pieces(start, end)
    ]


def _pieces(start: float, end: float) -> Iterator[tuple[float, float]]:
    """Equal parts of at most `LONGEST_CLIP`. None of an empty stretch."""
    count = math.ceil((end - start) / LONGEST_CLIP)
    return pairwise(round(start + (end - start) * step / max(count, 1), 6) for step in range(count + 1))
