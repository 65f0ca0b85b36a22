"""Annotated recordings from annotation tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from wildear.annotations.event import Event, joined
from wildear.annotations.matching import place_events
from wildear.annotations.names import Recordings
from wildear.annotations.sheet import LabelChoice
from wildear.annotations.tables import read_events
from wildear.annotations.text import column_key
from wildear.errors import WildearError
from wildear.recognition.labels.clip_tables import locate
from wildear.recognition.labels.records import Annotated, Split
from wildear.recognition.labels.splits import read_splits, split_of_manifest
from wildear.recognition.labels.wording import some
from wildear.recordings.suffixes import AUDIO


def read_table(table: Path, labels: LabelChoice) -> list[Event]:
    if (
        table.suffix.lower() == ".txt" and table.is_file() and not table.stat().st_size
    ):  # Audacity's track without labels
        return []
    return read_events(table, label_column=labels.column, strict_labels=labels.strict)


def from_manifest(table: Path, labels: LabelChoice) -> list[Annotated]:
    rows: dict[str, list[Event]] = defaultdict(list)
    for event in read_table(table, labels):
        rows[event.recording or ""].append(event)
    return [annotate(path, rows[name], split_of_manifest(table)) for name, path in locate(table, rows).items()]


@dataclass
class Placed:
    """What some tables say of some recordings."""

    events: dict[Path, list[Event]] = field(default_factory=dict)
    """Of every kind, for each recording that they cover."""
    tables: dict[Path, list[Path]] = field(default_factory=lambda: defaultdict(list))
    """Those that cover each."""
    problems: list[str] = field(default_factory=list)
    spoiled: set[Path] = field(default_factory=set)
    """Recordings with a table that cannot be read, whose calls would pass for gaps in another."""

    def checked(self) -> "Placed":
        if self.problems:
            raise WildearError(self.problems[0])
        return self


def place_tables(tables: Sequence[Path], recordings: Sequence[Path], labels: LabelChoice) -> Placed:
    known, placed = Recordings(recordings), Placed()
    with_audio = {path.parent for path in recordings}
    orphans = []
    for table in tables:
        try:
            events = read_table(table, labels)
            if not any(event.recording for event in events) and (len(tables) > 1 or len(recordings) > 1):
                # A table whose recording is gone must not land on another site's file of its name, or the last one.
                owners = known.namesakes(table)
                if not owners or (table.parent in with_audio and owners[0].parent != table.parent):
                    orphans += [table] if events else []
                    continue
            for path, more in place_events(table, events, known).items():
                placed.events[path] = joined(placed.events.get(path, ()), more)
                placed.tables[path].append(table)
        except WildearError as error:
            placed.problems.append(str(error))
            placed.spoiled.update(known.namesakes(table))
    if orphans:
        placed.problems.append(
            f"{len(orphans)} table(s) have no recording ({some(orphans)}): "
            "put each beside its recording and name it after that (a.txt for a.wav), or move it away."
        )
    return placed


def from_lone_table(table: Path, labels: LabelChoice) -> list[Annotated]:
    """Its recordings are where it says, or else in or below its folder, or else in or below the folder above."""
    events = read_table(table, labels)
    names = list(dict.fromkeys(event.recording for event in events if event.recording))
    stated = [path for name in names if (path := table.parent / name.replace("\\", "/")).is_file()]
    known = Recordings(stated)
    if not names or len(stated) < len(names):
        here, above = table.parent, table.parent.parent
        for folder, pattern in ((here, "*"), (here, "**/*"), (above, "*"), (above, "*/*")):
            if folder != here and any(path.is_relative_to(here) for path in known.paths):
                break  # a site's folder with recordings of its own, whose neighbours may use the same names
            audio = (p for p in folder.glob(pattern) if p.suffix.lower() in AUDIO and not p.name.startswith("."))
            known = Recordings([*known.paths, *sorted(audio)])
            if all(known.named(name, table) for name in names) if names else known.namesakes(table):
                break
            if not names and (folder, pattern) == (here, "*") and len(known.paths) == 1:
                break
    if not known.paths:
        wanted = some(PureWindowsPath(name).name for name in names) or "its recording"
        raise WildearError(f"{table} has no recordings near it: put it beside {wanted}.")
    return [annotate(path, each, None) for path, each in place_events(table, events, known).items()]


def annotate(path: Path, events: Sequence[Event], split: Split | None) -> Annotated:
    ordered = sorted(events, key=lambda event: event.start)
    splits = {each for each in read_splits(path, _split_cells(events)) if each} | ({split} if split else set())
    if len(splits) > 1:
        raise WildearError(f"{path} is marked as {' and '.join(sorted(splits))}: keep each recording in one split.")
    return Annotated(
        path,
        tuple(event for event in ordered if event.kind == "call"),
        tuple((event.start, event.end) for event in ordered if event.kind == "unknown"),
        next(iter(splits), None),
        _shared_columns(events),
    )


def _split_cells(events: Sequence[Event]) -> list[str]:
    names = [name for name in set[str]().union(*(event.columns for event in events)) if column_key(name) == "split"]
    return [event.columns.get(name, "") for name in names for event in events]


def _shared_columns(events: Sequence[Event]) -> Mapping[str, str]:
    first = events[0].columns if events else {}
    return {name: cell for name, cell in first.items() if all(event.columns.get(name) == cell for event in events)}
