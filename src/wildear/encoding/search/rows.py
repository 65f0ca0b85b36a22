"""A store's rows without their vectors, and a quick way to the vector of any one.

Parquet decodes a whole group of rows to give one, which takes a hundred times as long as reading its bytes. So each
row notes where in its file those bytes lie. They are found by looking for them, which assumes nothing of the format.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from numpy.typing import NDArray

from wildear.dsp.types import Floats
from wildear.encoding.store import VECTORS_FOLDER, Store, Stored, vectors_of
from wildear.encoding.stored import groups_in, opened, settings_in, stored_in
from wildear.errors import WildearError

if TYPE_CHECKING:
    import pyarrow as pa

Rows = NDArray[np.void]
Numbers = NDArray[np.intp]

_COPIED = [("channel", "<i4"), ("start", "<f8"), ("end", "<f8"), ("real_start", "<f8")]
ROW = np.dtype([("recording", "<i4"), *_COPIED, ("offset", "<i8"), ("checksum", "<u4")])
NOWHERE = -1
_OTHER_BYTES = 1 << 18  # more than the other columns of a group take
_MOST_MISSES = 16  # in a group, after which the file is taken to be compressed


class ChangedError(WildearError):
    """A file no longer holds the vectors that were noted of it."""


@dataclass(frozen=True)
class Listed:
    """One Parquet file, as it was when it was read."""

    name: str
    state: str
    stored: Stored
    count: int
    labels: list[str]
    """Of its rows, in a store of annotated calls."""


def state_of(file: Path) -> str:
    status = file.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def read_rows(store: Store, file: Path) -> tuple[Listed, Rows]:
    state, groups, position = state_of(file), [np.empty(0, ROW)], 0
    labels: list[str] = []
    with file.open("rb") as stream, opened(file) as parquet:
        stored, settings = stored_in(parquet), settings_in(parquet)
        if settings != store.settings and (differences := settings.differences(store.settings)):
            raise WildearError(f"{file} was made with {differences[0]}: take it out of this store.")
        if store.file_of(stored.path).name != file.name:
            raise WildearError(f"{file} has been renamed: delete it, and run `wildear embed` again.")
        for table in groups_in(parquet):
            vectors = vectors_of(table)
            if not np.isfinite(vectors).all():
                raise WildearError(f"{file} holds vectors that are not finite: delete it, or choose another encoder.")
            rows = _without_vectors(table)
            rows["checksum"] = _checksums(vectors)
            rows["offset"], position = _find(vectors, stream, position)
            groups.append(rows)
            labels += table["label"].to_pylist() if store.settings.selections else []
    rows = np.concatenate(groups)
    return Listed(file.name, state, stored, len(rows), labels), rows


def read_vectors(store: Store, files: Sequence[Listed], rows: Rows, numbers: Numbers) -> Floats:
    """`(len(numbers), width)`, exactly as they are stored."""
    vectors = np.zeros((len(numbers), store.settings.width), np.float32)
    wanted = rows[numbers]
    order = np.argsort(numbers, kind="stable")
    recordings, firsts = np.unique(wanted["recording"][order], return_index=True)
    folder = store.folder / VECTORS_FOLDER
    for recording, places in zip(recordings.tolist(), np.split(order, firsts[1:]), strict=False):
        listed, offsets = files[recording], wanted["offset"][places]
        try:
            with (folder / listed.name).open("rb", buffering=0) as stream:
                for place, offset in zip(places.tolist(), offsets.tolist(), strict=True):
                    if offset != NOWHERE:
                        stream.seek(offset)
                        stream.readinto(vectors[place].data)
        except FileNotFoundError:
            raise _changed(listed) from None
        if len(unplaced := places[offsets == NOWHERE]):
            within = numbers[unplaced] - np.searchsorted(rows["recording"], recording)
            vectors[unplaced] = _decode(store, listed, within)
    if len(wrong := np.flatnonzero(_checksums(vectors) != wanted["checksum"])):
        raise _changed(files[wanted["recording"][wrong[0]]])
    return vectors


def sample_of(rows: Rows, count: int) -> Numbers:
    """Rows chosen by their vectors alone: never two that are equal, and mostly the same after a small change."""
    return np.unique(rows["checksum"], return_index=True)[1][:count]


def _without_vectors(table: pa.Table) -> Rows:
    rows = np.zeros(len(table), ROW)
    for name, _ in _COPIED if len(table) else ():
        rows[name] = np.concatenate([np.from_dlpack(chunk) for chunk in table[name].chunks])
    return rows


def _checksums(vectors: Floats) -> NDArray[np.uint32]:
    """The sum of the bits, scrambled by Knuth's multiplier so that its order says nothing of the sound."""
    return np.asarray(vectors.view(np.uint32).sum(axis=1, dtype=np.uint32) * np.uint32(2654435761))


def _find(vectors: Floats, stream: BinaryIO, position: int) -> tuple[list[int], int]:
    """Where each vector lies after `position`, and where the last one ends."""
    stream.seek(position)
    data = stream.read(vectors.nbytes * 9 // 8 + _OTHER_BYTES)
    offsets, reached, misses = [NOWHERE] * len(vectors), 0, 0
    for row, vector in enumerate(map(np.ndarray.tobytes, vectors)):
        if (found := reached if data.startswith(vector, reached) else data.find(vector, reached)) >= 0:
            offsets[row], reached = position + found, found + len(vector)
        elif (misses := misses + 1) > _MOST_MISSES:
            break
    return offsets, position + reached


def _decode(store: Store, listed: Listed, within: Numbers) -> Floats:
    """The slow way, for rows in ascending order."""
    vectors, first = np.zeros((len(within), store.settings.width), np.float32), 0
    for table in store.batches(listed.stored):
        here = (first <= within) & (within < first + len(table))
        vectors[here] = vectors_of(table)[within[here] - first]
        if (first := first + len(table)) > within[-1]:
            break
    return vectors


def _changed(listed: Listed) -> ChangedError:
    return ChangedError(f"The vectors of {listed.stored.path} have changed since the store was opened: open it again.")
