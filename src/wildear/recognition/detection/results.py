"""The folder that `wildear detect` writes, and the one way to read it.

It is read from the records and never from the tables, which a spreadsheet may since have saved in its own way.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

import numpy as np

from wildear.annotations.event import Event
from wildear.errors import WildearError
from wildear.files import write_text
from wildear.recognition.detection.found import TOP_SCORES, Rows, as_events
from wildear.recognition.detection.record import Analysed, Timed, read_recording, read_timed
from wildear.recordings.find import disk_key
from wildear.recordings.roots import Roots, add_roots, find_under

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
MANIFEST_FILE = "detections.json"
RECORDS_FOLDER = "detections-by-recording"
COMBINED_TABLE = "all-recordings.selections.txt"
DETECTION_COLUMNS = ("path", "channel", "start", "end", "label", "score", "time", "zone")
TOP_COLUMNS = (*DETECTION_COLUMNS, "detected")
RECORDING_COLUMNS = (
    *("path", "status", "problem", "start_time", "zone", "analysed_s", "spanned_s"),
    *("channels", "time_expansion", "level_db", "peak_db", "detections"),
)
_OWN_NAME = re.compile(r"[0-9a-f]{24}\.record")
Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    model: str
    """Its folder when it was run, or its name."""
    fingerprint: str
    classes: list[str]
    thresholds: dict[str, float]
    """Of the classes that were looked for."""
    method: str
    """`frames` for onsets and offsets, `windows` for sliding windows, and `store` for a store's windows."""
    window: float
    hop: float

    @cached_property
    def key(self) -> str:
        """Changes with all that changes the results. The model may move."""
        return hashlib.sha256(json.dumps(asdict(self) | {"model": ""}, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Detections:
    folder: Path
    settings: RunSettings
    roots: Roots = ()
    tables: dict[str, list[str]] = field(default_factory=dict)
    """By name, the digests of the whole run's tables as they were written."""

    @staticmethod
    def is_at(folder: str | os.PathLike[str]) -> bool:
        return (Path(folder) / MANIFEST_FILE).is_file()

    @staticmethod
    def find(folder: Path) -> Detections | None:
        """None also where the file of that name is another program's."""
        with suppress(WildearError, OSError):
            return Detections.open(folder)
        return None

    @staticmethod
    def open(folder: str | os.PathLike[str]) -> Detections:
        """`folder` may also be given as one of its tables, such as `detections.csv`."""
        folder = Path(folder).parent if Path(folder).is_file() else Path(folder)
        path = folder / MANIFEST_FILE
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields["format_version"]) > FORMAT_VERSION:
                raise WildearError(f"{path} has format version {version}, newer than this wildear reads: upgrade it.")
            return Detections(folder, RunSettings(**fields["settings"]), tuple(fields["roots"]), fields["tables"])
        except (FileNotFoundError, NotADirectoryError):
            raise WildearError(f"{folder} has no {MANIFEST_FILE}: give a folder that `wildear detect` wrote.") from None
        except (ValueError, KeyError, TypeError) as error:
            raise WildearError(f"{path} is not wildear's manifest: choose another folder, or delete it.") from error

    def save(self) -> Detections:
        fields = {"settings": asdict(self.settings), "roots": self.roots, "tables": self.tables}
        write_text(
            self.folder / MANIFEST_FILE, json.dumps({"format_version": FORMAT_VERSION, **fields}, indent=2) + "\n"
        )
        return self

    def with_roots(self, folders: Iterable[str | os.PathLike[str]]) -> Detections:
        """Look for recordings in these folders first. `save` makes that last."""
        return replace(self, roots=add_roots(self.roots, folders, self.folder))

    def locate(self, recording: Analysed) -> Path:
        if path := find_under(self.roots, self.folder, recording.path, recording.digest):
            return path
        raise WildearError(
            f"{recording.path} has moved or changed since it was analysed: "
            "give --recordings with the folder that holds it now, or run `wildear detect` again."
        )

    def file_of(self, relative: str) -> Path:
        return (
            self.folder / RECORDS_FOLDER / f"{hashlib.sha256(os.fsencode(disk_key(relative))).hexdigest()[:24]}.record"
        )

    def files(self) -> list[Path]:
        return sorted(
            path for path in (self.folder / RECORDS_FOLDER).glob("*.record") if _OWN_NAME.fullmatch(path.name)
        )

    @cached_property
    def recordings(self) -> list[Analysed]:
        """In order of path, with those that failed, as they were when this was first asked for."""
        found = (self._current(read_recording(file)) for file in self.files())
        return sorted(found, key=lambda each: PurePosixPath(each.path).parts)

    @cached_property
    def written(self) -> dict[str, list[str]]:
        """By name, the digests of every table as it was written: the whole run's, and each recording's."""
        own = (read_recording(file).tables for file in self.files())
        return self.tables | {name: digests for tables in own for name, digests in tables.items()}

    def read(self, recording: Analysed) -> Timed:
        return read_timed(self.file_of(recording.path), recording)

    def events(self, recording: Analysed) -> Iterator[Event]:
        """With channels from 0, as everywhere in `Event`."""
        return as_events(self.read(recording).findings.detected, self.settings.classes)

    def rows(self, recording: Analysed) -> Iterator[Row]:
        """Its rows of `detections.csv`."""
        timed = self.read(recording)
        return self._rows(recording, timed.findings.detected, timed.detected)

    def top_rows(self, recording: Analysed) -> Iterator[Row]:
        """Its rows of `top-scores.csv`: each class's best few detections, and best few below the threshold."""
        timed = self.read(recording)
        kinds = (True, timed.findings.detected, timed.detected), (False, timed.findings.below, timed.below)
        for is_detected, found, elapsed in kinds:
            order = np.lexsort((-found["score"], found["number"]))
            numbers = found["number"][order]
            best = order[np.arange(len(order)) - np.searchsorted(numbers, numbers) < TOP_SCORES]
            yield from (row | {"detected": is_detected} for row in self._rows(recording, found[best], elapsed[best]))

    def to_frame(self, recordings: Iterable[Analysed] | None = None) -> pd.DataFrame:
        chosen = self.recordings if recordings is None else recordings
        return as_frame((row for each in chosen for row in self.rows(each)), DETECTION_COLUMNS)

    def top_scores(self) -> pd.DataFrame:
        return as_frame((row for each in self.recordings for row in self.top_rows(each)), TOP_COLUMNS)

    def recordings_frame(self) -> pd.DataFrame:
        return as_frame(map(recording_row, self.recordings), RECORDING_COLUMNS)

    def _rows(self, recording: Analysed, found: Rows, elapsed: Iterable[float]) -> Iterator[Row]:
        path, zone = printable(recording.path), recording.zone
        for row, seconds in zip(found, elapsed, strict=True):
            start, end, channel, number, score = row.item()
            label, time = self.settings.classes[number], recording.time_after(seconds)
            yield dict(zip(DETECTION_COLUMNS, (path, channel + 1, start, end, label, score, time, zone), strict=True))

    def _current(self, recording: Analysed) -> Analysed:
        if recording.settings == self.settings.key or recording.status == "failed":
            return recording
        problem = "The run with the present settings stopped before it: repeat the command."
        return Analysed(path=recording.path, origin=recording.origin, status="not analysed", problem=problem)


def recording_row(recording: Analysed) -> Row:
    row = {"path": printable(recording.path), "status": recording.status, "problem": printable(recording.problem)}
    known = row | {"start_time": recording.began, "zone": recording.zone, "analysed_s": recording.analysed}
    if recording.status != "analysed":
        return known
    return known | {
        "spanned_s": recording.spanned,
        "channels": recording.channels,
        "time_expansion": recording.time_expansion,
        "level_db": min(recording.levels_db, default=None),
        "peak_db": recording.peak_db,
        "detections": recording.detections,
    }


def printable(text: str | None) -> str | None:
    """A file's name need not be Unicode."""
    return text and text.encode(errors="backslashreplace").decode()


def as_frame(rows: Iterable[Row], columns: Iterable[str]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(list(rows), columns=list(columns))
