"""Training sound on disk, read an excerpt at a time, so that memory does not grow with the corpus."""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from wildear.cores import available_cores
from wildear.dsp.excerpts import span_around
from wildear.dsp.mixing import peak_normalise
from wildear.dsp.types import Floats
from wildear.files import atomic, write_text
from wildear.progress import progress

STORED = np.dtype("<f2")
_PACKED = np.dtype("i4, i8, i4, i4, f8, f8")
Item = TypeVar("Item")


class Spot(NamedTuple):
    """A place that excerpts are cut around."""

    centre: int
    weight: float = 1.0
    snr_db: float = 0.0


@dataclass(frozen=True)
class Clip:
    """Sound to be stored."""

    samples: Floats
    rate: float
    spots: list[Spot]
    source: str
    held_out: bool = False


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A place in a stored clip."""

    file: str
    offset: int  # of the clip in its file, in samples
    frames: int
    rate: float
    centre: int
    weight: float = 1.0
    source: str = ""
    held_out: bool = False
    snr_db: float = 0.0

    def read(self, folder: Path, frames: int, *, shift: int = 0) -> Floats:
        """Up to `frames` samples around the centre."""
        span = span_around(self.centre + shift, frames, self.frames)
        start = (self.offset + span.start) * STORED.itemsize
        return np.fromfile(folder / self.file, STORED, span.stop - span.start, offset=start).astype(np.float32)


def store(folder: Path, shelf: str, items: Sequence[Item], make_clips: Callable[[Item], list[Clip]]) -> list[Excerpt]:
    """Keep each item's clips under `folder / shelf`, on all cores. What an earlier call finished is not made again."""

    def store_one(number: int) -> list[Excerpt]:
        file, index = f"{shelf}/{number}.f16", folder / shelf / f"{number}.json"
        if not index.exists():
            excerpts = _write(folder, file, [clip for clip in make_clips(items[number]) if clip.spots])
            write_text(index, json.dumps([astuple(excerpt) for excerpt in excerpts]))
        return [Excerpt(*fields) for fields in json.loads(index.read_bytes())]

    excerpts = []
    with progress(f"Preparing {shelf}", len(items)) as advance, ThreadPoolExecutor(min(available_cores(), 8)) as pool:
        for stored in pool.map(store_one, range(len(items))):
            excerpts += stored
            advance(1)
    return excerpts


def _write(folder: Path, file: str, clips: list[Clip]) -> list[Excerpt]:
    excerpts, offset = [], 0
    with atomic(folder / file) as partial, partial.open("wb") as stream:
        for clip in clips:
            stream.write(peak_normalise(clip.samples).astype(STORED).tobytes())
            excerpts += [
                Excerpt(file, offset, len(clip.samples), clip.rate, centre, weight, clip.source, clip.held_out, snr_db)
                for centre, weight, snr_db in clip.spots
            ]
            offset += len(clip.samples)
    return excerpts


def favour_loudest(excerpts: list[Excerpt], ratio: float) -> list[Excerpt]:
    """Weigh the excerpt that stood highest above its noise `ratio` times the lowest, and the others by rank."""
    ranks = np.argsort(np.argsort([each.snr_db for each in excerpts], kind="stable")) / len(excerpts)
    return [
        replace(each, weight=each.weight * ratio**rank) for each, rank in zip(excerpts, ranks.tolist(), strict=True)
    ]


class Pool:
    """Draws a source first and then an excerpt of it, so that a large source cannot drown a small one.

    Every loader process gets a copy, so the excerpts, which may be millions, are packed into one array.
    """

    def __init__(self, folder: Path, excerpts: Iterable[Excerpt], source_weights: Mapping[str, float]) -> None:
        self.folder = folder
        listed = list(excerpts)
        totals: dict[str, float] = defaultdict(float)
        for excerpt in listed:
            totals[excerpt.source] += excerpt.weight
        shares = [source_weights.get(each.source, 1.0) * each.weight / totals[each.source] for each in listed]
        self.thresholds = np.cumsum(shares)

        kinds: dict[tuple[str, float, str, bool], int] = {}

        def packed(each: Excerpt) -> tuple[float, ...]:
            kind = kinds.setdefault((each.file, each.rate, sys.intern(each.source), each.held_out), len(kinds))
            return kind, each.offset, each.frames, each.centre, each.weight, each.snr_db

        self._rows = np.fromiter(map(packed, listed), _PACKED)
        self._kinds = list(kinds)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def excerpts(self) -> list[Excerpt]:
        return list(map(self._excerpt, range(len(self))))

    def draw(self, random: Generator) -> Excerpt:
        return self._excerpt(int(np.searchsorted(self.thresholds, random.random() * self.thresholds[-1])))

    def _excerpt(self, number: int) -> Excerpt:
        kind, offset, frames, centre, weight, snr_db = self._rows[number].item()
        file, rate, source, held_out = self._kinds[kind]
        return Excerpt(file, offset, frames, rate, centre, weight, source, held_out, snr_db)
