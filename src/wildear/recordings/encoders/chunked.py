"""Write WAV and AIFF. The length is known beforehand, so the file is written once, from first byte to last."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from wildear.dsp.types import Floats
from wildear.errors import WildearError
from wildear.recordings import headers
from wildear.recordings.chunks import FIRST_CHUNK, HEADER, UNKNOWN_LENGTH, Order, pack
from wildear.recordings.gaps import MARKER_BYTES
from wildear.recordings.metadata import bext, note
from wildear.recordings.metadata.stored import AIFF_TAGS, INFO_TAGS, Stored, info_body
from wildear.recordings.pcm import PcmFormat
from wildear.recordings.recording import Tags

LARGEST_RIFF = UNKNOWN_LENGTH - 1

# Peaks, checksums, waveform overviews and analyses of the old samples.
_STALE = frozenset({b"PEAK", b"levl", b"MD5 ", b"md5 ", b"hash", b"ovwf", b"DGDA", b"AFAn", b"AFmd", b"qlty"})
_DESCRIPTIONS = frozenset({b"fmt ", b"fact", b"COMM", b"FVER", b"wave"})
_DS64 = struct.Struct("<QQQI")  # bytes of the file, bytes of audio, frames, and an empty table


@dataclass(frozen=True)
class Plan:
    """A file but for its samples."""

    sound: PcmFormat
    frames: int
    form: bytes
    before: bytes
    after: bytes = b""
    """`before` and `after` are the packed chunks on either side of the audio."""
    is_rf64: bool = False
    align_with: int | None = None
    """An offset that the first sample must share, up to a whole number of gap markers."""

    @property
    def size(self) -> int:
        return self.frames * self.sound.frame_bytes

    def head(self) -> bytes:
        return self._wav_head() if self.form == b"WAVE" else self._aiff_head()

    def tail(self) -> bytes:
        return b"\0" * (self.size % 2) + self.after

    def _wav_head(self) -> bytes:
        chunks = self.before
        offset = FIRST_CHUNK + (HEADER + _DS64.size) * self.is_rf64 + len(chunks) + HEADER
        if self.align_with is not None and (self.align_with - offset) % MARKER_BYTES:
            filler = pack(b"JUNK", bytes((self.align_with - offset - HEADER) % MARKER_BYTES))
            chunks, offset = chunks + filler, offset + len(filler)
        total = offset + self.size + len(self.tail()) - HEADER
        if self.is_rf64:
            unknown = UNKNOWN_LENGTH.to_bytes(4, "little")
            sizes = pack(b"ds64", _DS64.pack(total, self.size, self.frames, 0))
            return b"RF64" + unknown + self.form + sizes + chunks + b"data" + unknown
        if total > LARGEST_RIFF:
            return replace(self, is_rf64=True).head()
        return b"RIFF" + total.to_bytes(4, "little") + self.form + chunks + b"data" + self.size.to_bytes(4, "little")

    def _aiff_head(self) -> bytes:
        total = len(self.form + self.before) + 2 * HEADER + self.size + len(self.tail())
        if total > LARGEST_RIFF:
            raise WildearError("An AIFF file cannot hold more than 4 GB: convert the recording to WAV or FLAC first.")
        audio = b"SSND" + struct.pack(">III", self.size + 8, 0, 0)
        return b"FORM" + total.to_bytes(4, "big") + self.form + self.before + audio


def plan_new(sound: PcmFormat, frames: int, *, is_wav: bool, tags: Tags, line: str | None) -> Plan:
    """A file with no chunks but its description, those of `tags` that it has a place for, and the note."""
    names = {key: name for name, key in (INFO_TAGS if is_wav else AIFF_TAGS).items()}
    fields = [(names[key.lower()], value) for key, value in tags if key.lower() in names]
    if is_wav:
        sound = replace(sound, pcm=replace(sound.pcm, kind="u")) if sound.pcm.width == 1 else sound
        plan = Plan(sound, frames, b"WAVE", headers.wav_header(sound, frames))
        plan = replace(plan, after=pack(b"LIST", info_body(fields)) if fields else b"")
    else:
        sound = replace(sound, pcm=replace(sound.pcm, order=">", kind="f" if sound.pcm.kind == "f" else "i"))
        texts = b"".join(pack(name, value.encode(errors="replace"), "big") for name, value in fields)
        plan = Plan(sound, frames, *headers.aiff_header(sound, frames), texts)
    return _with_note(plan, line)


def plan_like(stored: Stored, sound: PcmFormat, frames: int, *, same_samples: bool, line: str) -> Plan:
    """A file with the chunks of `stored` in their order. Unless `same_samples`, the samples are described anew."""
    assert stored.layout
    is_wav = stored.layout.is_wav
    if same_samples:
        plan = Plan(sound, frames, stored.layout.form, b"", is_rf64=stored.layout.magic in (b"RF64", b"BW64"))
    else:
        plan = plan_new(sound, frames, is_wav=is_wav, tags=[], line=None)
    before, after = [plan.before], list[bytes]()
    side = before
    for name, body in stored.chunks:
        if name in (b"data", b"SSND"):
            side = after
        elif name in _DESCRIPTIONS and not same_samples:
            continue
        elif (kept := _brought_up_to_date(name, body, frames)) is not None:
            # Some readers stop at the audio, so its description goes first wherever it was.
            (before if name in _DESCRIPTIONS else side).append(pack(name, kept, _order(plan)))
    return _with_note(replace(plan, before=b"".join(before), after=b"".join(after)), line)


@contextmanager
def encode(path: Path, plan: Plan) -> Iterator[Callable[[Floats], object]]:
    with path.open("wb") as file:
        file.write(plan.head())
        yield lambda block: file.write(plan.sound.pcm.encode(block))
        file.write(plan.tail())


def _brought_up_to_date(name: bytes, body: bytes, frames: int) -> bytes | None:
    if name in _STALE or name == b"ds64":
        return None
    if name == b"fact":
        return headers.fact_chunk(frames)[HEADER:]
    if name == b"COMM":
        return body[:2] + min(frames, UNKNOWN_LENGTH).to_bytes(4, "big") + body[6:]
    return bext.without_loudness(body) if name == b"bext" else note.without_note(name, body)


def _order(plan: Plan) -> Order:
    return "little" if plan.form == b"WAVE" else "big"


def _with_note(plan: Plan, line: str | None) -> Plan:
    if line is None:
        return plan
    return replace(plan, after=plan.after + pack(*note.as_chunk(line, is_wav=plan.form == b"WAVE"), _order(plan)))
