"""A recording's metadata as it is stored: chunks and text tags."""

import io
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from wildear.recordings import flac
from wildear.recordings.chunks import HEADER, MOST_CHUNKS, Layout, pack, read_layout
from wildear.recordings.recording import Recording, Tags, unreadable

INFO_TAGS = {
    b"INAM": "title",
    b"IART": "artist",
    b"ICMT": "comment",
    b"ICRD": "date",
    b"ICOP": "copyright",
    b"IPRD": "album",
    b"IGNR": "genre",
}
AIFF_TAGS = {b"NAME": "title", b"AUTH": "artist", b"ANNO": "comment", b"(c) ": "copyright"}


@dataclass(frozen=True)
class Stored:
    layout: Layout | None
    chunks: list[tuple[bytes, bytes]]
    """Of WAV and AIFF: every name and body in order, with an empty body for the audio."""
    blocks: list[flac.Block]
    tags: Tags
    """The text tags of any container."""

    def chunk(self, name: bytes) -> bytes:
        return next((body for each, body in self.chunks if each == name), b"")

    def values(self, *keys: str) -> list[str]:
        return [value for key, value in self.tags if key.lower() in keys]


def read_stored(recording: Recording) -> Stored:
    stored = read_stored_headers(recording.path)
    return stored if stored.layout or stored.blocks else Stored(None, [], [], recording.foreign_tags())


def read_stored_headers(path: Path) -> Stored:
    """What can be had without a decoder: all of WAV, AIFF and FLAC, and nothing of the rest."""
    try:
        with path.open("rb") as file:
            if layout := read_layout(file):
                return _from_chunks(file, layout)
            blocks = flac.read_blocks(file)
    except OSError as error:
        raise unreadable(path, f"cannot be read ({error.strerror})", "check the disk") from error
    return Stored(None, [], blocks, flac.read_tags(blocks))


def text(data: bytes) -> str:
    return data.decode(errors="replace").strip("\0 \t\r\n")


def info_fields(body: bytes) -> list[tuple[bytes, bytes]]:
    """The fields of a `LIST` chunk, if it is of the `INFO` kind."""
    fields: list[tuple[bytes, bytes]] = []
    stream = io.BytesIO(body)
    if stream.read(4) == b"INFO":
        while len(fields) < MOST_CHUNKS and len(header := stream.read(HEADER)) == HEADER:
            size = int.from_bytes(header[4:], "little")
            fields.append((header[:4], stream.read(size).split(b"\0")[0]))
            if size % 2 and body.startswith(b"\0", stream.tell()):
                stream.read(1)
    return fields


def info_body(fields: list[tuple[bytes, str]]) -> bytes:
    return b"INFO" + b"".join(pack(name, value.encode(errors="replace") + b"\0") for name, value in fields)


def _from_chunks(file: BinaryIO, layout: Layout) -> Stored:
    chunks, room = [], flac.MOST_METADATA
    for chunk in layout.chunks:
        if chunk is layout.audio:
            chunks.append((chunk.name, b""))
        elif chunk.size <= room and chunk.name not in (b"data", b"SSND"):
            chunks.append((chunk.name, chunk.read(file)))
            room -= chunk.size
    if layout.is_wav:
        lists = (field for name, body in chunks if name == b"LIST" for field in info_fields(body))
        fields, keys = list(islice(lists, MOST_CHUNKS)), INFO_TAGS
    else:
        fields, keys = chunks, AIFF_TAGS
    return Stored(layout, chunks, [], [(keys[name], text(value)) for name, value in fields if name in keys])
