"""Where the chunks of a WAV or AIFF file lie, whatever its header claims.

A chunk is a four-letter name, a 32-bit length, a body, and a pad byte after an odd length. Field recorders lose
power and editors miscount, so each length is checked against the file, and the outer length only breaks ties.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, Literal

Order = Literal["little", "big"]

HEADER = 8
FIRST_CHUNK = 12
UNKNOWN_LENGTH = 0xFFFFFFFF
SEARCH_BYTES = 1 << 20  # how far to look for the next chunk after damage
MOST_CHUNKS = 4096  # real files have a few dozen
STRAY_BYTES = 1024  # fewer unexplained bytes after the audio may be debris and not sound

_NAME = re.compile(rb"[A-Za-z0-9_][A-Za-z0-9_ ()-]{3}")
_METADATA = re.compile(rb"LIST|guan|wamd|bext|iXML|axml|cue |smpl|id3 |ID3 |JUNK|junk|ANNO|APPL|COMT|MARK|NAME|AUTH")
# A length that reads as text shows that the name is only a word in some comment.
_ESSENTIAL = re.compile(rb"(?:fmt |data|COMM|SSND)(?![\t\n\r -~]{4})")
_APPENDED_TAG = (b"ID3\x02", b"ID3\x03", b"ID3\x04", b"APETAGEX")


@dataclass(frozen=True)
class Chunk:
    name: bytes
    start: int
    """Of the body, in bytes from the start of the file."""
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size

    def read(self, file: BinaryIO, most: int | None = None) -> bytes:
        file.seek(self.start)
        return file.read(self.size if most is None else min(self.size, most))


@dataclass(frozen=True)
class Layout:
    magic: bytes
    """`RIFF`, `RF64` or `BW64` for WAV, and `FORM` for AIFF."""
    form: bytes
    chunks: tuple[Chunk, ...]
    audio: Chunk | None
    """The one of `chunks` that holds the sound, with the size that it really has."""
    damage: str | None

    @property
    def is_wav(self) -> bool:
        return self.form == b"WAVE"

    def first(self, name: bytes) -> Chunk | None:
        return next((chunk for chunk in self.chunks if chunk.name == name), None)


def pack(name: bytes, body: bytes, order: Order = "little") -> bytes:
    return name + len(body).to_bytes(4, order) + body + b"\0" * (len(body) % 2)


def read_layout(file: BinaryIO) -> Layout | None:
    """Return None if the file is neither WAV nor AIFF. Every chunk returned lies within the file."""
    file.seek(0)
    head = file.read(FIRST_CHUNK)
    magic, form = head[:4], head[8:]
    if magic in (b"RIFF", b"RF64", b"BW64") and form == b"WAVE":
        walker = _Walker(file, "little", b"data")
    elif magic == b"FORM" and form in (b"AIFF", b"AIFC"):
        walker = _Walker(file, "big", b"SSND")
    else:
        return None
    chunks = walker.walk()
    return Layout(magic, form, chunks, walker.audio, walker.damage)


class _Walker:
    def __init__(self, file: BinaryIO, order: Order, audio_name: bytes) -> None:
        self.file = file
        self.order: Order = order
        self.audio_name = audio_name
        self.end = file.seek(0, os.SEEK_END)
        self.audio: Chunk | None = None
        self.damage: str | None = None

    def walk(self) -> tuple[Chunk, ...]:
        chunks: list[Chunk] = []
        position = searched = FIRST_CHUNK
        for _ in range(MOST_CHUNKS):
            if position + HEADER > self.end:
                break
            chunk = self._header(position)
            if chunk.name == self.audio_name and not self.audio:
                chunk = self.audio = self._measure(chunk, self._declared_size(chunk, chunks))
            elif not self._fits(chunk):
                # Before the audio, the length at fault may be the previous one, which then jumped over it.
                origin = chunks[-1].start if chunks and not self.audio else position + 1
                found = next(self._search(_METADATA if self.audio else _ESSENTIAL, max(origin, searched)), None)
                if found is None:
                    break
                chunks = [each for each in chunks if each.end <= found]
                position, searched = found, found + 1
                continue
            chunks.append(chunk)
            position = self._after(chunk)
        return tuple(chunks)

    def _bytes(self, position: int, size: int) -> bytes:
        self.file.seek(position)
        return self.file.read(size)

    def _header(self, position: int) -> Chunk:
        header = self._bytes(position, HEADER)
        return Chunk(header[:4], position + HEADER, int.from_bytes(header[4:], self.order))

    def _fits(self, chunk: Chunk) -> bool:
        return bool(_NAME.fullmatch(chunk.name)) and chunk.end <= self.end

    def _after(self, chunk: Chunk) -> int:
        """Where the next chunk begins. Some writers leave out the pad byte."""
        if chunk.size % 2 and not self._fits(self._header(chunk.end + 1)) and self._fits(self._header(chunk.end)):
            return chunk.end
        return chunk.end + chunk.size % 2

    def _search(self, names: re.Pattern[bytes], origin: int) -> Iterator[int]:
        return (origin + match.start() for match in names.finditer(self._bytes(origin, SEARCH_BYTES)))

    def _declared_size(self, audio: Chunk, before: list[Chunk]) -> int:
        for chunk in before:
            if chunk.name == b"ds64" and chunk.size >= 16 and audio.size == UNKNOWN_LENGTH:
                return int.from_bytes(self._bytes(chunk.start + 8, 8), "little")
        return audio.size

    def _measure(self, header: Chunk, declared: int) -> Chunk:
        """Take the declared size of the audio if what follows bears it out, and otherwise the size found."""
        claimed = Chunk(header.name, header.start, declared)
        if claimed.end <= self.end and self._ends_audio(claimed):
            return claimed
        size = self._closing_metadata(header.start) - header.start
        if size != declared:
            cause = "it was cut short" if size < declared < UNKNOWN_LENGTH else "the header was never finished"
            self.damage = f"its header gives {declared:,} bytes of audio but {size:,} were found and used ({cause})"
        return Chunk(header.name, header.start, size)

    def _ends_audio(self, audio: Chunk) -> bool:
        position = self._after(audio)
        left = self.end - position
        if left <= 0:
            return True
        following = self._header(position)
        if self._fits(following) or _METADATA.fullmatch(following.name):
            return True
        if audio.size <= HEADER:
            return False
        rest = self._bytes(position, STRAY_BYTES)
        is_padding = not any(rest) and not any(self._bytes(max(position, self.end - STRAY_BYTES), STRAY_BYTES))
        if is_padding or rest.startswith(_APPENDED_TAG) or (rest.startswith(b"TAG") and left == 128):
            return True
        if left >= STRAY_BYTES:
            return False
        if left >= HEADER and _NAME.fullmatch(following.name):  # metadata with a bogus length
            return True
        is_debris = int.from_bytes(self._bytes(4, 4), self.order) + HEADER <= position
        if is_debris:
            self.damage = f"{left} stray byte(s) after its declared end were left out"
        return is_debris

    def _closing_metadata(self, audio_start: int) -> int:
        """Where a run of chunks that reaches the end of the file begins; without one, the end of the file."""
        dead_ends = set()
        for start in self._search(_METADATA, max(audio_start, self.end - SEARCH_BYTES)):
            position = start
            while position not in dead_ends and self._fits(chunk := self._header(position)):
                dead_ends.add(position)
                position = self._after(chunk)
            if position >= self.end:
                return start
        return self.end
