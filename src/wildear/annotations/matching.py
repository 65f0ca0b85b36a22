"""Which recording each event of a table belongs to."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from wildear.annotations.beside import tables_beside_each
from wildear.annotations.event import Event, joined
from wildear.annotations.names import Recordings as Recordings
from wildear.annotations.names import only
from wildear.annotations.tables import read_events
from wildear.errors import WildearError, warn

_SHORTEST_OVERHANG = 0.002  # seconds; less than this comes of rounded offsets


def tables_beside(recording_path: str | os.PathLike[str]) -> list[Path]:
    """The tables named after a recording in its folder: `a.txt`, `a.wav.txt` or `a.Table.1.selections.txt`."""
    recording = Path(recording_path)
    return tables_beside_each([recording])[recording]


def events_beside(
    recordings: Sequence[Path], *, label_column: str | None = None, strict_labels: bool = False
) -> dict[Path, list[Event]]:
    """The calls of each recording from the tables beside it. One without a table is left out.

    Unknown spans are left out too, so what lies between these calls need not be background.
    """
    found: dict[Path, list[Event]] = defaultdict(list)
    for path, tables in tables_beside_each(recordings).items():
        for table in tables:
            events = read_events(table, label_column=label_column, strict_labels=strict_labels)
            covered = place_events(table, events, Recordings([path]))
            found[path] = joined(found[path], (event for event in covered.get(path, []) if event.kind == "call"))
    return dict(found)


def events_by_recording(
    table: str | os.PathLike[str],
    recordings: "Iterable[str | os.PathLike[str]] | Recordings",
    *,
    label_column: str | None = None,
    strict_labels: bool = False,
    keep_unknown: bool = False,
) -> dict[Path, list[Event]]:
    """The events of each recording that a table covers, in order of time and on that recording's own clock.

    A recording that the table does not cover is left out, which differs from one with no events. A table that names
    no files belongs to the recording that it is named after, or else to the only one given. An event that runs on
    into another of the table's recordings appears in both.

    Unknown spans are neither calls nor gaps, so a table that has any is refused unless the caller, who must then
    look at each event's `kind`, asks to `keep_unknown`.
    """
    path = Path(table)
    known = recordings if isinstance(recordings, Recordings) else Recordings(map(Path, recordings))
    events = read_events(path, label_column=label_column, strict_labels=strict_labels)
    if not keep_unknown and (count := sum(event.kind == "unknown" for event in events)):
        raise WildearError(
            f"{path} marks {count} span(s) as unknown, which this command can take neither for calls nor for "
            "background: label those rows, or give a table without them."
        )
    placed = place_events(path, events, known)
    return {place: [event for event in each if event.kind != "absent"] for place, each in placed.items()}


def place_events(path: Path, events: list[Event], known: Recordings) -> dict[Path, list[Event]]:
    """Share out the events of every kind that were read from the table at `path`."""
    names = list(dict.fromkeys(event.recording for event in events if event.recording))
    places = {name: place for name in names if (place := known.named(name, path))}

    if len(names) <= 1 and not places:
        # A single name that is not found is taken as the recording's old one, but only on the table's own word.
        in_first_file = all(event.sequence_start in (None, event.start) for event in events)
        owners = known.namesakes(path) if in_first_file else []
        owner = only(path, "is named after", owners or ([] if names or len(known.paths) > 1 else known.paths))
        if owner is None and not names:
            raise WildearError(
                f"{path} does not say which recording it belongs to: name it after the recording "
                "(a.txt for a.wav), or add Begin File and File Offset (s) in Raven."
            )
        if owner is not None:
            if names:
                warn(f"{path} names {names[0]}, which was not found, and is used for {owner} because of its own name.")
            return {owner: sorted(events, key=lambda event: event.start)}
    if not places:
        raise WildearError(f"{path} annotates {names[0]}, which is not among the recordings: add that recording.")
    if missing := [name for name in names if name not in places]:
        warn(f"{path} names {len(missing)} recording(s) that were not found, such as {missing[0]}.")
    _check_distinct(path, places)

    found: dict[Path, list[Event]] = {place: [] for place in places.values()}
    for event in [*events, *_overhangs(events)]:
        if place := places.get(event.recording or names[0]):
            found[place].append(event)
    return {place: sorted(each, key=lambda event: event.start) for place, each in found.items()}


def _check_distinct(table: Path, places: dict[str, Path]) -> None:
    """Two sites' files of one name must not both land on the one that is present."""
    names: dict[Path, str] = {}
    for name, place in places.items():
        if (other := names.setdefault(place, name)) != name:
            raise WildearError(
                f"{table} names both {other} and {name}, and {place} may be either: "
                "keep the recordings in folders named as in the table, and give them all."
            )


def _overhangs(events: list[Event]) -> list[Event]:
    """The parts of events that run on into a later recording of the sequence."""
    origins = {e.recording: e.sequence_start - e.start for e in events if e.sequence_start is not None}
    ordered = sorted((origin, name or "") for name, origin in origins.items())
    parts = []
    for event in events:
        if event.sequence_start is not None:
            later = bisect_right(ordered, event.sequence_start + _SHORTEST_OVERHANG, key=lambda each: each[0])
            for origin, name in map(ordered.__getitem__, range(later, len(ordered))):
                if (overhang := event.sequence_start + event.duration - origin) <= _SHORTEST_OVERHANG:
                    break
                if name != (event.recording or ""):
                    parts.append(
                        replace(event, start=0.0, end=round(overhang, 9), recording=name, sequence_start=origin)
                    )
    return parts
