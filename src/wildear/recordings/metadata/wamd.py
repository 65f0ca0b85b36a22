"""Wildlife Acoustics' `wamd` chunk: records of a 16-bit tag, a 32-bit length and a value."""

import io
from datetime import datetime

from wildear.recordings.chunks import MOST_CHUNKS
from wildear.recordings.metadata.stored import Stored, text
from wildear.recordings.metadata.timestamps import parse_timestamp

SERIAL, START, TIME_EXPANSION = 2, 5, 15


def records(stored: Stored) -> dict[int, bytes]:
    stream = io.BytesIO(stored.chunk(b"wamd"))
    found = {}
    for _ in range(MOST_CHUNKS):
        if len(header := stream.read(6)) < 6:
            break
        found[int.from_bytes(header[:2], "little")] = stream.read(int.from_bytes(header[2:], "little"))
    return found


def start(stored: Stored) -> datetime | None:
    return parse_timestamp(text(records(stored).get(START, b"")))


def time_expansion(stored: Stored) -> float | None:
    return float(int.from_bytes(records(stored).get(TIME_EXPANSION, b"")[:2], "little")) or None
