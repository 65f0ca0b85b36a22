"""The half-overlap STFT, for NumPy arrays and, with `xp=torch`, for tensors that carry gradients."""

from functools import cache
from typing import Any

import numpy as np

from wildear.dsp.types import Floats


@cache
def sine_window(hop: int) -> Floats:
    """The square root of a Hann window: applied twice, its halves add up to one."""
    return np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)).astype(np.float32)


def stft(samples: Any, hop: int, xp: Any = np) -> Any:
    """`(..., (n + 1) * hop)` samples to `(..., n, hop + 1)` bins, without padding."""
    hops = samples.reshape(*samples.shape[:-1], -1, hop)
    frames = xp.concatenate([hops[..., :-1, :], hops[..., 1:, :]], axis=-1)
    frames *= xp.asarray(sine_window(hop), device=samples.device)
    # With any other norm, NumPy computes in double precision and takes eight times as long.
    return xp.fft.rfft(frames, norm="ortho")


def istft(spectrum: Any, xp: Any = np) -> Any:
    """Invert `stft`. The first and last hop lie under one window only, and are left out."""
    hop = spectrum.shape[-1] - 1
    frames = xp.fft.irfft(spectrum, norm="ortho")
    frames *= xp.asarray(sine_window(hop), device=frames.device)
    hops = frames[..., :-1, hop:] + frames[..., 1:, :hop]
    return hops.reshape(*hops.shape[:-2], -1)
