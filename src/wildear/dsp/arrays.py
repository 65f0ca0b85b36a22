"""Checking sound that a caller hands over as an array."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wildear.dsp.types import ArrayAudio
from wildear.errors import WildearError

MOST_CHANNELS = 64  # of an array with fewer frames than channels, which is otherwise taken to be transposed
LOUDEST = 1e15  # its square must fit in single precision


def checked(samples: ArrayLike, rate: float) -> NDArray[Any]:
    given = np.asarray(samples)
    if given.dtype.kind not in "fiu":
        raise WildearError(f"Samples must be real numbers, not {given.dtype}: read a file with soundfile.read first.")
    if given.ndim not in (1, 2):
        raise WildearError(f"Samples cannot have the shape {given.shape}: give (frames,) or (frames, channels).")
    if given.ndim == 2 and given.shape[1] > max(len(given), MOST_CHANNELS):
        raise WildearError(f"Samples of shape {given.shape} look like (channels, frames): pass samples.T.")
    if not (isinstance(rate, Real) and 100 <= rate < np.inf):
        raise WildearError(f"A rate of {rate} is not possible: give hertz, such as 48000.")
    if given.size and not -LOUDEST < float(given.min()) <= float(given.max()) < LOUDEST:
        frame = np.argwhere(~(np.abs(given) < LOUDEST))[0][0]
        raise WildearError(f"Frame {frame} is {given[frame]}, which is not sound: replace such samples with 0.")
    return given


def as_audio(samples: ArrayLike, rate: float) -> ArrayAudio:
    given = checked(samples, rate)
    if not given.size:
        raise WildearError("The array holds no samples: give at least one.")
    if given.dtype.kind in "iu" and given.itemsize <= 4:  # to the scale that the same sound has in a file
        half = np.float32(2 ** (8 * given.itemsize - 1))
        given = given.astype(np.float32) / half - (given.dtype.kind == "u")
    return ArrayAudio(given.reshape(len(given), -1).astype(np.float32, copy=False), round(rate))
