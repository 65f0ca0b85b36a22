"""Denoising an array."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wildear.denoising.protocol import Denoiser
from wildear.denoising.strength import soften
from wildear.dsp.types import ArrayAudio
from wildear.errors import WildearError
from wildear.models.catalogue import DEFAULT
from wildear.survey.runner import count_workers
from wildear.workflows.loading import Model, as_denoiser

MOST_CHANNELS = 64  # of an array with fewer frames than channels, which is otherwise taken to be transposed
LOUDEST = 1e15  # its square must fit in single precision


def denoise(
    samples: ArrayLike,
    rate: float,
    *,
    model: Model | Denoiser = DEFAULT,
    strength: float = 1.0,
    max_attenuation: float | None = None,
    workers: int | None = None,
) -> NDArray[np.floating[Any]]:
    """Remove the noise from a recording of animals. Every animal is kept; none is picked out.

    Parameters
    ----------
    samples
        `(frames,)` or `(frames, channels)`, at any level. Each channel is denoised on its own.
    rate
        Samples a second.
    model
        A name that `wildear models` lists, a model folder, a checkpoint file, or the result of `load_denoiser`.
    strength
        The share of the noise to remove, from 0 to 1.
    max_attenuation
        The most, in decibels, by which any sound is turned down.
    workers
        Cores to use; by default all. The result does not depend on it.

    Returns
    -------
    An array of the same shape and scale: float64 if `samples` is, and otherwise float32.
    """
    given = _checked(samples, rate)
    denoiser = soften(as_denoiser(model), strength=strength, max_attenuation=max_attenuation)
    cleaned = np.empty(given.shape, np.float64 if given.dtype == np.float64 else np.float32)
    if given.size:
        audio = ArrayAudio(given.reshape(len(given), -1).astype(np.float32, copy=False), round(rate))
        start = 0
        for block in denoiser.stream(audio, threads=count_workers(workers)):
            cleaned[start : start + len(block)] = block.reshape(-1, *given.shape[1:])
            start += len(block)
    return cleaned


def _checked(samples: ArrayLike, rate: float) -> NDArray[Any]:
    given = np.asarray(samples)
    if given.dtype.kind not in "fiu":
        raise WildearError(f"Samples must be real numbers, not {given.dtype}: for files, call wildear.denoise_files.")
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
