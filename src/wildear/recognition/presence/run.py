"""A whole run in memory, as arrays."""

import io
import json
import zipfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wildear.errors import WildearError
from wildear.recognition.detection.found import ROW, Rows
from wildear.recognition.detection.record import Analysed
from wildear.recognition.detection.results import Detections

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
_TYPES: dict[str, np.dtype[np.generic]] = {"recording": np.dtype("u1"), "found": ROW, "elapsed": np.dtype("<f8")}


@dataclass(frozen=True)
class Run:
    recordings: list[Analysed]
    found: Rows
    """Every recording's detections and best scores below the threshold, one recording after another."""
    elapsed: NDArray[np.float64]
    """Real seconds from its recording's start to each."""
    owner: Integers
    """The number of its recording."""
    is_detected: Flags

    @staticmethod
    def read(results: Detections) -> "Run":
        records = sorted((_record(results, file) for file in results.files()), key=lambda each: each[0].path)
        if not records:
            raise WildearError(f"{results.folder} holds no results: run `wildear detect` to its end first.")
        recordings, found, elapsed = zip(*records, strict=True)
        owner, rank = spread(np.array([len(each) // ROW.itemsize for each in found]))
        is_detected = rank < np.array([each.detections for each in recordings])[owner]
        rows, times = np.frombuffer(b"".join(found), ROW), np.frombuffer(b"".join(elapsed), _TYPES["elapsed"])
        return Run(list(recordings), rows, times.astype(float), owner, is_detected)


def spread(counts: Integers) -> tuple[Integers, Integers]:
    """Each index as often as its count, and the number of each repeat."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def _record(results: Detections, file: Path) -> tuple[Analysed, bytes, bytes]:
    """What `Detections.recordings` and `read` give, at one opening and without NumPy's cost for each array."""
    try:
        with zipfile.ZipFile(io.BytesIO(file.read_bytes())) as archive:
            fields, found, elapsed = (_values(archive.read(f"{name}.npy"), kind) for name, kind in _TYPES.items())
        recording = results._current(Analysed(**json.loads(fields)))
    except (zipfile.BadZipFile, EOFError, ValueError, KeyError, TypeError) as error:
        raise WildearError(f"{file} is damaged: delete it, and run `wildear detect` again.") from error
    return (recording, found, elapsed) if recording.status == "analysed" else (recording, b"", b"")


def _values(member: bytes, kind: np.dtype[np.generic]) -> bytes:
    end = member.index(b"\n", 10) + 1  # of the header, which is a line of text after ten bytes
    if _stored_type(member[:end]) != kind:
        raise ValueError(kind)
    return member[end:]


@lru_cache(maxsize=8192)
def _stored_type(header: bytes) -> np.dtype[np.generic]:
    return np.lib.format.read_array_header_1_0(io.BytesIO(header[np.lib.format.MAGIC_LEN :]))[2]
