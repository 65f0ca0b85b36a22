"""M4A, MP3, and the FLAC and Ogg files that defeat libsndfile, through PyAV.

libsndfile opens MP3 too, but it stops at a length guessed from the first frame's bit rate, and so can lose the end.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import av
from av.container import InputContainer

from wildear.dsp.types import Floats
from wildear.recordings import flac
from wildear.recordings.pcm import to_floats
from wildear.recordings.recording import READ_FRAMES, Recording, Tags, no_audio, unreadable

_CONTAINERS = {"mp3": "MP3", "mov": "M4A", "aac": "AAC", "flac": "FLAC", "ogg": "OGG", "wav": "WAV", "aiff": "AIFF"}
_ENCODINGS = {"mp3": "MPEG_LAYER_III", "mp2": "MPEG_LAYER_II"}
_CONTAINER_TAGS = frozenset({"major_brand", "minor_version", "compatible_brands", "handler_name", "vendor_id"})
_RUN_UP_PACKETS = 32  # a packet leans on those before it
_SLACK_SECONDS = 0.1  # encoder delay and padding make an announced length inexact


@dataclass(eq=False)
class Ffmpeg(Recording):
    announced: float | None
    """Seconds, where the header states them and they are no mere estimate."""
    _starts: "array[int]" = field(default_factory=lambda: array("q"), repr=False)
    """The first frame of each packet and then the length, once the file has been decoded to its end."""

    @property
    def frames(self) -> int:
        if not self._starts:
            for _ in self._checked(0, READ_FRAMES):
                pass
        return self._starts[-1]

    def _decode(self, start: int, size: int) -> Iterator[Floats]:
        # Time stamps are too loose to seek by, so packets are counted, and only those needed are decoded.
        first = max(bisect_left(self._starts, start) - 1, 0)
        position = self._starts[first] if first else 0
        starts = array("q")
        lost = 0
        with _open(self.path) as container:
            for index, frames in enumerate(_packets(container, skip=first - _RUN_UP_PACKETS)):
                if index < first:
                    continue
                starts.append(position)
                lost += frames is None
                for frame in frames or ():
                    yield self._samples(frame, position)[max(start - position, 0) :]
                    position += frame.samples
        if not start:
            starts.append(position)
            self._starts = starts
            if self.announced and position / self.rate < self.announced - _SLACK_SECONDS * self.lossy - 0.5 / self.rate:
                self.report(f"only {position / self.rate:.3f} s of its {self.announced:.3f} s could be decoded")
            elif lost:
                self.report(f"{lost} damaged stretch(es) could not be decoded, so later sound may come early")

    def _samples(self, frame: av.AudioFrame, position: int) -> Floats:
        if (frame.sample_rate, frame.layout.nb_channels) != (self.rate, self.channels):
            reason = f"changes its rate or channels at {position / self.rate:.3f} s"
            raise unreadable(self.path, reason, "split it there, or convert it to WAV")
        values = frame.to_ndarray()
        return to_floats(values.T.copy() if frame.format.is_planar else values.reshape(-1, self.channels))

    def foreign_tags(self) -> Tags:
        return read_tags(self.path)


def open_ffmpeg(path: Path) -> Ffmpeg:
    with _open(path) as container:
        stream = container.streams.audio[0]
        # Only a decoded frame is sure of the rate: HE-AAC doubles the one in its header.
        frame = next((frames[0] for frames in _packets(container) if frames), None)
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
        return Ffmpeg(path, frame.sample_rate, frame.layout.nb_channels, kind, encoding, seconds if is_stated else None)


def read_tags(path: Path) -> Tags:
    with _open(path) as container:
        tags = container.streams.audio[0].metadata | container.metadata
    return [(key, value) for key, value in tags.items() if key not in _CONTAINER_TAGS]


@contextmanager
def _open(path: Path) -> Iterator[InputContainer]:
    # Left to itself, FFmpeg would take some names for addresses and follow a playlist that is named like audio.
    options = {"format_whitelist": ",".join(_CONTAINERS), "protocol_whitelist": "file"}
    try:
        container = av.open(f"file:{path}", container_options=options, metadata_errors="replace")
    except av.FFmpegError as error:
        raise unreadable(path, "is not audio, or its header is corrupt") from error
    with container:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise unreadable(path, "holds no audio that can be decoded", "convert it to WAV")
        yield container


def _packets(container: InputContainer, *, skip: int = 0) -> Iterator[list[av.AudioFrame] | None]:
    """Yield the frames of each packet, or None for a damaged one. The first `skip` are not decoded."""
    stream = container.streams.audio[0]
    if stream.codec_context.name == "flac":
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
    try:
        for index, packet in enumerate(container.demux(stream)):
            try:
                yield [] if index < skip else stream.decode(packet)
            except av.FFmpegError:
                yield None
    except av.FFmpegError:
        yield None
