"""Write FLAC: libsndfile encodes the audio, and the metadata blocks are put in afterwards."""

import errno
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from wildear.dsp.types import Floats
from wildear.errors import WildearError
from wildear.recordings import flac
from wildear.recordings.decoders.libsndfile import Stream, open_libsndfile
from wildear.recordings.metadata import note
from wildear.recordings.metadata.stored import Stored
from wildear.recordings.pcm import PcmFormat

_COMPRESSION = 4 / 8  # level 4 takes a fifth less time than the usual 5, for files a thousandth larger
_ROOM = flac.LARGEST_BLOCK - 1024
# Loudness, padding and length of the old audio, and the old note.
_STALE_TAG = re.compile(rf"replaygain_.*|r128_.*|itunnorm|itunsmpb|tlen|{note.FLAC_KEY}", re.I)


def blocks_like(stored: Stored, line: str | None) -> list[flac.Block]:
    """The blocks to follow the stream's description."""
    tags = [(re.sub(r"[^ -<>-}]", "_", key), value) for key, value in stored.tags if not _STALE_TAG.fullmatch(key)]
    if line is not None:
        tags.append((note.FLAC_KEY, note.one_line(line)))
    blocks = [flac.pack_tags(tags)]
    for block in stored.blocks:
        is_kept = block.kind in (flac.APPLICATION, flac.CUESHEET, flac.PICTURE)
        if is_kept and sum(4 + len(each.body) for each in [*blocks, block]) < _ROOM:
            blocks.append(block)
    return blocks


@contextmanager
def encode(path: Path, sound: PcmFormat, blocks: list[flac.Block]) -> Iterator[Callable[[Floats], object]]:
    if sound.channels > 8 or sound.rate > 655_350 or (sound.rate > 65_535 and sound.rate % 10):
        raise WildearError(f"FLAC cannot hold {sound.channels} channel(s) at {sound.rate} Hz: use WAV.")
    # libsndfile reports no reason when it cannot create a file, and Python does.
    path.touch()
    with _write_errors(path):
        file = Stream(
            path, "w", sound.rate, sound.channels, sound.pcm.name, format="FLAC", compression_level=_COMPRESSION
        )
        # libsndfile writes only a few kinds of tag. A comment of the right length holds the place of the real blocks.
        file.comment = "-" * len(flac.pack_blocks(blocks))

    def write(block: Floats) -> None:
        # Whole numbers pass through libsndfile unchanged, counted from the top bit.
        steps = sound.pcm.quantize(block).astype(np.int32, copy=False) << (32 - 8 * sound.pcm.width)
        with _write_errors(path):
            file.write(steps)

    try:
        yield write
    finally:
        with _write_errors(path):
            file.close()
    # A failure to write the last frame, which happens on closing, goes unreported.
    if not open_libsndfile(path):
        raise _failure(path)
    _replace_blocks(path, blocks)


def _replace_blocks(path: Path, blocks: list[flac.Block]) -> None:
    with path.open("r+b") as file:
        blocks = [flac.read_blocks(file)[0], *blocks]
        padding = flac.Block(flac.PADDING, bytes(file.tell() - len(flac.pack_blocks(blocks)) - 4))
        file.seek(0)
        file.write(flac.pack_blocks([*blocks, padding]))


def _failure(path: Path) -> OSError:
    """libsndfile does not say why a write failed, so one more is tried."""
    try:
        with path.open("ab") as file:
            file.write(bytes(1 << 20))
    except OSError as error:
        return error
    return OSError(errno.EIO, "the disk may be full")


@contextmanager
def _write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (soundfile.LibsndfileError, AssertionError) as error:  # soundfile asserts that all frames were written
        raise _failure(path) from error
