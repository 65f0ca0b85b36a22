"""What a run keeps of one recording, in one file that is whole or absent. Every table is written from these."""

import json
import zlib
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wildear.errors import WildearError
from wildear.files import atomic
from wildear.recognition.detection.found import ROW, Findings

Status = Literal["analysed", "failed", "not analysed"]


@dataclass(frozen=True, kw_only=True)
class Analysed:
    """One recording of a run."""

    path: str
    """The relative path that it is known by."""
    origin: str
    """Its absolute path when it was analysed."""
    status: Status = "analysed"
    problem: str | None = None
    digest: str = ""
    stamp: str = ""
    """Changes whenever its findings do."""
    settings: str = ""
    rate: int = 0
    channels: int = 0
    frames: int = 0
    time_expansion: float = 1.0
    began: str | None = None
    """ISO 8601, with its zone if that is known."""
    analysed: float = 0.0
    """Real seconds of sound."""
    spanned: float = 0.0
    """Real seconds from its start to its end, which is longer if a triggered recorder left out the quiet."""
    levels_db: list[float] = field(default_factory=list)
    """Each channel's RMS level, where 0 is full scale. A store does not know it, nor the peak."""
    peak_db: float | None = None
    detections: int = 0
    tables: dict[str, list[str]] = field(default_factory=dict)
    """By name, the digests of the tables that were written for it, newest first."""

    @property
    def start(self) -> datetime | None:
        """Naive if the zone is unknown."""
        return datetime.fromisoformat(self.began) if self.began else None

    @property
    def zone(self) -> str:
        start = self.start
        return str(start.tzname()) if start and start.tzinfo else "unknown"

    def time_after(self, seconds: float) -> str | None:
        if not (start := self.start):
            return None
        return (start + timedelta(milliseconds=round(1000 * seconds))).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Timed:
    """Findings, and the real seconds from the recording's start to each."""

    findings: Findings
    detected: NDArray[np.float64]
    below: NDArray[np.float64]


NOTHING = Timed(Findings(np.empty(0, ROW), np.empty(0, ROW)), np.empty(0), np.empty(0))


def write_record(file: Path, recording: Analysed, timed: Timed = NOTHING) -> None:
    """A line of JSON, the rows, their real seconds, and a checksum of both."""
    rows = (timed.findings.detected, timed.findings.below, timed.detected.astype("<f8"), timed.below.astype("<f8"))
    body = b"".join(each.tobytes() for each in rows)
    with atomic(file) as partial, partial.open("wb") as stream:
        stream.writelines([json.dumps(vars(recording)).encode(), b"\n", body, _checksum(body)])


def read_recording(file: Path) -> Analysed:
    with file.open("rb") as stream:
        try:
            return Analysed(**json.loads(stream.readline()))
        except (ValueError, TypeError) as error:
            raise _damaged(file) from error


def read_timed(file: Path, recording: Analysed) -> Timed:
    if recording.status != "analysed":
        return NOTHING
    with file.open("rb") as stream:
        stream.readline()
        body = stream.read()
    if _checksum(body[:-4]) != body[-4:]:
        raise _damaged(file)
    count, first = len(body) // (ROW.itemsize + 8), recording.detections
    found, elapsed = np.frombuffer(body, ROW, count), np.frombuffer(body, "<f8", count, count * ROW.itemsize)
    return Timed(Findings(found[:first], found[first:]), elapsed[:first], elapsed[first:])


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4, "little")


def _damaged(file: Path) -> WildearError:
    return WildearError(f"{file} is damaged: delete it, and run `wildear detect` again.")
