"""Open any recording. The decoder is chosen by the file's contents, since names often lie."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

from wildear.errors import WildearError
from wildear.recordings import flac, ogg, suffixes
from wildear.recordings.chunks import read_layout
from wildear.recordings.decoders.uncompressed import open_uncompressed
from wildear.recordings.recording import Recording, unreadable

__all__ = ["Recording", "is_uncompressed", "open_recording"]

# Beyond any recorder, so signs of a damaged header.
LOWEST_RATE, HIGHEST_RATE = 10, 2_000_000
MOST_CHANNELS = 256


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
    if not LOWEST_RATE <= recording.rate <= HIGHEST_RATE:
        limits = f"{LOWEST_RATE} to {HIGHEST_RATE:,} Hz are read"
        raise unreadable(path, f"has a damaged header that gives a rate of {recording.rate:,} Hz, where {limits}")
    if recording.channels > MOST_CHANNELS:
        reason = f"claims {recording.channels:,} channels, and at most {MOST_CHANNELS} are read"
        raise unreadable(path, reason, "split it, or copy it again if its header is damaged")
    recording.quiet = quiet
    if damage:
        recording.report(damage)
    return recording


def is_uncompressed(path: Path) -> bool:
    """Whether it is read without a native decoder, and so cannot crash the process."""
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            layout = read_layout(file)
            return bool(layout and open_uncompressed(path, file, layout))
    except WildearError:
        return True  # it is refused before any decoder sees it
    except OSError:
        return False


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
