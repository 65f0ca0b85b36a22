"""When a recording began, and how that is known."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from wildear.recordings.metadata import audiomoth, bext, guano, names, soundtrap, wamd
from wildear.recordings.metadata.stored import Stored
from wildear.recordings.metadata.timestamps import parse_timestamp


@dataclass(frozen=True)
class Start:
    time: datetime
    """Naive when the zone is unknown. Neither UTC nor the computer's zone is ever assumed."""
    source: str

    @property
    def zone_known(self) -> bool:
        return self.time.tzinfo is not None


def stored_starts(stored: Stored) -> list[Start]:
    """What the file itself says, the most trusted source first."""
    times = {
        "GUANO": guano.start(stored),
        "wamd": wamd.start(stored),
        "AudioMoth comment": audiomoth.start(stored),
        "RecordingStart tag": next(map(parse_timestamp, stored.values("recordingstart")), None),  # Frontier Labs
        "bext": bext.start(stored),
    }
    return [Start(time, source) for source, time in times.items() if time]


def find_start(path: Path, stored: Stored) -> Start | None:
    """Take the most trusted source, or a lesser one that gives the same clock time and adds its zone."""
    starts = stored_starts(stored)
    if outside := _from_outside(path):
        starts.append(outside)
    if not starts:
        return None
    clock = starts[0].time.replace(tzinfo=None)
    return next((each for each in starts if each.zone_known and each.time.replace(tzinfo=None) == clock), starts[0])


def _from_outside(path: Path) -> Start | None:
    named, logged = names.start(path.name), soundtrap.logged_start(path)
    if not logged:
        return Start(named, "file name") if named else None
    if named and (zone := soundtrap.zone_of(named, logged)):
        return Start(named.replace(tzinfo=zone), "file name, zone from SoundTrap log")
    return Start(logged, "SoundTrap log")
