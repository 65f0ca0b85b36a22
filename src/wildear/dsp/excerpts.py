"""Where the calls are in a cleaned recording."""

import numpy as np

from wildear.dsp.sliding import sliding_mean
from wildear.dsp.types import Floats

HOPS_AN_EXCERPT = 125  # 32 ms in an excerpt of 4 s
MAX_OVERLAP = 0.6
LOWEST_PEAK = 0.05  # of the highest, because field recordings come at any gain


def hop_power(samples: Floats, hop: int) -> Floats:
    """The mean square of each whole hop; of the samples themselves if they are fewer."""
    hop = min(hop, len(samples))
    return np.asarray(np.square(samples[: len(samples) // hop * hop]).reshape(-1, hop).mean(axis=1), np.float32)


def excerpt_centres(samples: Floats, frames: int) -> list[int]:
    """Peaks of smoothed RMS, highest first, whose excerpts of `frames` overlap each other by less than 60%."""
    from scipy.signal import find_peaks

    hop = max(frames // HOPS_AN_EXCERPT, 1)
    rms = np.pad(np.sqrt(sliding_mean(hop_power(samples, hop), 2)), 1)  # padded, so that a peak may be at an end
    peaks, _ = find_peaks(rms, height=LOWEST_PEAK * rms.max(), distance=(1 - MAX_OVERLAP) * HOPS_AN_EXCERPT)
    return [min(int((peak - 0.5) * hop), len(samples) - 1) for peak in sorted(peaks, key=lambda peak: -rms[peak])]


def span_around(centre: int, frames: int, total: int) -> slice:
    """`frames` samples around `centre`, moved to lie inside `total`."""
    start = max(0, min(centre - frames // 2, total - frames))
    return slice(start, min(start + frames, total))
