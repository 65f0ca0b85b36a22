"""Write audio: like a recording in all but its samples, or as a new clip."""

import functools
import math
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildear.dsp.types import Floats
from wildear.errors import WildearError, warn
from wildear.files import atomic
from wildear.recordings import suffixes
from wildear.recordings.decoders.uncompressed import Uncompressed
from wildear.recordings.encoders import chunked
from wildear.recordings.gaps import find_gaps, may_have_gaps, restore_gaps
from wildear.recordings.metadata.note import find_note
from wildear.recordings.metadata.stored import Stored, read_stored, read_stored_headers
from wildear.recordings.pcm import ENCODINGS, PcmFormat
from wildear.recordings.recording import Recording

Write = Callable[[Floats], object]
Encoder = Callable[[Path], AbstractContextManager[Write]]

NOTICEABLE_CLIPPING_DB = 0.5
_PIECE_FRAMES = 1 << 17  # converting is several passes, which are quick while a piece stays in the cache
_FLAC_ENCODINGS = ("PCM_S8", "PCM_16", "PCM_24")


def output_name(relative: PurePosixPath) -> PurePosixPath:
    """The same name, except that lossy audio becomes FLAC with its name kept whole: `a.mp3.flac`."""
    return relative.with_name(f"{relative.name}.flac") if relative.suffix.lower() in suffixes.LOSSY else relative


def writing_like(recording: Recording, path: Path, *, note: str) -> AbstractContextManager[Write]:
    """Write new samples with the format, length and metadata of `recording`, and one line more: `note`.

    It yields a function that takes `(frames, channels)` blocks of any length. The file appears whole or not at all,
    and replaces any that is there. The gap markers of an AudioMoth triggered file take the place of their samples.
    """
    if path.exists() and path.samefile(recording.path):
        raise WildearError(f"{path} is the recording itself, which is never replaced: choose another output folder.")
    stored = read_stored(recording)
    suffix = _suffix(path)
    if suffix in suffixes.FLAC:
        sound = _new_format(recording, path)
        encoder = _flac_encoder(sound, stored, note)
    else:
        plan = _plan(recording, stored, path, note)
        sound, encoder = plan.sound, _chunked_encoder(plan, recording, stored)
    return _writing(path, encoder, sound, lambda: recording.frames)


def write_audio(
    path: str | os.PathLike[str],
    samples: NDArray[np.floating[Any]],
    rate: int,
    *,
    encoding: str = "PCM_16",
    note: str | None = None,
) -> None:
    """Write `(frames,)` or `(frames, channels)` floats as WAV, FLAC or AIFF, going by the name."""
    path = Path(path)
    suffix = _suffix(path)
    choices = _FLAC_ENCODINGS if suffix in suffixes.FLAC else tuple(ENCODINGS)
    if encoding not in choices:
        raise WildearError(f"{path} cannot be written as {encoding}: choose one of {', '.join(choices)}.")
    block = samples[:, None] if samples.ndim == 1 else samples
    if block.ndim != 2 or not block.size or block.shape[1] > 1024 or block.dtype.kind != "f" or rate < 1:
        raise WildearError(
            f"{path} cannot hold {samples.dtype} samples of shape {samples.shape} at {rate} Hz: "
            "give floats as (frames,) or (frames, channels), and a rate above 0."
        )
    sound = PcmFormat(int(rate), block.shape[1], ENCODINGS[encoding])
    if suffix in suffixes.FLAC:
        encoder = _flac_encoder(sound, Stored(None, [], [], []), note)
    else:
        plan = chunked.plan_new(sound, len(block), is_wav=suffix in suffixes.WAV, tags=[], line=note)
        encoder = functools.partial(chunked.encode, plan=plan)
    with _writing(path, encoder, sound, lambda: len(block)) as write:
        write(block.astype(np.float32, copy=False))


def read_note(path: str | os.PathLike[str]) -> str | None:
    """The note that a file was written with. None if it has none or cannot be read."""
    try:
        stored = read_stored_headers(Path(path))
    except WildearError:
        return None
    return find_note(stored)


