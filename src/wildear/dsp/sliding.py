"""Statistics over a bounded run of rows, so that a block of a recording gives what the whole would."""

import numpy as np

from wildear.dsp.types import Floats


def sliding_mean(values: Floats, reach: int) -> Floats:
    """The mean of each row and of those within `reach` rows of it that exist."""
    total, count = values.copy(), np.ones(len(values), np.float32)
    for shift in range(1, min(reach, len(values) - 1) + 1):
        total[shift:] += values[:-shift]
        total[:-shift] += values[shift:]
        count[shift:] += 1
        count[:-shift] += 1
    total /= count.reshape(-1, *[1] * (values.ndim - 1))
    return total


def opening(values: Floats, width: int) -> Floats:
    """Cut off every bump narrower than `width` rows. Unlike a sliding percentile, this keeps steps in place."""
    width = min(width, len(values))
    runs = len(values) - width + 1
    lowest = values[:runs].copy()
    for shift in range(1, width):
        np.minimum(lowest, values[shift : shift + runs], out=lowest)
    opened = np.full_like(values, -np.inf)
    for shift in range(width):
        np.maximum(opened[shift : shift + runs], lowest, out=opened[shift : shift + runs])
    return opened
