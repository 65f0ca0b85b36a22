"""M4A, MP3 in any container, and the FLAC and Ogg files that defeat libsndfile, through PyAV.

libsndfile opens MP3 too, but it stops at a length guessed from the first frame's bit rate, and so can lose the end.
"""

from array import array
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from wildear.dsp.types import Floats
from wildear.errors import WildearError
from wildear.recordings import flac
from wildear.recordings.pcm import to_floats
from wildear.recordings.recording import Recording, Tags, no_audio, unreadable

_CONTAINERS = {"mp3": "MP3", "mov": "M4A", "aac": "AAC", "flac": "FLAC", "ogg": "OGG", "wav": "WAV", "aiff": "AIFF"}
_ENCODINGS = {"mp3": "MPEG_LAYER_III", "mp2": "MPEG_LAYER_II"}
_CONTAINER_TAGS = frozenset({"major_brand", "minor_version", "compatible_brands", "handler_name", "vendor_id"})
_RUN_UP_PACKETS = 32  # a packet leans on those before it
_LANDING_PACKETS, _MOST_PASSED = 8, 64
_MOST_STRAYS = 16  # junk can pass for a few packets of another rate; more in a row are real sound
_SLACK_SECONDS = 0.1  # encoder delay and padding make an announced length inexact
# Before PyAV 19, one tag that is not UTF-8 makes a file unreadable unless this is given.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "surrogateescape"} if int(av.__version__.split(".")[0]) < 19 else {}

Packets = Iterator["av.Packet[av.AudioStream]"]


