"""Denoising an array."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wildear.cores import count_workers
from wildear.denoising.protocol import Denoiser
from wildear.denoising.strength import soften
from wildear.dsp.arrays import checked
from wildear.dsp.types import ArrayAudio
from wildear.errors import WildearError
from wildear.models.catalogue import DEFAULT
from wildear.workflows.loading import Model, as_denoiser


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
    if isinstance(samples, str | os.PathLike):
        raise WildearError(f"{samples} is a path, and denoise takes an array: call denoise_files.")
    given = checked(samples, rate)
    denoiser = soften(as_denoiser(model), strength=strength, max_attenuation=max_attenuation)
    cleaned = np.empty(given.shape, np.float64 if given.dtype == np.float64 else np.float32)
    if given.size:
        audio = ArrayAudio(given.reshape(len(given), -1).astype(np.float32, copy=False), round(rate))
        start = 0
        for block in denoiser.stream(audio, threads=count_workers(workers)):
            cleaned[start : start + len(block)] = block.reshape(-1, *given.shape[1:])
            start += len(block)
    return cleaned
