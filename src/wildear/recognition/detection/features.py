"""What the temporal network is given: the encoder's frames, compressed, beside a finer spectrum."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wildear.dsp.mel import mel_filters, power_spectrogram
from wildear.dsp.mixing import peak_normalise
from wildear.dsp.resampling import fit_length
from wildear.dsp.types import Floats

BANDS = 32
SPECTRUM_WIDTH = 4 * BANDS
FFT_SECONDS, HOP_SECONDS = 0.016, 0.01
COMPONENTS = 64
QUIET_SHARE = 0.2  # of a window, in each band, is taken for its noise


@dataclass(frozen=True)
class Features:
    """A window is cut into `steps` equal steps, each with one row of features."""

    rate: int
    samples: int
    """In a whole window."""
    steps: int
    projection: Floats
    """`(frame_width, components)`."""
    centre: Floats

    @property
    def step(self) -> float:
        """Seconds, as the encoder hears them."""
        return self.samples / self.steps / self.rate

    def of(self, samples: Floats, frames: Floats) -> Floats:
        """`(steps, width)` for a `levelled` window and its encoder frames. A shorter window has fewer steps."""
        share = len(samples) / self.samples * self.steps
        steps = max(math.ceil(share - 0.01), 1)  # a whole number of steps need not be one of samples
        compressed = _spread(frames @ self.projection - self.centre, steps, share)
        halves = _spread(_levels(samples, self.rate), 2 * steps, 2 * share)
        return np.concatenate([compressed, halves.reshape(steps, -1)], axis=1)


def levelled(samples: Floats) -> Floats:
    """Recorders differ in gain, and not every encoder ignores it."""
    return peak_normalise(samples - samples.mean())


def principal_axes(frames: Floats) -> tuple[Floats, Floats]:
    """The `projection` and `centre` that keep most of what varies among these frames, at a moderate scale."""
    from sklearn.utils.extmath import randomized_svd

    mean, deviation = frames.mean(axis=0), frames.std(axis=0)
    deviation += 0.01 * deviation.mean() + 1e-6
    count = min(COMPONENTS, *frames.shape)
    _, strengths, axes = randomized_svd((frames - mean) / deviation, count, n_iter=2, random_state=0)
    spread = strengths / math.sqrt(len(frames)) + 1e-3
    projection = (axes.T / deviation[:, None] / np.sqrt(spread * spread.mean())).astype(np.float32)
    return np.ascontiguousarray(projection), mean @ projection


def _levels(samples: Floats, rate: int) -> Floats:
    """Each band's level over its own noise, and under the window's loudest."""
    size, hop = 2 * round(FFT_SECONDS * rate / 2), round(HOP_SECONDS * rate)
    sound = fit_length(samples, max(len(samples), size))
    power = power_spectrogram(sound[hop // 2 :], size, hop) @ mel_filters(rate, size, BANDS)
    levels = np.log10(power + np.float32(1e-7))
    noise = np.sort(levels[::4], axis=0)[int(QUIET_SHARE * len(levels) / 4)]
    return np.concatenate([(levels - noise - 0.5) / 2, (levels - levels.max() + 4) / 4], axis=1, dtype=np.float32)


def _spread(rows: Floats, count: int, reach: float) -> Floats:
    """Average or repeat rows into `count` steps, of which they cover `reach`."""
    return rows if len(rows) == count == reach else _shares(len(rows), count, reach) @ rows


@lru_cache(16)
def _shares(rows: int, count: int, reach: float) -> Floats:
    edges, starts = np.linspace(0, reach, rows + 1), np.arange(count)[:, None]
    shares = np.maximum(np.minimum(edges[1:], starts + 1) - np.maximum(edges[:-1], starts), 0)
    shares[:, -1] += 1e-9  # a last half step may lie past the end
    return np.asarray(shares / shares.sum(axis=1, keepdims=True), np.float32)
