"""From folders and tables to the stretches of sound that a run learns from."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise, zip_longest
from operator import contains
from pathlib import Path

import numpy as np

from wildear.annotations.beside import tables_beside_each
from wildear.annotations.event import Event, check_within, gaps
from wildear.annotations.names import name_key
from wildear.annotations.sheet import LabelChoice, Sheet
from wildear.denoising.grid import apparent_rate
from wildear.dsp.types import Floats
from wildear.errors import WildearError, warn
from wildear.learning.settings import Source
from wildear.recognition.labels.clip_tables import locate
from wildear.recognition.labels.results import complete_annotations
from wildear.recordings.find import Found, find_recordings
from wildear.recordings.reader import Recording, open_recording

PIECE_SECONDS = 20.0
HELD_OUT_EVERY = 8
GAP_MARGIN, SHORTEST_GAP = 0.1, 0.25  # seconds


@dataclass(frozen=True)
class Piece:
    source: Source
    path: Path
    name: str
    rate: int
    start: float
    end: float
    channel: int
    held_out: bool = False

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def read(self) -> Floats:
        recording = open_recording(self.path, quiet=True)  # damage was reported when the piece was listed
        samples = recording.read(self.start, self.end)[:, self.channel]
        return np.asarray(samples - samples.mean(), np.float32)

    def readable(self) -> list[Floats]:
        """Its samples; nothing if they are constant, or if the file turns out to be corrupt there."""
        try:
            samples = self.read()
        except WildearError as error:
            warn(f"Left out of training: {error}")
            return []
        return [samples] if len(samples) and np.ptp(samples) > 0 else []


def recordings_of(source: Source, root: Path) -> list[Found]:
    path = root / source.path
    if path.suffix.lower() != ".csv":
        return find_recordings([path])
    sheet = Sheet.with_columns(path, "path", *source.where)
    allowed = [set(map(name_key, values)) for values in source.where.values()]
    rows = zip(*map(sheet.column, ("path", *source.where)), strict=True)
    chosen = [name for name, *cells in rows if name and all(map(contains, allowed, map(name_key, cells)))]
    if not chosen:
        raise WildearError(f"No row of {path} has {source.where or 'a path'}: correct the table or the recipe.")
    return find_recordings(locate(path, chosen).values())


def list_pieces(source: Source, recordings: Sequence[Found], *, hours: float, gaps_only: bool = False) -> list[Piece]:
    """Up to `hours` of sound, spread over the recordings. One that cannot be read is left out, with a warning."""
    by_recording: list[list[Piece]] = []
    seconds = 0.0
    annotated = _annotations([found.path for found in recordings]) if gaps_only else {}
    recordings = [found for found in recordings if not gaps_only or found.path in annotated]
    for found in sorted(recordings, key=lambda found: rank(str(found.relative))):
        if seconds >= hours * 3600:
            break
        try:
            pieces = list(_cut(source, open_recording(found.path), str(found.relative), annotated.get(found.path)))
        except WildearError as error:
            warn(f"Left out of training: {error}")
            continue
        if pieces:
            by_recording.append(sorted(pieces, key=lambda piece: rank(f"{piece.name} {piece.start}")))
            seconds += pieces[0].seconds
    in_turn = [piece for turn in zip_longest(*by_recording) for piece in turn if piece]
    enough = int(np.searchsorted(np.cumsum([piece.seconds for piece in in_turn]), hours * 3600)) + 1
    return hold_out(in_turn[:enough])


def hold_out(pieces: list[Piece]) -> list[Piece]:
    """Set aside whole recordings where there are enough of them, and otherwise stretches with all their channels."""
    many = len({piece.name for piece in pieces}) >= HELD_OUT_EVERY
    keys = [(piece.name, 0.0 if many else piece.start) for piece in pieces]
    held = set(islice(dict.fromkeys(keys), 1, None, HELD_OUT_EVERY))
    return [replace(piece, held_out=key in held) for piece, key in zip(pieces, keys, strict=True)]


def rank(name: str) -> bytes:
    """An order that looks random, and is the same on every machine."""
    return hashlib.sha256(name.encode(errors="replace")).digest()


def _cut(source: Source, recording: Recording, name: str, avoided: list[Event] | None) -> Iterator[Piece]:
    longest = PIECE_SECONDS * min(apparent_rate(recording.rate) / recording.rate, 1)
    for start, end in [(0.0, recording.duration)] if avoided is None else _gaps(recording, avoided):
        edges = np.linspace(start, end, math.ceil((end - start) / longest) + 1).tolist()
        for first, last in pairwise(edges):
            for channel in range(recording.channels):
                yield Piece(source, recording.path, name, recording.rate, first, last, channel)


def _annotations(paths: list[Path]) -> dict[Path, list[Event]]:
    """A recording without a table is unlabelled, and has no gaps."""
    tables = dict.fromkeys(table for each in tables_beside_each(paths).values() for table in each)
    placed = complete_annotations(list(tables), paths, LabelChoice())
    for problem in placed.problems:
        warn(f"Left out of training: {problem}")
    return {path: events for path, events in placed.events.items() if path not in placed.spoiled}


def _gaps(recording: Recording, events: list[Event]) -> list[tuple[float, float]]:
    check_within(events, recording.path, recording.duration, recording.channels)
    return [(start, end) for start, end in gaps(events, recording.duration, GAP_MARGIN) if end - start >= SHORTEST_GAP]
