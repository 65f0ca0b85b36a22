"""Open any recording. The decoder is chosen by the file's contents, since names often lie."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

from wildear.recordings import flac, suffixes
from wildear.recordings.chunks import read_layout
from wildear.recordings.decoders.uncompressed import open_uncompressed
from wildear.recordings.recording import Recording, unreadable

__all__ = ["Recording", "open_recording"]

HIGHEST_RATE = 2_000_000  # beyond any recorder, so a sign of a damaged header
_LARGEST_OGG_PAGE = 65_307


def open_recording(path: str | os.PathLike[str]) -> Recording:
    """Read a file's header. Damage that can be worked around gives a `WildearWarning`, the rest a `WildearError`."""
    path = Path(path)
    if advice := suffixes.PROPRIETARY.get(path.suffix.lower()):
        raise unreadable(path, "is in a recorder's own format", advice)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise unreadable(path, "is not a file", "name a recording")
        if not status.st_size:
            raise unreadable(path, "is empty (0 bytes)")
        with path.open("rb") as file:
            recording, damage = _open(path, file)
    except OSError as error:
        raise unreadable(path, f"cannot be read ({error.strerror})", "check the path and its permissions") from error
    if not 0 < recording.rate <= HIGHEST_RATE:
        raise unreadable(path, f"has a damaged header that gives a rate of {recording.rate:,} Hz")
    if damage:
        recording.report(damage)
    return recording


def _open(path: Path, file: BinaryIO) -> tuple[Recording, str | None]:
    magic = file.read(4)
    layout = read_layout(file)
    damage = layout.damage if layout else None
    if layout and (uncompressed := open_uncompressed(path, file, layout)):
        return uncompressed, damage

    is_chained = False
    if magic == b"OggS":
        is_chained, damage = _inspect_ogg(file)
    if not is_chained and not (layout and damage) and (layout or magic in (b"OggS", b"RIFX") or flac.find_stream(file)):
        from wildear.recordings.decoders.libsndfile import open_libsndfile

        if recording := open_libsndfile(path):
            return recording, damage

    from wildear.recordings.decoders.ffmpeg import open_ffmpeg

    return open_ffmpeg(path), damage


def _inspect_ogg(file: BinaryIO) -> tuple[bool, str | None]:
    """Whether several streams follow one another (libsndfile reads only the first), and any damage at the end."""
    file.seek(14)
    serial = file.read(4)
    file.seek(max(file.seek(0, os.SEEK_END) - _LARGEST_OGG_PAGE, 0))
    tail = file.read()
    page = tail[max(tail.rfind(b"OggS\0"), 0) :]
    if len(page) < 27 or not page.startswith(b"OggS"):
        return False, "it was cut short, and what is there was used"
    is_whole = page[5] & 4 and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])
    return page[14:18] != serial, None if is_whole else "it was cut short, and what is there was used"
