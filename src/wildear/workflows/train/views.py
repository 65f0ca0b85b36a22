"""The views that validation chooses from, or those that the user has fixed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median_low

from wildear.annotations.event import Event
from wildear.encoding.band import check_band, suggested_speed
from wildear.encoding.encoder import Encoder
from wildear.encoding.views import View
from wildear.errors import WildearError
from wildear.recognition.labels.records import Clip
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import expansion_of

RATES_READ = 25
DENOISING_COST = 1.0  # beside that of embedding
_VIEW = re.compile(r"(plain)|(denoised)|(denoised-)?(slow|fast)(\d+(?:\.\d+)?)")


def fixed_views(
    views: str | Sequence[str] | None, *, slow: float | None, speed_up: float | None, denoise: bool
) -> tuple[View, ...] | None:
    """None if the choice is left to validation."""
    has_option = denoise or slow is not None or speed_up is not None
    if views is None or views == "auto":
        return (View.of(slow=slow, speed_up=speed_up, denoise=denoise),) if has_option else None
    if has_option:
        raise WildearError("--views already says how to listen: leave out --slow, --speed-up and --denoise.")
    return tuple(dict.fromkeys(map(_named, views.split(",") if isinstance(views, str) else views or [""])))


def candidate_views(encoder: Encoder, clips: Sequence[Clip], time_expansion: float | None) -> tuple[View, ...]:
    """First the view in which the encoder hears the sound at all, then variations on it."""
    paths, events = _spans(clips)
    speed = suggested_speed(encoder, paths, events=events, time_expansion=time_expansion)
    # Slowing gives finer detail at any rate, and brings down what lies above the encoder's band.
    room = _usual_rate(paths, time_expansion) * speed / 2 / encoder.band[1]
    return View(speed), View(speed, denoise=True), View(speed / (4 if room >= 4 else 2)), View(speed * 2)


def check_view(encoder: Encoder, view: View, clips: Sequence[Clip], time_expansion: float | None) -> None:
    paths, events = _spans(clips)
    check_band(encoder, view, paths, events=events, time_expansion=time_expansion)


def cost(view: View) -> float:
    return 1 / view.speed + DENOISING_COST * view.denoise


def _spans(clips: Sequence[Clip]) -> tuple[list[Path], dict[Path, list[Event]]]:
    events: dict[Path, list[Event]] = defaultdict(list)
    for clip in clips:
        if clip.end is not None:
            events[clip.path].append(Event(clip.start, clip.end, low_hz=clip.low_hz, high_hz=clip.high_hz))
    return list(dict.fromkeys(clip.path for clip in clips)), events


def _named(name: str) -> View:
    if not (match := _VIEW.fullmatch(name.strip().lower())):
        raise WildearError(f"There is no view {name!r}: list some as in --views plain,denoised,slow3,fast2.")
    slow, fast = (float(match[5]) if match[4] == pace else None for pace in ("slow", "fast"))
    return View.of(slow=slow, speed_up=fast, denoise=bool(match[2] or match[3]))


def _usual_rate(paths: Sequence[Path], time_expansion: float | None) -> float:
    rates = []
    for path in paths[:: max(len(paths) // RATES_READ, 1)]:
        with suppress(WildearError):  # embedding names the files that cannot be read
            recording = open_recording(path, quiet=True)
            rates.append(recording.rate * expansion_of(recording, time_expansion))
    return median_low(rates or [0])
