"""A check of an Ogg file's pages. Decoders skip a damaged page without a word, and the sound in it is gone."""

import struct
import zlib
from typing import BinaryIO, NamedTuple

MAGIC = b"OggS"
_HEADER = struct.Struct("<4sxB8xI4xIB")  # magic, flags, stream, checksum, number of segments
_CHECKSUM = slice(22, 26)
_LAST_PAGE = 4
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Pages(NamedTuple):
    streams: int
    damage: str | None


def check_pages(file: BinaryIO) -> Pages:
    file.seek(0)
    streams = set()
    flags = 0
    while len(header := file.read(_HEADER.size)) == _HEADER.size and header.startswith(MAGIC):
        _, flags, stream, checksum, segments = _HEADER.unpack(header)
        lengths = file.read(segments)
        page = bytearray(header + lengths + file.read(sum(lengths)))
        page[_CHECKSUM] = bytes(4)
        if _checksum(page) != checksum:
            flags = 0
            break
        streams.add(stream)
    damage = None if flags & _LAST_PAGE else "it is damaged or was cut short, so some sound is missing"
    return Pages(len(streams), damage)


def _checksum(page: bytearray) -> int:
    """Ogg's CRC is zlib's with the bits in the opposite order, and without its inversion at either end."""
    mirrored = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_MIRRORED), "big")
