"""The markers that stand for the quiet stretches left out of an AudioMoth triggered file.

A marker fills 512 bytes, aligned to the file and not to the audio. Its first 32 samples are 1 or -1 and spell,
lowest bit first, how many such blocks it stands for. The rest are zero.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeGuard

import numpy as np

from wildear.recordings.decoders.uncompressed import Uncompressed
from wildear.recordings.metadata import audiomoth
from wildear.recordings.metadata.stored import Stored
from wildear.recordings.pcm import Pcm
from wildear.recordings.recording import Recording

MARKER_BYTES = 512
MARKER_FRAMES = MARKER_BYTES // 2
_BITS = 32
_SCAN_BYTES = 2048 * MARKER_BYTES


@dataclass(frozen=True)
class Gap:
    frame: int
    """Where its marker is stored."""
    frames: int
    """How many frames the marker stands for, its own included."""

    def marker(self) -> bytes:
        samples = np.zeros(MARKER_FRAMES, "<i2")
        samples[:_BITS] = [1 if (self.frames // MARKER_FRAMES) >> bit & 1 else -1 for bit in range(_BITS)]
        return samples.tobytes()


def may_have_gaps(recording: Recording, stored: Stored) -> TypeGuard[Uncompressed]:
    return (
        isinstance(recording, Uncompressed)
        and (recording.sound.pcm, recording.channels, recording.offset % 2) == (Pcm("i", 2), 1, 0)
        and audiomoth.is_triggered(recording.path.name, stored)
    )


def find_gaps(recording: Recording, stored: Stored) -> tuple[Gap, ...]:
    """Only a file that looks triggered is read through."""
    if not may_have_gaps(recording, stored):
        return ()
    with recording.path.open("rb") as file:
        return tuple(_scan(file, recording.offset, recording.size))


def restore_gaps(path: Path, offset: int, size: int, gaps: tuple[Gap, ...]) -> None:
    """Make `gaps` the markers of the audio just written at `offset`, and the only ones."""
    with path.open("r+b") as file:
        # Denoised quiet hovers about zero, and can spell a marker by chance. One step's change undoes that.
        for lookalike in list(_scan(file, offset, size)):
            file.seek(offset + 2 * lookalike.frame)
            file.write(b"\0\0")
        for gap in gaps:
            file.seek(offset + 2 * gap.frame)
            file.write(gap.marker())


def _scan(file: BinaryIO, offset: int, size: int) -> Iterator[Gap]:
    end = (offset + size) // MARKER_BYTES * MARKER_BYTES
    for position in range(offset + -offset % MARKER_BYTES, end, _SCAN_BYTES):
        file.seek(position)
        data = file.read(min(_SCAN_BYTES, end - position))
        blocks = np.frombuffer(data, "<i2", len(data) // MARKER_BYTES * MARKER_FRAMES).reshape(-1, MARKER_FRAMES)
        for index in np.flatnonzero((np.abs(blocks[:, :_BITS]) == 1).all(axis=1)).tolist():
            count = sum(1 << bit for bit in np.flatnonzero(blocks[index, :_BITS] == 1).tolist())
            if count and not blocks[index, _BITS:].any():
                yield Gap((position - offset) // 2 + index * MARKER_FRAMES, count * MARKER_FRAMES)