@dataclass(eq=False)
class Ffmpeg(Recording):
    announced: float | None
    """Seconds, where the header states them and they are no mere estimate."""
    estimated: float
    """Seconds, however they were guessed, or 0."""
    _starts: "array[int]" = field(default_factory=lambda: array("q"), repr=False)
    """The first frame of each packet and then the length, once the file has been decoded to its end."""
    _offsets: "array[int]" = field(default_factory=lambda: array("q"), repr=False)
    """Where in the file each packet lies."""

    @property
    def frames(self) -> int:
        if not self._starts:
            deque(self._placed(0), maxlen=0)
        return self._starts[-1]

    @property
    def rough_frames(self) -> int:
        return round(self.estimated * self.rate) or self.frames

    def _decode(self, start: int, size: int) -> Iterator[Floats]:
        for position, frame in self._placed(start):
            values = frame.to_ndarray()
            samples = to_floats(values.T.copy() if frame.format.is_planar else values.reshape(-1, self.channels))
            yield samples[max(start - position, 0) :]

    def _placed(self, start: int) -> Iterator[tuple[int, av.AudioFrame]]:
        """What each packet holds and where that begins, from the packet with `start` on."""
        # Time stamps are too loose to seek by, so packets are counted, and only those needed are decoded.
        first = max(bisect_left(self._starts, start) - 1, 0)
        position = self._starts[first] if first else 0
        run_up = min(first, _RUN_UP_PACKETS)
        starts, offsets = array("q"), array("q")
        lost = strays = 0
        with self._packets_from(first - run_up) as packets:
            for offset, frames in islice(_decoded(packets), run_up, None):
                starts.append(position)
                offsets.append(offset)
                strays = strays + 1 if frames and not all(map(self._fits, frames)) else 0
                if strays > _MOST_STRAYS:
                    reason = f"changes its rate or channels at {position / self.rate:.3f} s"
                    raise unreadable(self.path, reason, "split it there, or convert it to WAV")
                if frames is None or strays:
                    lost += 1
                    continue
                for frame in frames:
                    yield position, frame
                    position += frame.samples
        if not start:
            starts.append(position)
            self._offsets, self._starts = offsets, starts
            if self.announced and position / self.rate < self.announced - _SLACK_SECONDS * self.lossy - 0.5 / self.rate:
                self.report(f"only {position / self.rate:.3f} s of its {self.announced:.3f} s could be decoded")
            elif lost:
                self.report(f"{lost} damaged stretch(es) could not be decoded, so later sound may come early")

    def _fits(self, frame: av.AudioFrame) -> bool:
        return (frame.sample_rate, frame.layout.nb_channels) == (self.rate, self.channels)

    @contextmanager
    def _packets_from(self, index: int) -> Iterator[Packets]:
        with ExitStack() as stack:
            yield self._jump_to(index, stack) or islice(_demux(stack.enter_context(_open(self.path))), index, None)

    def _jump_to(self, index: int, stack: ExitStack) -> Packets | None:
        """Land a little early, and know the packet by its place in the file. None if it is not found that way."""
        early = index - _LANDING_PACKETS
        if early < 1 or self.container not in ("MP3", "AAC", "M4A") or self._offsets[early] < 0:
            return None
        with suppress(av.FFmpegError, WildearError):
            if self.container == "M4A":
                container = stack.enter_context(_open(self.path))
                container.seek(self._starts[early] * av.time_base // self.rate)
            else:
                offset = self._offsets[early] + (self.container == "MP3")  # or it might be taken for the file's header
                container = stack.enter_context(_open(self.path, self.container.lower(), offset))
            packets = _demux(container)
            for packet in islice(packets, _MOST_PASSED):
                if packet.pos == self._offsets[index]:
                    return chain([packet], packets)
        return None

    def foreign_tags(self) -> Tags:
        return read_tags(self.path)


def open_ffmpeg(path: Path) -> Ffmpeg:
    with _open(path) as container:
        stream = container.streams.audio[0]
        # Only a decoded frame is sure of the rate: HE-AAC doubles the one in its header.
        frame = next((frames[0] for _, frames in _decoded(_demux(container)) if frames), None)
        if frame is None:
            raise no_audio(path)
        if frame.format.name.startswith("s64"):
            raise unreadable(path, "has 64-bit whole-number samples", "convert it to 32-bit WAV")
        kind = _CONTAINERS[container.format.name.split(",")[0]]
        codec = stream.codec_context.codec.canonical_name
        encoding = _ENCODINGS.get(codec, codec.upper())
        if codec == "flac":
            encoding = flac.encoding(stream.codec_context.extradata or b"")
        # An MP3 states its length only in the header that also gives its encoder delay.
        is_stated = kind in ("M4A", "FLAC") or (kind == "MP3" and stream.start_time)
        seconds = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else None
        announced = seconds if is_stated else None
        return Ffmpeg(path, frame.sample_rate, frame.layout.nb_channels, kind, encoding, announced, seconds or 0)


def read_tags(path: Path) -> Tags:
    with _open(path) as container:
        tags = container.streams.audio[0].metadata | container.metadata
    return [(_valid(key), _valid(value)) for key, value in tags.items() if key not in _CONTAINER_TAGS]


def _valid(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="replace")


@contextmanager
def _open(path: Path, kind: str | None = None, offset: int = 0) -> Iterator[InputContainer]:
    # Left to itself, FFmpeg would take some names for addresses and follow a playlist that is named like audio.
    options = {
        "format_whitelist": ",".join(_CONTAINERS),
        "protocol_whitelist": "file",
        "skip_initial_bytes": str(offset),
    }
    try:
        container = av.open(f"file:{path}", format=kind, container_options=options, **_ANY_TAGS)
    except av.FFmpegError as error:
        raise unreadable(path, "is not audio, or its header is corrupt") from error
    with container:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise unreadable(path, "holds no audio that can be decoded", "convert it to WAV")
        yield container


def _demux(container: InputContainer) -> Packets:
    stream = container.streams.audio[0]
    if stream.codec_context.name == "flac":
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
    return container.demux(stream)


def _decoded(packets: Packets) -> Iterator[tuple[int, list[av.AudioFrame] | None]]:
    """Each packet's place in the file (-1 if it has none) with its frames, or with None if it is damaged."""
    try:
        for packet in packets:
            try:
                frames = packet.decode()
            except av.FFmpegError:
                frames = None
            yield packet.pos or -1, frames
    except av.FFmpegError:
        yield -1, None
