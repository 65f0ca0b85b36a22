"""GUANO, the bat detectors' `guan` chunk of `key: value` lines."""

from datetime import datetime

from wildear.recordings.metadata.stored import Stored, text
from wildear.recordings.metadata.timestamps import parse_timestamp

MOST_LINES = 4096


def fields(stored: Stored) -> dict[str, str]:
    lines = (line.partition(b":") for line in stored.chunk(b"guan").split(b"\n", MOST_LINES)[:MOST_LINES])
    return {text(key): text(value) for key, colon, value in lines if colon}


def start(stored: Stored) -> datetime | None:
    return parse_timestamp(fields(stored).get("Timestamp", ""))


def time_expansion(stored: Stored) -> float | None:
    try:
        factor = float(fields(stored).get("TE", ""))
    except ValueError:
        return None
    return factor if 1 <= factor <= 1000 else None