def _suffix(path: Path) -> str:
    if path.suffix.lower() not in suffixes.AUDIO - suffixes.LOSSY:
        raise WildearError(f"{path} is not a name that wildear can write: end it with .wav, .flac or .aiff.")
    return path.suffix.lower()


def _new_format(recording: Recording, path: Path) -> PcmFormat:
    """The recording's own depth where the container has it, and otherwise one that loses nothing audible."""
    is_flac = path.suffix.lower() in suffixes.FLAC
    encoding = "PCM_S8" if recording.encoding == "PCM_U8" else recording.encoding
    if encoding not in (_FLAC_ENCODINGS if is_flac else ENCODINGS):
        # Lossy audio has no depth, and quiet calls need more than 16 bits once the noise over them has gone.
        encoding = "PCM_24" if is_flac or recording.container not in ("WAV", "WAVEX", "AIFF") else "PCM_16"
        if not (is_flac and recording.path.suffix.lower() in suffixes.LOSSY):
            warn(f"{path} is written as {encoding}, where {recording.path} is {recording.encoding}.")
    return PcmFormat(recording.rate, recording.channels, ENCODINGS[encoding])


def _plan(recording: Recording, stored: Stored, path: Path, note: str) -> chunked.Plan:
    is_wav = path.suffix.lower() in suffixes.WAV
    if not stored.layout or stored.layout.is_wav != is_wav:
        sound = _new_format(recording, path)
        return chunked.plan_new(sound, recording.frames, is_wav=is_wav, tags=stored.tags, line=note)
    if isinstance(recording, Uncompressed):
        return chunked.plan_like(stored, recording.sound, recording.frames, same_samples=True, line=note)
    return chunked.plan_like(stored, _new_format(recording, path), recording.frames, same_samples=False, line=note)


def _flac_encoder(sound: PcmFormat, stored: Stored, note: str | None) -> Encoder:
    from wildear.recordings.encoders import flac

    return lambda partial: flac.encode(partial, sound, flac.blocks_like(stored, note))


def _chunked_encoder(plan: chunked.Plan, recording: Recording, stored: Stored) -> Encoder:
    if plan.form != b"WAVE" or not may_have_gaps(recording, stored):
        return lambda partial: chunked.encode(partial, plan)
    aligned = replace(plan, align_with=recording.offset)

    @contextmanager
    def encode(partial: Path) -> Iterator[Write]:
        with chunked.encode(partial, aligned) as write:
            yield write
        restore_gaps(partial, len(aligned.head()), aligned.size, find_gaps(recording, stored))

    return encode


@contextmanager
def _writing(path: Path, encoder: Encoder, sound: PcmFormat, length: Callable[[], int]) -> Iterator[Write]:
    """Check what is written, and give the file its name only if all is well."""
    frames, peak = 0, 0.0

    def write(block: Floats) -> None:
        nonlocal frames, peak
        if block.ndim != 2 or block.shape[1] != sound.channels:
            raise ValueError(f"A block for {path} must be (frames, {sound.channels}), not {block.shape}.")
        for start in range(0, len(block), _PIECE_FRAMES):
            piece = block[start : start + _PIECE_FRAMES]
            highest = max(float(piece.max()), -float(piece.min()))
            if not math.isfinite(highest):
                raise WildearError(f"{path} was not written, as it would hold NaN or infinity: check the model.")
            frames, peak = frames + len(piece), max(peak, highest)
            with _disk_errors(path):
                encode(piece)

    with _disk_errors(path), atomic(path) as partial, encoder(partial) as encode:
        yield write
        if frames != length():
            raise WildearError(f"{path} was not written, as it got {frames:,} frames for {length():,}: try again.")
    if sound.pcm.kind != "f" and peak > 10 ** (NOTICEABLE_CLIPPING_DB / 20):
        warn(f"{path}: peaks up to {20 * math.log10(peak):.1f} dB over full scale were clipped.")


@contextmanager
def _disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise WildearError(f"{path} cannot be written ({reason}): free some space or choose another place.") from error
