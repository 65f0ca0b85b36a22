"""The table that says what each clip is."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from wildear.annotations.spreadsheet import read_csv, write_csv
from wildear.errors import WildearError, warn
from wildear.recordings.find import Found, disk_key
from wildear.recordings.metadata.note import one_line
from wildear.recordings.writer import read_note
from wildear.workflows.playback.calls import CLIP_PATTERN, Call
from wildear.workflows.playback.clips import NOTE_PREFIX, Clip

MANIFEST = "manifest.csv"
FILE_COLUMNS = ("denoised", "raw", "control", "residual")
COLUMNS = (
    *FILE_COLUMNS,
    *("label", "recording", "channel", "start", "end", "clip_start", "clip_end", "control_start", "control_end"),
    *("rate", "gain_db", "level_db", "model", "remarks"),
)

Row = dict[str, Any]


def call_row(found: Found, call: Call) -> Row:
    """What the table says of a call, with all else left empty."""
    event = call.event
    channel = "all" if event.channel is None else str(event.channel + 1)
    known = {
        "label": event.label,
        "recording": _name(found),
        "channel": channel,
        "start": event.start,
        "end": event.end,
    }
    return dict.fromkeys(COLUMNS) | known


def clip_cells(clip: Clip) -> Row:
    cells: Row = {kind: str(clip.call.file(kind)) for kind in clip.files}
    rate = clip.recording.rate
    for name, frames in (("clip", clip.cut.clip), ("control", clip.cut.control)):
        if frames is not None:
            cells |= {f"{name}_start": round(frames.start / rate, 6), f"{name}_end": round(frames.stop / rate, 6)}
    return cells | {
        "rate": rate,
        "gain_db": clip.gain_db,
        "level_db": round(clip.levels.call + clip.gain_db, 2) if clip.levels else None,
        "model": clip.job.description.removeprefix("model "),
        "remarks": "; ".join(clip.cut.remarks) or None,
    }


def check_manifest(folder: Path, recordings: Iterable[Found], *, overwrite: bool) -> None:
    """Stop if the manifest is someone else's, has been given more columns, or belongs to other recordings."""
    path = folder / MANIFEST
    if overwrite or not path.exists():
        return
    rows = []
    with suppress(WildearError):
        rows = read_csv(path)
    if not rows or tuple(rows[0]) != COLUMNS:
        raise WildearError(f"{path} was not written by wildear: choose another folder, or add --overwrite.")
    if {row["recording"] for row in rows}.isdisjoint(map(_name, recordings)):
        raise WildearError(f"{path} lists the clips of other recordings: choose another folder, or add --overwrite.")


def write_manifest(folder: Path, rows: Sequence[Row]) -> None:
    """Earlier clips are never deleted, but they may have another gain, and must not be played by mistake."""
    write_csv(folder / MANIFEST, rows, columns=COLUMNS)
    listed = {disk_key(row[column]) for row in rows for column in FILE_COLUMNS if row[column]}
    unlisted = (
        path for path in folder.rglob(CLIP_PATTERN) if disk_key(path.relative_to(folder).as_posix()) not in listed
    )
    if left := sorted(path for path in unlisted if (read_note(path) or "").startswith(NOTE_PREFIX)):
        warn(f"{len(left)} file(s) of an earlier run are not in the manifest, such as {left[0]}: do not play them.")


def _name(found: Found) -> str:
    return one_line(str(found.relative))
