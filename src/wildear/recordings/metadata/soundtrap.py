"""The `.log.xml` that a SoundTrap leaves beside each recording."""

import re
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

from wildear.recordings.metadata.timestamps import parse_timestamp

_ZONE_STEP = timedelta(minutes=15)
_CLOCK_SLACK = timedelta(seconds=10)


def logged_start(recording: Path) -> datetime | None:
    try:
        log = recording.with_suffix(".log.xml").read_text(encoding="utf-8", errors="replace")
    except OSError:
        return None
    # A log that lost its end with the battery is not well-formed XML, but still has its start.
    match = re.search(r'SamplingStartTimeUTC="([^"]*)"', log)
    time = parse_timestamp(match[1]) if match else None
    return time.replace(tzinfo=UTC) if time else None


def zone_of(named: datetime, logged: datetime) -> timezone | None:
    """The zone of the time in a name, which can be UTC or local. None if the log is about some other time."""
    difference = named.replace(tzinfo=UTC) - logged
    offset = round(difference / _ZONE_STEP) * _ZONE_STEP
    return timezone(offset) if abs(difference - offset) <= _CLOCK_SLACK and abs(offset) <= timedelta(hours=14) else None
