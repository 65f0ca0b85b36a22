"""Before, after and removed as spectrograms on one scale."""

import math

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from wildear.dsp.metrics import TINY
from wildear.dsp.resampling import fit_length
from wildear.dsp.stft import sine_window, stft
from wildear.dsp.types import Floats
from wildear.errors import WildearError

PANELS = ("Before", "After", "Removed")
LEFT, RIGHT, BOTTOM, TOP = 0.062, 0.9, 0.095, 0.985  # fixed, so that a page can lay a playhead over the panels
NARROWEST_DB, WIDEST_DB = 40, 90
BELOW_BACKGROUND_DB = 15
INK = "#3d4650"


def plot_denoising(before: ArrayLike, after: ArrayLike, rate: float, *, start: float = 0.0) -> Figure:
    """Draw a sound before and after denoising, and what was removed, as spectrograms with one decibel scale.

    `before` and `after` are `(frames,)` arrays of some seconds, and `start` is the time of their first frame.
    Write the result with its `savefig`.
    """
    recorded, cleaned = np.asarray(before, np.float32), np.asarray(after, np.float32)
    if recorded.ndim != 1 or recorded.shape != cleaned.shape or not recorded.size:
        raise WildearError(
            f"Samples of shapes {recorded.shape} and {cleaned.shape} cannot be compared: "
            "give one channel of each, as (frames,) arrays of the same length."
        )
    levels = [spectrogram(sound) for sound in (recorded, cleaned, recorded - cleaned)]
    lowest, loudest = colour_scale(levels[0])

    figure = Figure(figsize=(10, 5.4), dpi=150)
    grid = {"left": LEFT, "right": RIGHT, "bottom": BOTTOM, "top": TOP, "hspace": 0.09}
    panels = figure.subplots(len(PANELS), sharex=True, sharey=True, gridspec_kw=grid)
    extent = (start, start + len(recorded) / rate, 0, rate / 2000)
    tag = {"facecolor": "black", "alpha": 0.6, "edgecolor": "none", "boxstyle": "round,pad=0.3"}
    for panel, name, level in zip(panels, PANELS, levels, strict=True):
        image = panel.imshow(
            level, cmap="magma", vmin=lowest, vmax=loudest, origin="lower", aspect="auto", extent=extent
        )
        panel.text(0.01, 0.93, name, transform=panel.transAxes, va="top", color="white", size=9, bbox=tag)
    panels[1].set_ylabel("Frequency (kHz)", color=INK)
    panels[-1].set_xlabel("Time (s)", color=INK)
    panels[-1].ticklabel_format(style="plain", useOffset=False)
    scale = figure.colorbar(image, cax=figure.add_axes((RIGHT + 0.014, BOTTOM, 0.012, TOP - BOTTOM)))
    scale.set_label("Level (dB re full scale)", color=INK)
    for axes in figure.axes:
        axes.tick_params(colors=INK, labelsize=9, length=2)
        axes.spines[:].set_visible(False)
    return figure


def colour_scale(levels: Floats) -> tuple[float, float]:
    """The lowest and highest level to draw: from somewhat below the background up to the loudest call."""
    background, loudest = np.percentile(levels, [50, 99.99]).tolist()
    return loudest - min(max(loudest - background + BELOW_BACKGROUND_DB, NARROWEST_DB), WIDEST_DB), loudest


def spectrogram(samples: Floats) -> Floats:
    """`(bins, frames)` in decibels, where a full-scale sine is 0. The window follows the length, to fit a panel."""
    hop = 2 ** max(round(math.log2(len(samples) / 5) / 2), 3)
    padded = fit_length(np.pad(samples, (hop // 2, 0)), (max(round(len(samples) / hop), 1) + 1) * hop)
    full_scale = float(sine_window(hop).sum()) ** 2 / (8 * hop)
    return np.asarray(10 * np.log10(np.abs(stft(padded, hop)).T ** 2 / full_scale + TINY), np.float32)
