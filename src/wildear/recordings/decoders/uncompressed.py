"""Uncompressed WAV and AIFF, read straight into NumPy.

libsndfile believes a wrong data length, and its conversion to float is several times slower.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from wildear.dsp.types import Floats
from wildear.recordings import headers
from wildear.recordings.chunks import Layout
from wildear.recordings.pcm import PcmFormat
from wildear.recordings.recording import Recording, no_audio, unreadable

DESCRIPTION_BYTES = 64


@dataclass(eq=False)
class Uncompressed(Recording):
    sound: PcmFormat
    offset: int
    """Of the first sample, in bytes from the start of the file."""
    size: int

    @property
    def frames(self) -> int:
        return self.size // self.sound.frame_bytes

    def _decode(self, start: int, size: int) -> Iterator[Floats]:
        with self.path.open("rb") as file:
            file.seek(self.offset + start * self.sound.frame_bytes)
            for position in range(start, self.frames, size):
                wanted = min(size, self.frames - position) * self.sound.frame_bytes
                data = file.read(wanted)
                if len(data) < wanted:
                    raise unreadable(self.path, "became shorter while it was being read", "try again")
                yield self.sound.pcm.decode(data).reshape(-1, self.channels)


def open_uncompressed(path: Path, file: BinaryIO, layout: Layout) -> Uncompressed | None:
    """Return None if the samples are compressed, or laid out in some unusual way."""
    description = layout.first(b"fmt " if layout.is_wav else b"COMM")
    if not description or not layout.audio:
        raise unreadable(path, "has a damaged header that leads to no audio")
    body = description.read(file, DESCRIPTION_BYTES)
    sound = headers.parse_fmt(body) if layout.is_wav else headers.parse_comm(body, layout.form)
    if not sound:
        return None
    offset, end = layout.audio.start, layout.audio.end
    if layout.is_wav:
        container = "RF64" if layout.magic != b"RIFF" else "WAVEX" if headers.is_extensible(body) else "WAV"
    else:
        container = "AIFF"
        file.seek(offset)
        offset += 8 + int.from_bytes(file.read(4), "big")
        declared = int.from_bytes(body[2:6], "big") * sound.frame_bytes
        if not layout.damage and 0 < end - offset - declared < 1024:  # a pad byte, or padding to a whole disk block
            end = offset + declared
    if end - offset < sound.frame_bytes:
        raise no_audio(path)
    return Uncompressed(path, sound.rate, sound.channels, container, sound.pcm.name, sound, offset, end - offset)
