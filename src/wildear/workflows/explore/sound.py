"""A spot as a picture and as something to hear."""

import io
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from wildear.dsp.resampling import resample
from wildear.dsp.types import ArrayAudio, Floats
from wildear.encoding.spans import NOISE_CONTEXT
from wildear.encoding.views import View
from wildear.errors import WildearError
from wildear.recognition.verdicts import Spot
from wildear.recordings.reader import Recording, open_recording
from wildear.workflows.explore.catalogue import Entry
from wildear.workflows.report.listening import PLAYER_RATES, encode_for_players, playing_speed

CONTEXT = 0.3  # of a spot's length, on either side
SHORTEST_SHOWN, LONGEST_SHOWN = 0.8, 40.0  # seconds of listening
LONGEST_PLAYED = 120.0
OPEN_RECORDINGS = 64
BELOW_BACKGROUND_DB, NARROWEST_DB, WIDEST_DB = 7, 36, 70
RUMBLE_SHARE = 30  # the lowest thirtieth of the band
THUMBNAIL = (240, 136)
Bounds = tuple[float, float]


class MissingRecordingError(WildearError):
    """It can be mended by saying where the recordings are now."""


def usual_speed(entry: Entry, heard_at: float = 1.0) -> float:
    """Times life, so that all of it can be heard. `heard_at` is the speed that the user chose for the encoder."""
    speed = playing_speed(round(entry.rate * entry.time_expansion))
    return heard_at if speed == 1 or heard_at > speed > 1 else speed


def shown(entry: Entry, spot: Spot, speed: float, *, context: bool) -> Bounds:
    """What a picture covers. Of a very long event, that is its beginning."""
    a_second = speed * entry.time_expansion
    length = min(spot.end - spot.start, LONGEST_SHOWN * a_second)
    margin = max(CONTEXT * length * context, (SHORTEST_SHOWN * a_second / (2 - context) - length) / 2, 0)
    return max(spot.start - margin, 0.0), min(spot.start + length + margin, entry.duration)


@dataclass(frozen=True)
class Sound:
    raw: Floats
    chosen: Floats
    """Raw or denoised. It is drawn and played on the raw sound's scale, so that the two can be compared."""
    true_rate: float

    def picture(self, *, zoom: int = 1, small: bool = False) -> bytes:
        """A PNG image from 0 Hz up to `1 / zoom` of the band."""
        from wildear.workflows.report.figure import spectrogram  # noqa: I001 (first, as in the server's warming thread)
        from matplotlib import colormaps
        from PIL import Image

        def levels(samples: Floats) -> Floats:
            return spectrogram(np.pad(resample(samples, zoom, 1), (0, 1)))

        raw = levels(self.raw)
        lowest, depth = _colour_scale(raw)
        shades = ((raw if self.chosen is self.raw else levels(self.chosen))[::-1] - lowest) * (255 / depth)
        image = Image.fromarray(shades.clip(0, 255).astype(np.uint8))
        image = image.resize(THUMBNAIL, Image.Resampling.BILINEAR) if small else image
        image.putpalette(colormaps["magma"](np.arange(256), bytes=True)[:, :3].tobytes())
        image.save(file := io.BytesIO(), "PNG", compress_level=1)
        return file.getvalue()

    def played(self, speed: float) -> bytes:
        """A FLAC file at `speed` times life."""
        rate = self.true_rate * speed
        if len(self.raw) / rate > LONGEST_PLAYED:
            raise WildearError(f"At that speed this would play for over {LONGEST_PLAYED:g} s: choose a faster one.")
        player = next((each for each in PLAYER_RATES if each >= rate), PLAYER_RATES[-1])
        sounds = [self.raw] if self.chosen is self.raw else [self.raw, self.chosen]
        return encode_for_players([np.pad(resample(each, rate, player), (0, 1)) for each in sounds], player)[-1]


def _colour_scale(levels: Floats) -> Bounds:
    """The decibels of black, and from there to white. Neither rumble nor a band that a codec has emptied sets them."""
    some = levels[len(levels) // RUMBLE_SHARE :, :: 1 + levels.size // 50_000]
    loudest = float(np.percentile(some, 99.95))
    background = float(np.median(some[some >= loudest - WIDEST_DB]))
    depth = float(np.clip(loudest - background + BELOW_BACKGROUND_DB, NARROWEST_DB, WIDEST_DB))
    return (max(background - BELOW_BACKGROUND_DB, loudest - depth) if loudest > background else loudest), depth


class Reader:
    """Keeps recordings open, since finding a place in an MP3 file means decoding all of it once."""

    def __init__(self, locate: Callable[[Entry], Path]) -> None:
        self._locate = locate
        self._opened = lru_cache(OPEN_RECORDINGS)(_Opened)
        self._lock = threading.Lock()

    def path(self, entry: Entry) -> Path:
        try:
            return self._locate(entry)
        except (WildearError, OSError):
            raise MissingRecordingError(
                f"{entry.path} has moved or changed: say which folder holds the recordings now."
            ) from None

    def recording(self, entry: Entry) -> Recording:
        path = self.path(entry)
        with self._lock:
            opened = self._opened(path, entry.digest)
        return opened.recording()

    def sound(self, entry: Entry, channel: int, bounds: Bounds, *, denoised: bool = False) -> Sound:
        recording, (start, end) = self.recording(entry), bounds
        rate, context = recording.rate, NOISE_CONTEXT * denoised * max(playing_speed(recording.rate), 1)
        first = max(start - context, 0)
        around = recording.read(first, end + context)[:, channel - 1]
        if not len(around):
            raise WildearError(f"{entry.path} has no sound at {start:g} s.")
        around = around - around.mean()
        own = slice(round((start - first) * rate), round((end - first) * rate))
        raw = chosen = around[own]
        if denoised:
            chosen = np.concatenate(list(View(denoise=True).hear(ArrayAudio(around[:, None], rate), rate)))[own, 0]
        return Sound(raw, chosen, rate * entry.time_expansion)


class _Opened:
    """Many requests for one recording wait for one opening, and do not hold up those for others."""

    def __init__(self, path: Path, digest: str) -> None:
        self._path, self._lock = path, threading.Lock()
        self._recording: Recording | None = None

    def recording(self) -> Recording:
        with self._lock:
            if self._recording is None:
                recording = open_recording(self._path, quiet=True)
                _ = recording.frames
                self._recording = recording
            return self._recording
