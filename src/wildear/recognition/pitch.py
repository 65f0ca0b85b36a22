"""How high a class's calls lie, and whether a recording's rate reaches that far."""

from collections.abc import Container

import numpy as np

from wildear.dsp.mel import power_spectrogram
from wildear.dsp.resampling import fit_length
from wildear.dsp.types import Floats
from wildear.encoding.encoder import Encoder
from wildear.errors import WildearError, warn
from wildear.recognition.classifier import Classifier
from wildear.recognition.labels.records import BACKGROUND
from wildear.recognition.labels.wording import some

FRAME = 256
STANDS_OUT = 30  # times a frequency's median power, which steady noise never reaches


def pitch_of(samples: Floats, call: slice, rate: float, band: tuple[float, float]) -> float:
    """The hertz above which half of the call lies, by the energy that stands out in `band`. 0 if none does."""
    power = power_spectrogram(fit_length(samples, max(len(samples), FRAME)), FRAME, FRAME // 2)
    hertz = np.fft.rfftfreq(FRAME, 1 / rate)
    own = power[2 * call.start // FRAME : 2 * call.stop // FRAME + 1]
    energy = own.sum(axis=0, where=own > STANDS_OUT * np.median(power, axis=0))
    below = np.cumsum(energy * ((band[0] <= hertz + hertz[1]) & (hertz <= band[1])))
    return float(hertz[max(np.searchsorted(below, below[-1] / 2) - 1, 0)])  # a bin lower, so never too high


def check_rate(
    model: Classifier, encoder: Encoder | None, name: object, rate: float, *, wanted: Container[str] | None = None
) -> None:
    """Stop if sound of this true `rate` cannot hold one of the `wanted` classes, or without those, any class at all."""
    if not model.pitches:
        if encoder and rate <= (top := encoder.band[1] / max(view.speed for view in model.views)):
            warn(
                f"Recordings at {rate:g} Hz hold nothing above {rate / 2:g} Hz, and the model listens up to {top:g} "
                "Hz, so it may miss every call: train it again, and it will know how high its calls lie."
            )
        return
    pitches = {each: hertz for each, hertz in zip(model.classes, model.pitches, strict=True) if each != BACKGROUND}
    missed = [each for each, hertz in pitches.items() if hertz > rate / 2 and (wanted is None or each in wanted)]
    if missed and (wanted is not None or len(missed) == len(pitches)):
        others = ", or leave those classes out with --species" if len(missed) < len(pitches) else ""
        raise WildearError(
            f"{name} holds nothing above {rate / 2:g} Hz, and the model's calls lie higher "
            f"({some(f'{each} near {pitches[each]:.0f} Hz' for each in missed)}): "
            f"use recordings of a higher rate, give --time-expansion if it is slowed down{others}."
        )
