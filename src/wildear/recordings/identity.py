"""Telling recordings apart. Recorders on one schedule write the same names, sizes and even modification times."""

import hashlib
import re
from pathlib import Path

from wildear.recordings.metadata import audiomoth, guano, wamd
from wildear.recordings.metadata.start import stored_starts
from wildear.recordings.metadata.stored import Stored, text

SAMPLE_BYTES = 4096
MP3_FORMAT = b"\x55\x00"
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


def recorder_marks(stored: Stored) -> tuple[str, str]:
    """The serial number and the start time in a file's metadata; each is empty if it is not there."""
    starts = stored_starts(stored)
    return _serial(stored), starts[0].time.isoformat() if starts else ""


def reader_revision(stored: Stored) -> str:
    """Outdates the results of a release that misread such a file: up to 0.2, MP3 inside WAV could lose its end."""
    return " 2" if stored.chunk(b"fmt ").startswith(MP3_FORMAT) else ""


def _serial(stored: Stored) -> str:
    if match := _AUDIOMOTH_SERIAL.search(audiomoth.comment(stored)):
        return match[1]
    return guano.fields(stored).get("Serial") or text(wamd.records(stored).get(wamd.SERIAL, b""))
