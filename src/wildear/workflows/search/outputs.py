"""Hits as a CSV file, a Raven table or a folder of clips."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from wildear.annotations import Event, SequenceFile, write_csv, write_raven_sequence
from wildear.annotations.written import ForeignTableError, Written
from wildear.encoding.search import SearchIndex
from wildear.errors import WildearError
from wildear.recordings.reader import Recording, open_recording
from wildear.recordings.writer import write_audio
from wildear.survey.outputs import make_folder

Row = dict[str, Any]

MARK = "search hit"
CLIP_LIST = "hits.csv"


@dataclass(frozen=True)
class Output:
    path: Path
    columns: list[str]
    overwrite: bool
    query: Path | None

    @property
    def is_folder(self) -> bool:
        return self.path.is_dir() or not self.path.suffix

    @property
    def table(self) -> Path:
        return self.path / CLIP_LIST if self.is_folder else self.path

    @property
    def written(self) -> Written:
        return Written(self.table, "search")

    def check(self) -> None:
        """Stop before the search if its results could not be written."""
        if self.is_folder and self.path.is_file():
            raise WildearError(f"{self.path} is a file: name a folder for clips, or end the name with .csv or .txt.")
        if (suffix := self.table.suffix.lower()) not in (".csv", ".txt"):
            raise WildearError(
                f"Hits cannot be written as {suffix}: end the name with .csv, with .txt for Raven, "
                "or name a folder without a dot for clips."
            )
        self._claim([self.table], self.written.unedited())

    def write(self, index: SearchIndex, rows: Sequence[Row]) -> None:
        ours = self.written.unedited()
        self._claim([self.table], ours)  # again, since making the index may have taken minutes
        if self.is_folder:
            self._write_clips(index, rows, ours)
            return
        if self.path.suffix.lower() == ".csv":
            write_csv(self.path, rows, columns=self.columns)
        else:
            _write_raven(self.path, rows, _recordings(index, rows))
        self.written.note([self.path])

    def _write_clips(self, index: SearchIndex, rows: Sequence[Row], ours: set[Path]) -> None:
        recordings, digits = _recordings(index, rows), max(len(str(len(rows))), 3)
        clips = {self.path / _clip_name(f"{rank:0{digits}}", row): row for rank, row in enumerate(rows, 1)}
        stale = ours.difference(clips, [self.table])  # their ranks would pass for this search's
        self._claim([*clips, *stale], ours)
        originals = {Path(each.origin) for each in index.recordings} | {each.path for each in recordings.values()}
        if embedded := originals.intersection(clip.resolve() for clip in stale.union(clips)):
            raise WildearError(f"{min(embedded)} is one of the store's recordings: choose another folder.")
        if stale and not self.overwrite:
            raise WildearError(
                f"{self.path} holds {len(stale)} clip(s) of an earlier search, such as {min(stale).name}: "
                "choose another folder, or add --overwrite to delete them."
            )
        make_folder(self.path)
        try:
            for clip, row in clips.items():
                _write_clip(clip, row, recordings[row["path"]])
                ours.add(clip)
            listed = [row | {"clip": clip.name} for clip, row in clips.items()]
            write_csv(self.table, listed, columns=[*self.columns, "clip"])
            ours.add(self.table)
            for clip in stale:
                clip.unlink()
                ours.remove(clip)
        finally:
            self.written.note(ours)

    def _claim(self, paths: Iterable[Path], ours: set[Path]) -> None:
        for path in filter(Path.exists, paths):
            if self.query and path.samefile(self.query):
                raise WildearError(f"{path} is the query, which is never replaced: choose another output.")
            if not (path in ours or self.overwrite):
                raise ForeignTableError(path)


def _recordings(index: SearchIndex, rows: Sequence[Row]) -> dict[str, Recording]:
    """Those with a hit, in order of path."""
    paths = {row["path"] for row in rows}
    return {each.path: open_recording(index.store.locate(each)) for each in index.recordings if each.path in paths}


def _write_raven(path: Path, rows: Sequence[Row], recordings: dict[str, Recording]) -> None:
    events: dict[str, list[Event]] = {name: [] for name in recordings}
    for row in sorted(rows, key=lambda row: row["start"]):
        events[row["path"]].append(Event(row["start"], row["end"], MARK, row["channel"] - 1, score=row["score"]))
    files = [SequenceFile(each.path, each.frames, each.rate, events[name]) for name, each in recordings.items()]
    write_raven_sequence(path, files, scores=True)


def _write_clip(path: Path, row: Row, recording: Recording) -> None:
    start = min(row["start"], (recording.frames - 1) / recording.rate)
    samples = recording.read(start, max(row["end"], start + 1 / recording.rate))[:, row["channel"] - 1]
    encoding = recording.encoding if recording.encoding in ("PCM_16", "PCM_24") else "FLOAT"
    write_audio(path, samples, recording.rate, encoding=encoding, note=f"{MARK} in {row['path']}")


def _clip_name(rank: str, row: Row) -> str:
    name = re.sub(r"\W+", "-", str(PurePosixPath(row["path"]).with_suffix("")))[-48:].strip("-")
    return f"{rank}_{name}_{row['start']:.3f}s.wav"
