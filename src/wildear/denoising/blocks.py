"""Running a function of bounded reach over sound of any length, in bounded memory and without seams."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

import numpy as np

from wildear.cores import in_order
from wildear.dsp.types import Audio, Floats

BlockFunction = Callable[[Floats, slice], Floats]
"""Takes one channel of a block with its context, and returns the part that the slice names, processed."""

PIECE_SAMPLES = 1 << 18  # of all channels together


def piece_frames(audio: Audio) -> int:
    """How much to read or hand on at a time. Whole blocks of many channels would each be a large copy."""
    return PIECE_SAMPLES // audio.channels


def in_blocks(audio: Audio, function: BlockFunction, *, frames: int, reach: int, threads: int) -> Iterator[Floats]:
    """Apply `function` to each channel of each block of `frames`. Reading and writing overlap with the work."""
    results = in_order(lambda task: function(*task), _with_context(audio, frames, reach), threads)
    size = piece_frames(audio)
    while channels := list(islice(results, audio.channels)):
        for start in range(0, len(channels[0]), size):
            yield np.stack([channel[start : start + size] for channel in channels], axis=1)
        channels.clear()  # before the next block is made


def _with_context(audio: Audio, frames: int, reach: int) -> Iterator[tuple[Floats, slice]]:
    """Yield each channel of each block between `reach` frames of its neighbours, and where the block lies in that."""
    held: list[list[Floats]] = [[] for _ in range(audio.channels)]  # apart, so that each is freed in its turn
    lead = length = 0
    for piece in chain(audio.blocks(piece_frames(audio)), [None]):
        if piece is not None:
            length += len(piece)
            for parts, column in zip(held, piece.T, strict=True):
                parts.append(np.ascontiguousarray(column))
        while length > lead if piece is None else length >= lead + frames + reach:
            keep = slice(lead, min(lead + frames, length))
            spent = max(keep.stop - reach, 0)
            for parts in held:
                samples = np.concatenate(parts)
                parts[:] = [samples[spent:].copy()]
                yield samples[: keep.stop + reach], keep
            lead, length = keep.stop - spent, length - spent
