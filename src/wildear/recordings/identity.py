"""Telling recordings apart. Recorders on one schedule write the same names, sizes and even modification times."""

import hashlib
import re
from pathlib import Path

from wildear.recordings.metadata import audiomoth, guano, wamd
from wildear.recordings.metadata.stored import read_stored_headers, text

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


def recorder_serial(path: Path) -> str:
    """The serial number in a file's metadata; empty if there is none."""
    stored = read_stored_headers(path)
    if match := _AUDIOMOTH_SERIAL.search(audiomoth.comment(stored)):
        return match[1]
    return guano.fields(stored).get("Serial") or text(wamd.records(stored).get(wamd.SERIAL, b""))
