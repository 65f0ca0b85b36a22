"""From samples to a network's input. Training and inference both call these."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wildear.dsp.mel import whisper_features
from wildear.dsp.mixing import peak_normalise
from wildear.dsp.resampling import fit_length
from wildear.dsp.types import Floats
from wildear.errors import WildearError

RATE = 16_000
FRAME_RATE = 50
ONE_FRAME = 400  # samples


def network_input(architecture: str, dimensions: Mapping[str, Any], samples: Floats) -> Floats:
    """`(frames, bands)` for Whisper's design, and `(samples,)` for HuBERT's."""
    if architecture == "whisper":
        return whisper_features(_one_frame(peak_normalise(samples - samples.mean())), dimensions.get("bands", 80))
    if architecture != "hubert":
        raise WildearError(f"This wildear has no encoder architecture {architecture!r}: upgrade it.")
    if dimensions.get("normalise"):
        samples = (samples - samples.mean()) / np.sqrt(samples.var() + np.float32(1e-7))
    return _one_frame(np.ascontiguousarray(samples, np.float32))


def _one_frame(samples: Floats) -> Floats:
    return fit_length(samples, max(len(samples), ONE_FRAME))
