"""Dates, times and zones as recorders spell them."""

from datetime import datetime, timedelta, timezone

_SHORTEST = len("20200101T1200")


def parse_timestamp(text: str) -> datetime | None:
    """Parse ISO 8601 with a time of day. Without an offset the result is naive: its zone is unknown."""
    text = text.strip("\0 \t\r\n")
    try:
        return datetime.fromisoformat(text) if len(text) >= _SHORTEST else None
    except ValueError:
        return None


def zone(sign: str, hours: int, minutes: int) -> timezone | None:
    """The zone at an offset from UTC, or None if no place on Earth could have it."""
    if hours > 14 or minutes not in (0, 15, 30, 45):
        return None
    offset = timedelta(hours=hours, minutes=minutes)
    return timezone(-offset if sign == "-" else offset)
