"""Sound as a browser's player gets it."""

import io
import math
from collections.abc import Sequence

import numpy as np
import soundfile

from wildear.dsp.mixing import fade
from wildear.dsp.resampling import resample
from wildear.dsp.types import Floats

PLAYER_RATES = (8000, 16000, 22050, 24000, 32000, 44100, 48000)
HIGHEST_PLAIN_RATE = 50_000
AUDIBLE_RATE = 40_000  # its band ends at 20 kHz
PEAK = 0.7
FADE_SECONDS = 0.005


def playing_speed(rate: int) -> float:
    """Ultrasound is slowed until its whole band is audible, and infrasound is sped up, both by a whole factor."""
    if rate > HIGHEST_PLAIN_RATE:
        return 1 / math.ceil(rate / AUDIBLE_RATE)
    return math.ceil(PLAYER_RATES[0] / rate)


def encode_for_players(sounds: Sequence[Floats], rate: int) -> list[bytes]:
    """FLAC files at one gain. A lossy codec's artefacts would be taken for the denoiser's."""
    played_rate = rate * playing_speed(rate)
    player_rate = next((each for each in PLAYER_RATES if each >= played_rate), PLAYER_RATES[-1])
    played = [fade(resample(sound, played_rate, player_rate), round(FADE_SECONDS * player_rate)) for sound in sounds]
    gain = PEAK / (max(float(np.abs(sound).max(initial=0)) for sound in played) or 1)
    files = [io.BytesIO() for _ in played]
    for file, sound in zip(files, played, strict=True):
        soundfile.write(file, sound * gain, player_rate, format="FLAC", subtype="PCM_16")
    return [file.getvalue() for file in files]
