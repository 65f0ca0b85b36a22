"""Telling recordings apart. Recorders on one schedule write the same names, sizes and even modification times."""

import hashlib
import re
from pathlib import Path

from wildear.recordings.metadata import audiomoth, guano, wamd
from wildear.recordings.metadata.start import stored_starts
from wildear.recordings.metadata.stored import Stored, read_stored_headers, text

SAMPLE_BYTES = 4096
_AUDIOMOTH_SERIAL = re.compile(r"AudioMoth (\w{16})")


def content_digest(path: Path) -> str:
    """A hash of the size and of a little from five places, which is quick however long the file."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for quarter in range(5):
            file.seek(max(size - SAMPLE_BYTES, 0) * quarter // 4)
            digest.update(file.read(SAMPLE_BYTES))
    return digest.hexdigest()


def recorder_marks(path: Path) -> tuple[str, str]:
    """The serial number and the start time in a file's metadata; each is empty if it is not there."""
    stored = read_stored_headers(path)
    starts = stored_starts(stored)
    return _serial(stored), starts[0].time.isoformat() if starts else ""


def _serial(stored: Stored) -> str:
    if match := _AUDIOMOTH_SERIAL.search(audiomoth.comment(stored)):
        return match[1]
    return guano.fields(stored).get("Serial") or text(wamd.records(stored).get(wamd.SERIAL, b""))
