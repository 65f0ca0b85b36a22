"""Hits as a CSV file, a Raven table or a folder of clips."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from wildear.annotations import Event, SequenceFile, read_csv, write_csv, write_raven_sequence
from wildear.encoding.search import SearchIndex
from wildear.errors import WildearError
from wildear.recordings.reader import Recording, open_recording
from wildear.recordings.writer import read_note, write_audio
from wildear.survey.outputs import make_folder

Row = dict[str, Any]

MARK = "search hit"
"""The label in a Raven table and the start of a clip's note. What has lost it holds the user's work."""
CLIP_LIST = "hits.csv"
_RAVEN_WIDTH = 12
_CLIP_NAME = re.compile(r"\d{3,}_.*_\d+\.\d{3}s\.wav")


@dataclass(frozen=True)
class Output:
    path: Path
    columns: list[str]
    overwrite: bool
    query: Path | None

    @property
    def is_folder(self) -> bool:
        return self.path.is_dir() or not self.path.suffix

    def check(self) -> None:
        """Stop before the search if its results could not be written."""
        suffix = self.path.suffix.lower()
        if self.is_folder:
            if self.path.is_file():
                raise WildearError(
                    f"{self.path} is a file: name a folder for clips, or end the name with .csv or .txt."
                )
            self._claim(self.path / CLIP_LIST, is_ours=_is_our_csv(self.path / CLIP_LIST, [*self.columns, "clip"]))
            for clip in self._earlier_clips():
                self._claim(clip, is_ours=True)
        elif suffix in (".csv", ".txt"):
            is_ours = _is_our_csv(self.path, self.columns) if suffix == ".csv" else _is_our_raven(self.path)
            self._claim(self.path, is_ours=is_ours)
        else:
            raise WildearError(
                f"Hits cannot be written as {suffix}: end the name with .csv, with .txt for Raven, "
                "or name a folder without a dot for clips."
            )

    def write(self, index: SearchIndex, rows: Sequence[Row]) -> None:
        if self.is_folder:
            self._write_clips(rows, _recordings(index, rows))
        elif self.path.suffix.lower() == ".csv":
            write_csv(self.path, rows, columns=self.columns)
        else:
            _write_raven(self.path, rows, _recordings(index, rows))

    def _write_clips(self, rows: Sequence[Row], recordings: dict[str, Recording]) -> None:
        digits = max(len(str(len(rows))), 3)
        clips = {self.path / _clip_name(f"{rank:0{digits}}", row): row for rank, row in enumerate(rows, 1)}
        earlier = self._earlier_clips()
        for clip in clips:
            self._claim(clip, is_ours=clip in earlier)
        if embedded := {clip.resolve() for clip in earlier.union(clips)} & {each.path for each in recordings.values()}:
            raise WildearError(f"{min(embedded)} is one of the store's recordings: choose another folder.")
        make_folder(self.path)
        for clip, row in clips.items():
            recording = recordings[row["path"]]
            start = min(row["start"], (recording.frames - 1) / recording.rate)
            samples = recording.read(start, max(row["end"], start + 1 / recording.rate))[:, row["channel"] - 1]
            encoding = recording.encoding if recording.encoding in ("PCM_16", "PCM_24") else "FLOAT"
            write_audio(clip, samples, recording.rate, encoding=encoding, note=f"{MARK} in {row['path']}")
        listed = [row | {"clip": clip.name} for clip, row in clips.items()]
        write_csv(self.path / CLIP_LIST, listed, columns=[*self.columns, "clip"])
        for clip in earlier.difference(clips):  # their ranks would pass for this search's
            clip.unlink()

    def _earlier_clips(self) -> set[Path]:
        """Those of the last search into this folder, and not any that the user has gathered or renamed there."""
        listed: set[Path] = set()
        with suppress(WildearError, OSError, KeyError):
            names = (row["clip"] for row in read_csv(self.path / CLIP_LIST))
            listed = {self.path / name for name in names if _CLIP_NAME.fullmatch(name) and Path(name).name == name}
        return {clip for clip in listed if clip.is_file() and (read_note(clip) or "").startswith(MARK)}

    def _claim(self, path: Path, *, is_ours: bool) -> None:
        if not path.exists():
            return
        if self.query and path.samefile(self.query):
            raise WildearError(f"{path} is the query, which is never replaced: choose another output.")
        if not (is_ours or self.overwrite):
            raise WildearError(f"{path} is not as `wildear search` wrote it: choose another name, or add --overwrite.")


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


def _clip_name(rank: str, row: Row) -> str:
    name = re.sub(r"\W+", "-", str(PurePosixPath(row["path"]).with_suffix("")))[-48:].strip("-")
    return f"{rank}_{name}_{row['start']:.3f}s.wav"


def _is_our_csv(path: Path, columns: list[str]) -> bool:
    with suppress(WildearError, OSError, IndexError):
        return list(read_csv(path)[0]) == columns
    return False


def _is_our_raven(path: Path) -> bool:
    with suppress(WildearError, OSError):
        rows = read_csv(path)
        return bool(rows) and all(len(row) == _RAVEN_WIDTH and row.get("Annotation") == MARK for row in rows)
    return False
