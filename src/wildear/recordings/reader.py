"""Open any recording. The decoder is chosen by the file's contents, since names often lie."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

from wildear.recordings import flac, ogg, suffixes
from wildear.recordings.chunks import read_layout
from wildear.recordings.decoders.uncompressed import open_uncompressed
from wildear.recordings.recording import Recording, unreadable

__all__ = ["Recording", "open_recording"]

HIGHEST_RATE = 2_000_000  # beyond any recorder, so a sign of a damaged header


def open_recording(path: str | os.PathLike[str], *, quiet: bool = False) -> Recording:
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
    recording.quiet = quiet
    if damage:
        recording.report(damage)
    return recording


def _open(path: Path, file: BinaryIO) -> tuple[Recording, str | None]:
    magic = file.read(4)
    if layout := read_layout(file):
        damage = layout.damage
        if uncompressed := open_uncompressed(path, file, layout):
            return uncompressed, damage
        suits_libsndfile = not damage
    elif magic == ogg.MAGIC:
        streams, damage = ogg.check_pages(file)
        suits_libsndfile = streams == 1  # it would stop after the first
    else:
        damage, suits_libsndfile = None, magic == b"RIFX" or flac.find_stream(file)

    if suits_libsndfile:
        from wildear.recordings.decoders.libsndfile import open_libsndfile

        if recording := open_libsndfile(path):
            return recording, damage

    from wildear.recordings.decoders.ffmpeg import open_ffmpeg

    return open_ffmpeg(path), damage
