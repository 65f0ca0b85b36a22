"""What every recording offers, whichever decoder reads it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wildear.dsp.types import Floats
from wildear.errors import WildearError, warn

Tags = list[tuple[str, str]]

READ_FRAMES = 1 << 18
_LOSSLESS = ("PCM_", "FLOAT", "DOUBLE", "ALAC")


def unreadable(path: Path, reason: str, mend: str = "copy it again from the recorder, or leave it out") -> WildearError:
    return WildearError(f"{path} {reason}: {mend}.")


def no_audio(path: Path) -> WildearError:
    return unreadable(path, "has a header but no audio")


@dataclass(eq=False)
class Recording(ABC):
    """An audio file that can be read any number of times. It holds no open file, so it needs no closing."""

    path: Path
    rate: int
    channels: int
    container: str
    """WAV, WAVEX, RF64, AIFF, FLAC, MP3, OGG, M4A or AAC, going by the contents and not the name."""
    encoding: str
    """PCM_16, FLOAT, VORBIS and so on, as libsndfile calls them."""

    def __post_init__(self) -> None:
        self.damage: str | None = None
        """What was found wrong and worked around, so far."""
        self.quiet = False
        """Whether to keep that to itself."""

    @property
    @abstractmethod
    def frames(self) -> int:
        """The exact length. Where no header can be trusted for it, the first call decodes the file."""

    @property
    def rough_frames(self) -> int:
        """Near enough to show progress by, which is not worth decoding a file twice."""
        return self.frames

    @abstractmethod
    def _decode(self, start: int, size: int) -> Iterator[Floats]:
        """Yield all from frame `start` on, in pieces of any length; `size` frames suits the caller best."""

    def foreign_tags(self) -> Tags:
        """Text tags that only the decoder can read, such as ID3."""
        return []

    @property
    def duration(self) -> float:
        """Seconds of stored sound. See `Timeline` for the time that passed in the field."""
        return self.frames / self.rate

    @property
    def lossy(self) -> bool:
        return not self.encoding.startswith(_LOSSLESS)

    def blocks(self, frames: int) -> Iterator[Floats]:
        """Yield `(frames, channels)` arrays from the start. Only the last is shorter, and none is empty."""
        if frames < 1:
            raise ValueError(f"A block needs at least one frame, not {frames}.")
        return _regroup(self._checked(0, frames), frames)

    def read(self, start: float = 0.0, end: float | None = None) -> Floats:
        """Return `(frames, channels)` between two times in seconds. What lies past the end is left off."""
        if not 0 <= start < math.inf or not (end is None or end >= start):
            raise WildearError(f"Cannot read {self.path} from {start} s to {end} s: give 0 <= start <= end.")
        first = round(start * self.rate)
        last = self.frames if end is None else round(min(end * self.rate, self.frames))
        samples = np.empty((max(last - first, 0), self.channels), np.float32)
        filled = 0
        for piece in self._checked(first, min(len(samples), READ_FRAMES)) if len(samples) else ():
            wanted = piece[: len(samples) - filled]
            samples[filled : filled + len(wanted)] = wanted
            filled += len(wanted)
            if filled == len(samples):
                break
        if filled < len(samples):
            raise unreadable(self.path, f"is corrupt after {(first + filled) / self.rate:.3f} s")
        return samples

    def report(self, damage: str) -> None:
        """Warn of damage, once however often the file is read."""
        if self.damage is None:
            self.damage = damage
            if not self.quiet:
                warn(f"{self.path}: {damage}.")

    def _checked(self, position: int, size: int) -> Iterator[Floats]:
        can_overflow = not self.encoding.startswith("PCM_")
        try:
            for piece in self._decode(position, size):
                if can_overflow and not np.isfinite(piece).all():
                    when = (position + int(np.argmin(np.isfinite(piece).all(axis=1)))) / self.rate
                    raise unreadable(self.path, f"has a NaN or infinite sample at {when:.3f} s", "export it again")
                position += len(piece)
                yield piece
        except OSError as error:
            raise unreadable(self.path, f"cannot be read ({error.strerror})", "check the disk") from error


def _regroup(pieces: Iterable[Floats], size: int) -> Iterator[Floats]:
    waiting: list[Floats] = []
    count = 0
    for piece in pieces:
        waiting.append(piece)
        count += len(piece)
        if count >= size:
            joined = waiting[0] if len(waiting) == 1 else np.concatenate(waiting)
            count %= size
            whole = len(joined) - count
            yield from (joined[start : start + size] for start in range(0, whole, size))
            waiting = [joined[whole:]] if count else []
    if count:
        yield waiting[0] if len(waiting) == 1 else np.concatenate(waiting)
