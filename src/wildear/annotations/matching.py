"""Which recording each event of a table belongs to."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from wildear.annotations.event import Event
from wildear.annotations.tables import SUFFIXES, is_table, read_events
from wildear.errors import WildearError, warn

_SHORTEST_OVERHANG = 0.002  # seconds; less than this comes of rounded offsets


def tables_beside(recording_path: str | os.PathLike[str]) -> list[Path]:
    """The tables named after a recording in its folder: `a.txt`, `a.wav.txt` or `a.Table.1.selections.txt`."""
    recording = Path(recording_path)
    stem = _key(recording.stem)
    kin = [recording.parent / name for name in os.listdir(recording.parent) if _key(name).startswith(f"{stem}.")]  # noqa: PTH208
    # The table of `a.2.wav` begins with `a.` too.
    others = Recordings(path for path in kin if path.suffix.lower() not in SUFFIXES and _key(path.stem) != stem)
    return sorted(path for path in kin if is_table(path) and not others.namesakes(path))


def events_beside(
    recordings: Sequence[Path], *, label_column: str | None = None, strict_labels: bool = False
) -> dict[Path, list[Event]]:
    """The events of each recording from the tables beside it. One without a table is left out."""
    found: dict[Path, list[Event]] = defaultdict(list)
    for path in recordings:
        for table in tables_beside(path):
            covered = events_by_recording(table, [path], label_column=label_column, strict_labels=strict_labels)
            found[path] += covered.get(path, [])
    return dict(found)


def events_by_recording(
    table: str | os.PathLike[str],
    recordings: "Iterable[str | os.PathLike[str]] | Recordings",
    *,
    label_column: str | None = None,
    strict_labels: bool = False,
) -> dict[Path, list[Event]]:
    """The events of each recording that a table covers, in order of time and on that recording's own clock.

    A recording that the table does not cover is left out, which differs from one with no events. A table that names
    no files belongs to the recording that it is named after, or else to the only one given. An event that runs on
    into another of the table's recordings appears in both.
    """
    path = Path(table)
    known = recordings if isinstance(recordings, Recordings) else Recordings(map(Path, recordings))
    events = read_events(path, label_column=label_column, strict_labels=strict_labels)
    names = list(dict.fromkeys(event.recording for event in events if event.recording))
    places = {name: place for name in names if (place := known.named(name, path))}

    if len(names) <= 1 and not places:
        # A single name that is not found is taken as the recording's old one, but only on the table's own word.
        in_first_file = all(event.sequence_start in (None, event.start) for event in events)
        owners = known.namesakes(path) if in_first_file else []
        owner = _only(path, "is named after", owners or ([] if names or len(known.paths) > 1 else known.paths))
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


class Recordings:
    """Recordings indexed by name. Make one to match many tables against the same recordings."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = list(dict.fromkeys(paths))
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in self.paths:
            self._by_name[_key(path.name)].append(path)
            self._by_stem[_key(path.stem)].append(path)

    def named(self, name: str, table: Path) -> Path | None:
        """The recording that a table means by a name or path, even if it has been moved or converted since."""
        given = PureWindowsPath(name)  # which splits at either kind of slash
        matches = self._starting(given.name) or self._by_stem.get(_key(given.stem), [])
        return _only(table, f"names {name}, which may be", _nearest(matches, given.parent.parts, table))

    def namesakes(self, table: Path) -> list[Path]:
        """The recordings with the longest name that the table's name begins with, up to a dot."""
        pieces = table.name.split(".")
        for count in range(len(pieces) - 1, 0, -1):
            if matches := self._starting(".".join(pieces[:count])):
                return _nearest(matches, _folders(table), table)
        return []

    def _starting(self, name: str) -> list[Path]:
        return self._by_name.get(_key(name)) or self._by_stem.get(_key(name), [])


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _folders(path: Path) -> tuple[str, ...]:
    return path.parent.resolve().parts


def _nearest(matches: list[Path], folders: Sequence[str], table: Path) -> list[Path]:
    """Of recordings that share a name, those whose folders end most like `folders`, then those beside the table."""
    if len(matches) < 2:
        return matches

    def likeness(path: Path) -> tuple[int, bool]:
        same = [_key(a) == _key(b) for a, b in zip(reversed(_folders(path)), reversed(folders), strict=False)]
        return [*same, False].index(False), _folders(path) == _folders(table)

    best = max(map(likeness, matches))
    return [path for path in matches if likeness(path) == best]


def _only(table: Path, claim: str, matches: list[Path]) -> Path | None:
    if len(matches) > 1:
        raise WildearError(
            f"{table} {claim} {matches[0]} or {matches[1]}: put the table beside the right one, or give only that one."
        )
    return matches[0] if matches else None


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
    return [
        replace(event, start=0.0, end=round(overhang, 9), recording=name, sequence_start=origin)
        for event in events
        if event.sequence_start is not None
        for name, origin in origins.items()
        if name != event.recording
        and origin > event.sequence_start + _SHORTEST_OVERHANG
        and (overhang := event.sequence_start + event.duration - origin) > _SHORTEST_OVERHANG
    ]
