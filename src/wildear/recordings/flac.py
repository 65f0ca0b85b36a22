"""The metadata blocks at the head of a FLAC file."""

import io
from typing import BinaryIO, NamedTuple

from wildear.recordings.recording import Tags

MAGIC = b"fLaC"
STREAMINFO, PADDING, APPLICATION, SEEKTABLE, COMMENTS, CUESHEET, PICTURE = range(7)
LARGEST_BLOCK = 2**24 - 1
MOST_BLOCKS, MOST_TAGS = 4096, 65_536
MOST_METADATA = 1 << 26  # bytes in all: more must not fill the memory
_LAST = 0x80


class Block(NamedTuple):
    kind: int
    body: bytes


def find_stream(file: BinaryIO) -> bool:
    """Whether the file is FLAC. If so, it is left at the first block."""
    file.seek(0)
    head = file.read(10)
    start = 0
    if head.startswith(b"ID3"):  # some taggers put this first, with a length of seven bits a byte
        start = 10 + sum(byte << shift for byte, shift in zip(head[6:], (21, 14, 7, 0), strict=False))
    file.seek(start)
    return file.read(4) == MAGIC


def read_blocks(file: BinaryIO) -> list[Block]:
    """Leave the file at its first audio frame. A file that is not FLAC has no blocks."""
    blocks: list[Block] = []
    is_last = not find_stream(file)
    end = file.tell() + MOST_METADATA
    while not is_last and len(blocks) < MOST_BLOCKS and file.tell() < end and len(header := file.read(4)) == 4:
        is_last = bool(header[0] & _LAST)
        blocks.append(Block(header[0] & ~_LAST, file.read(int.from_bytes(header[1:], "big"))))
    return blocks


def encoding(streaminfo: bytes) -> str:
    """The narrowest whole-byte encoding that holds the stream's samples."""
    bits = (int.from_bytes(streaminfo[12:14], "big") >> 4 & 31) + 1
    return "PCM_S8" if bits <= 8 else f"PCM_{bits + -bits % 8}"


def pack_blocks(blocks: list[Block]) -> bytes:
    packed = [MAGIC]
    for number, (kind, body) in enumerate(blocks, 1):
        packed += [bytes([kind | _LAST * (number == len(blocks))]), len(body).to_bytes(3, "big"), body]
    return b"".join(packed)


def read_tags(blocks: list[Block]) -> Tags:
    """Bytes that are not UTF-8 are escaped, so that `pack_tags` gives them back."""
    body = io.BytesIO(next((block.body for block in blocks if block.kind == COMMENTS), b""))

    def number() -> int:
        return int.from_bytes(body.read(4), "little")

    body.read(number())  # the encoder's name
    tags = []
    for _ in range(min(number(), len(body.getvalue()) // 4, MOST_TAGS)):
        key, equals, value = body.read(number()).decode(errors="surrogateescape").partition("=")
        if equals:
            tags.append((key, value))
    return tags


def pack_tags(tags: Tags) -> Block:
    def counted(text: str) -> bytes:
        data = text.encode(errors="surrogateescape")
        return len(data).to_bytes(4, "little") + data

    fields = b"".join(counted(f"{key}={value}") for key, value in tags)
    return Block(COMMENTS, counted("wildear") + len(tags).to_bytes(4, "little") + fields)
