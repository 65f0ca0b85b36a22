"""From annotation tables to calls, each with a file name of its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath

from wildear.annotations.event import Event
from wildear.annotations.sheet import LabelChoice
from wildear.annotations.tables import tables_in
from wildear.errors import WildearError, warn
from wildear.recognition.labels.annotated import place_tables
from wildear.recognition.labels.results import unedited_results, without_combined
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


@dataclass(frozen=True)
class Selected:
    """What the tables say of one recording."""

    calls: list[Call]
    """In order of time."""
    marked: list[Event] | None
    """All that a control must keep clear of. None if only a detector has listened, and calls may be anywhere."""


def find_tables(paths: Sequence[Path]) -> list[Path]:
    tables = [table for path in paths for table in (without_combined(tables_in(path)) if path.is_dir() else [path])]
    if not tables:
        places = ", ".join(map(str, paths)) or "an empty list"
        raise WildearError(f"There is no annotation table in {places}: give a table, or a folder that has some.")
    return tables


def read_calls(tables: Sequence[Path], found: Sequence[Found], *, label_column: str | None) -> dict[Found, Selected]:
    """Of each recording that has any."""
    paths = [each.path for each in found]
    placed = place_tables(list(dict.fromkeys(tables)), paths, LabelChoice(label_column)).checked()
    results, taken, selected = unedited_results(tables), set[str](), {}
    for each in found:
        events = sorted(placed.events.get(each.path, ()), key=lambda event: event.start)
        if calls := [Call(event, _free_stem(each.relative, event, taken)) for event in events if event.kind == "call"]:
            selected[each] = Selected(calls, None if results.issuperset(placed.tables[each.path]) else events)
    if not selected:
        raise WildearError(f"{tables[0]} has no selections: mark the calls, and save the table again.")
    if others := [each for each in found if each not in selected]:
        warn(f"{len(others)} recording(s) have no selections and give no clips, such as {others[0].path}.")
    return selected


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
