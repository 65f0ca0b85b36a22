"""What recordings hold."""

from typing import TYPE_CHECKING, Any

from wildear.errors import WildearError
from wildear.progress import progress
from wildear.recordings.find import Found, Inputs, find_recordings
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import check_time_expansion, read_timeline
from wildear.recordings.writer import read_note

if TYPE_CHECKING:
    import pandas as pd

TEXT = "string[python]"  # Arrow's strings refuse a file name that is not valid UTF-8
COLUMNS = {
    "path": TEXT,
    "format": TEXT,
    "rate": "Int64",
    "channels": "Int64",
    "frames": "Int64",
    "duration": "float64",
    "time_expansion": "float64",
    "gaps": "Int64",
    "start": TEXT,
    "start_source": TEXT,
    "note": TEXT,
    "warning": TEXT,
    "problem": TEXT,
}


def info(inputs: Inputs, *, time_expansion: float | None = None) -> "pd.DataFrame":
    """Describe each recording in a row. One that cannot be read has only its `path` and `problem`.

    `duration` is the real time covered in seconds, after time expansion and with the gaps of a triggered file.
    `start` is ISO 8601 text, because a column of dates cannot mix zones; it has no offset where the zone is unknown.
    `time_expansion` overrides the factor in the metadata.
    """
    import pandas as pd

    return pd.DataFrame(describe(inputs, time_expansion=time_expansion), dtype=object).astype(COLUMNS)


def describe(inputs: Inputs, *, time_expansion: float | None = None) -> list[dict[str, Any]]:
    """The rows of `info`, without pandas."""
    check_time_expansion(time_expansion)
    recordings = find_recordings(inputs)
    rows = []
    with progress("Reading", len(recordings)) as advance:
        for found in recordings:
            row = dict.fromkeys(COLUMNS) | {"path": str(found.relative)}
            try:
                rows.append(row | _facts(found, time_expansion))
            except WildearError as error:
                rows.append(row | {"problem": str(error)})
            advance(1)
    return rows


def _facts(found: Found, time_expansion: float | None) -> dict[str, Any]:
    recording = open_recording(found.path)
    timeline = read_timeline(recording, time_expansion=time_expansion)
    start = timeline.start
    return {
        "format": f"{recording.container}/{recording.encoding}",
        "rate": recording.rate,
        "channels": recording.channels,
        "frames": recording.frames,
        "duration": timeline.duration,
        "time_expansion": timeline.time_expansion,
        "gaps": len(timeline.gaps) or None,
        "start": start.time.isoformat() if start else None,
        "start_source": start.source + ("" if start.zone_known else "; zone unknown") if start else None,
        "note": read_note(found.path),
        "warning": recording.damage,
    }
