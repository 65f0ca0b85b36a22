"""Which frames of a clip hold its calls."""

import numpy as np

from wildear.dsp.types import Floats

FLOOR_SHARE = 0.25
SHARPNESS = 2
_NATS_A_UNIT = np.float32(4 * np.log(10))


def salience(features: Floats) -> Floats:
    """A weight for each row of `whisper_features`: the square of its decibels over the bands' own noise floors.

    Steady sound, or silence, gets even weights.
    """
    rank = int(FLOOR_SHARE * (len(features) - 1))
    floors = np.partition(features, rank, axis=0)[rank]
    excess = np.exp((features - floors) * _NATS_A_UNIT).mean(axis=1)
    return np.asarray(np.log1p(excess) ** SHARPNESS, np.float32)
