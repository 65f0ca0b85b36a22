"""FLAC, Ogg Vorbis, Opus, and compressed WAV and AIFF, through libsndfile."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from wildear.dsp.types import Floats
from wildear.recordings.recording import READ_FRAMES, Recording, Tags, no_audio, unreadable

UNKNOWN_FRAMES = 2**63 - 1


class Stream(soundfile.SoundFile):  # type: ignore[misc]
    """A `SoundFile` for going straight through a file."""

    def __init__(self, path: Path, *arguments: object, **options: object) -> None:
        # As bytes, a POSIX name need not be valid UTF-8.
        super().__init__(str(path) if os.name == "nt" else os.fsencode(path), *arguments, **options)

    def seekable(self) -> bool:
        """Keep soundfile from seeking after every read, which restarts the decoder. `seek` still works."""
        return False

    def flush(self) -> None:
        """Keep soundfile from waiting for the disk on closing, which takes longer than writing a short clip."""


@dataclass(eq=False)
class Libsndfile(Recording):
    announced: int
    decoded: int | None = None

    @property
    def frames(self) -> int:
        # An Ogg file whose pages all pass their checksums states its length exactly.
        is_exact = not self.lossy or (self.container == "OGG" and not self.damage and self.announced < UNKNOWN_FRAMES)
        return self.decoded or (self.announced if is_exact else sum(map(len, self._checked(0, READ_FRAMES))))

    def _decode(self, start: int, size: int) -> Iterator[Floats]:
        position = start
        try:
            with Stream(self.path) as file:
                self._go_to(file, start)
                while len(piece := file.read(min(size, READ_FRAMES), np.float32, always_2d=True)):
                    position += len(piece)
                    yield piece
        except soundfile.LibsndfileError as error:
            raise unreadable(self.path, f"is corrupt after {position / self.rate:.3f} s") from error
        if not position:
            raise no_audio(self.path)
        if position < self.announced < UNKNOWN_FRAMES:
            shortfall = f"only {position:,} of its {self.announced:,} frames could be decoded"
            if not self.lossy:
                raise unreadable(self.path, f"is corrupt ({shortfall})")
            self.report(shortfall)
        if not start:
            self.decoded = position

    def _go_to(self, file: Stream, start: int) -> None:
        """Seek, where that is exact. A lossy decoder needs a second's run-up, and damage shifts its clock."""
        if not start:
            return
        can_seek = not self.lossy or (self.container == "OGG" and not self.damage)
        landing = max(start - self.rate * self.lossy, 0) if can_seek else 0
        if landing:
            file.seek(landing)
        for position in range(landing, start, READ_FRAMES):
            file.read(min(READ_FRAMES, start - position), np.float32)

    def foreign_tags(self) -> Tags:
        if self.container == "OGG":  # libsndfile knows only ten of the tags
            from wildear.recordings.decoders.ffmpeg import read_tags

            return read_tags(self.path)
        with Stream(self.path) as file:
            return list(file.copy_metadata().items())


def open_libsndfile(path: Path) -> Libsndfile | None:
    """Return None if libsndfile cannot open the file, or cannot be trusted to reach its end."""
    try:
        with Stream(path) as file:
            if file.format == "FLAC":
                file.seek(file.frames - 1)
                if not len(file.read(1)):
                    return None
            if not file.frames or file.subtype.startswith("MPEG"):
                return None
            return Libsndfile(path, file.samplerate, file.channels, file.format, file.subtype, file.frames)
    except soundfile.LibsndfileError:
        return None
