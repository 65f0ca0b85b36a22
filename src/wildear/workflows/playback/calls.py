"""From annotation tables to calls, each with a file name of its own."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath

from wildear.annotations.event import Event, joined
from wildear.annotations.matching import Recordings, events_by_recording
from wildear.annotations.tables import read_events, tables_in
from wildear.errors import WildearError, warn
from wildear.recordings.find import Found, disk_key
from wildear.recordings.metadata.note import one_line

LONGEST_LABEL = 32
CLIP_PATTERN = f"*_{'[0-9]' * 9}*.wav"


@dataclass(frozen=True)
class Call:
    event: Event
    stem: PurePosixPath

    def file(self, kind: str) -> PurePosixPath:
        """Where the `denoised` clip, or its `raw`, `control` or `residual`, lies under the output folder."""
        return self.stem.with_name(f"{self.stem.name}.wav" if kind == "denoised" else f"{self.stem.name}.{kind}.wav")


def find_tables(paths: Sequence[Path]) -> list[Path]:
    tables = [table for path in paths for table in (tables_in(path) if path.is_dir() else [path])]
    if not tables:
        places = ", ".join(map(str, paths)) or "an empty list"
        raise WildearError(f"There is no annotation table in {places}: give a table, or a folder that has some.")
    return tables


def read_calls(tables: Sequence[Path], found: Sequence[Found], *, label_column: str | None) -> dict[Found, list[Call]]:
    """The calls of each recording that has any, in order of time."""
    recordings = Recordings(each.path for each in found)
    events: dict[Path, list[Event]] = defaultdict(list)
    for table in dict.fromkeys(tables):
        if not _is_empty(table):
            for path, more in events_by_recording(table, recordings, label_column=label_column).items():
                events[path] = joined(events[path], more)
    annotated = [each for each in found if events[each.path]]
    if not annotated:
        raise WildearError(f"{tables[0]} has no selections: mark the calls, and save the table again.")
    if others := [each for each in found if not events[each.path]]:
        warn(f"{len(others)} recording(s) have no selections and give no clips, such as {others[0].path}.")
    taken: set[str] = set()
    return {
        each: [
            Call(event, _free_stem(each.relative, event, taken))
            for event in sorted(events[each.path], key=lambda event: event.start)
        ]
        for each in annotated
    }


def _is_empty(table: Path) -> bool:
    """Audacity exports a track without labels as a file of no bytes, and Raven as a header alone."""
    return (table.is_file() and not table.stat().st_size) or not read_events(table)


def _free_stem(recording: PurePosixPath, event: Event, taken: set[str]) -> PurePosixPath:
    """The recording, the start in milliseconds and the label, numbered if Windows or macOS would see a clash."""
    label = re.sub(r"\W+", "-", event.label)[:LONGEST_LABEL].strip("-")
    channel = f"ch{event.channel + 1}" if event.channel else ""
    parts = (str(recording.with_suffix("")), f"{round(event.start * 1000):09d}", channel, label)
    wanted = one_line("_".join(filter(None, parts)))
    stems = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    stem = next(stem for stem in stems if disk_key(stem) not in taken)
    taken.add(disk_key(stem))
    return PurePosixPath(stem)
