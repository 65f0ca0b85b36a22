"""Changing rate and speed."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from wildear.dsp.types import Floats


def resample(samples: Floats, rate: float, new_rate: float) -> Floats:
    return samples if rate == new_rate else np.asarray(soxr.resample(samples, rate, new_rate), np.float32)


def change_speed(samples: Floats, speed: float) -> Floats:
    """Play like a tape: at speed 2 the sound is half as long and an octave higher."""
    return resample(samples, speed, 1.0)


def fit_length(samples: Floats, frames: int) -> Floats:
    """Cut the end off, or pad it with zeros."""
    if len(samples) >= frames:
        return samples[:frames]
    return np.concatenate([samples, np.zeros((frames - len(samples), *samples.shape[1:]), np.float32)])


def resample_blocks(blocks: Iterable[Floats], rate: float, new_rate: float) -> Iterator[Floats]:
    """`resample` for `(frames, channels)` blocks, without seams or empty blocks."""
    if rate == new_rate:
        yield from blocks
        return
    stream = None
    for block in blocks:
        stream = stream or soxr.ResampleStream(rate, new_rate, block.shape[1])
        if len(resampled := stream.resample_chunk(np.ascontiguousarray(block, np.float32))):
            yield resampled
    if stream and len(rest := stream.resample_chunk(np.empty((0, block.shape[1]), np.float32), last=True)):
        yield rest
