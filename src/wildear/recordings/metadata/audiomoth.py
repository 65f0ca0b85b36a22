"""The sentence that an AudioMoth writes as its comment."""

import re
from datetime import datetime

from wildear.recordings.metadata.stored import Stored
from wildear.recordings.metadata.timestamps import parse_timestamp, zone

_START = re.compile(
    r"Recorded at (?P<time>\d\d:\d\d:\d\d(?:\.\d+)?) (?P<day>\d\d)/(?P<month>\d\d)/(?P<year>\d{4})"
    r"(?P<zone> \(UTC(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::(?P<minutes>[ \d]\d))?)?\))?"
)
_TRIGGERED_NAME = re.compile(r"[\dA-F]{6}T\.WAV$", re.I)


def comment(stored: Stored) -> str:
    # Converters file a comment under either key.
    return next((value for value in stored.values("comment", "description") if "AudioMoth" in value), "")


def start(stored: Stored) -> datetime | None:
    match = _START.search(comment(stored))
    time = parse_timestamp("{year}-{month}-{day}T{time}".format_map(match.groupdict())) if match else None
    if not match or not time or not match["zone"]:
        return time
    return time.replace(tzinfo=zone(match["sign"] or "+", int(match["hours"] or 0), int(match["minutes"] or 0)))


def is_triggered(name: str, stored: Stored) -> bool:
    """Whether quiet stretches may have been left out. A renamed file still names its threshold in the comment."""
    return bool(_TRIGGERED_NAME.search(name)) or "threshold" in comment(stored).lower()
