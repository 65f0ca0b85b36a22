"""Whether an encoder can hear what stands out in some recordings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from wildear.annotations.event import Event
from wildear.dsp.types import Floats
from wildear.encoding.encoder import Encoder
from wildear.encoding.prominence import Prominence, prominence
from wildear.encoding.views import PLAIN, View
from wildear.errors import WildearError, warn
from wildear.recordings.reader import Recording, open_recording
from wildear.recordings.timeline import expansion_of

Band = tuple[float, float]
Events = Mapping[Path, Sequence[Event]]

SLOWINGS = (2, 4, 10, 20, 40, 80)
SPEED_UPS = (2, 4, 8, 16, 32, 64)
MOSTLY = 0.75  # of the sound; a false stop costs more than a missed one
FEWEST_VOTES = 0.5
FULL_VOTE = 0.1  # the weight at which an excerpt has its full say: a fraction of a second of clear sound in ten
EXCERPT_SECONDS = 12  # at the encoder's pace: long enough for the floor under a whale's call
EXCERPT_SAMPLES = 1 << 20
FEWEST_EXCERPTS, MOST_EXCERPTS = 3, 24
BYTES_AN_EXCERPT = 1 << 26  # larger jobs can afford a longer look
MOST_ANNOTATED = 64
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread evenly, however few are taken


@dataclass(frozen=True)
class _Outside:
    evidence: str
    hertz: float
    """Typical of what is missed."""
    speed: float
    """That brings it into the band."""


def check_band(
    encoder: Encoder,
    view: View,
    recordings: Sequence[Path],
    *,
    events: Events | None = None,
    time_expansion: float | None = None,
) -> None:
    """Stop, and name the option that would help, if most of the sound lies outside the encoder's band.

    A view with a speed of its own is the user's choice, and gets only a warning.
    """
    if not (outside := _outside(encoder, view, recordings, events, time_expansion)):
        return
    low, high = (edge / view.speed for edge in encoder.band)
    option = f"--slow {1 / outside.speed:g}" if outside.speed <= 1 else f"--speed-up {outside.speed:g}"
    cause = (
        f"{outside.evidence} mostly near {_hertz(outside.hertz)}, and the encoder hears {_hertz(low)} to {_hertz(high)}"
    )
    if view.speed == 1:
        raise WildearError(f"{cause}: add {option}, or --slow 1 to take the sound as it is.")
    warn(f"{cause} when the sound is {View(view.speed)}: {option} may suit it better.")


def suggested_speed(
    encoder: Encoder, recordings: Sequence[Path], *, events: Events | None = None, time_expansion: float | None = None
) -> float:
    """The `View.speed` that brings the sound into the encoder's band: 1.0 if it is there already."""
    outside = _outside(encoder, PLAIN, recordings, events, time_expansion)
    return outside.speed if outside else 1.0


def _outside(
    encoder: Encoder, view: View, recordings: Sequence[Path], events: Events | None, time_expansion: float | None
) -> _Outside | None:
    band = (encoder.band[0] / view.speed, encoder.band[1] / view.speed)
    paths = list(dict.fromkeys(recordings))
    if boxes := list(_boxes(paths, events or {}, band, time_expansion)):
        # Annotations say which sound matters, so they overrule whatever else is there.
        missed = [box for box in boxes if _share_within(box, band) < 0.5]
        if 2 * len(missed) <= len(boxes):
            return None
        evidence, hertz = "The annotated calls lie", np.array([sum(box) / 2 for box in missed])
        weights = np.ones(len(hertz))
    else:
        looks = _look(paths, events or {}, band, EXCERPT_SECONDS * view.speed, time_expansion)
        if not _is_mostly_missed(looks):
            return None
        evidence, hertz = "The sound above the noise lies", np.concatenate([look.missed_hz for look in looks])
        weights = np.concatenate([look.missed / _divisor(look) for look in looks])

    least, typical, most = np.quantile(hertz, [0.2, 0.5, 0.8], weights=weights, method="inverted_cdf").tolist()
    low, high = encoder.band
    if typical > math.sqrt(low * high):
        speeds = [1.0, *(1 / factor for factor in SLOWINGS)]
        speed = next((each for each in speeds if most * each <= 0.95 * high), speeds[-1])
    else:
        speed = next((each for each in (1, *SPEED_UPS) if least * each >= 2 * low), SPEED_UPS[-1])
    return _Outside(evidence, typical, float(speed)) if speed != view.speed else None


def _boxes(paths: list[Path], events: Events, band: Band, time_expansion: float | None) -> Iterator[Band]:
    """Annotated bounds in true hertz, less those that were drawn from the bottom of a spectrogram to its top."""
    annotated = [path for path in paths if any(event.high_hz for event in events.get(path, ()))]
    for path in islice(dict.fromkeys(path for path, _ in _spread(annotated)), MOST_ANNOTATED):
        with suppress(WildearError, OSError):
            recording = open_recording(path, quiet=True)
            top, factor = recording.rate / 2, expansion_of(recording, time_expansion)
            for event in events[path]:
                low, high = event.low_hz or 0.0, event.high_hz or 0.0
                if high and not (low < 0.02 * top and high > 0.9 * top):
                    yield max(low * factor, min(high * factor / 4, band[0])), high * factor


def _share_within(box: Band, band: Band) -> float:
    """In octaves, as ears and mel bands count."""
    if box[0] >= box[1]:
        return float(band[0] <= box[1] <= band[1])
    return math.log(min(box[1], band[1]) / max(box[0], band[0])) / math.log(box[1] / box[0])


def _look(
    paths: list[Path], events: Events, band: Band, seconds: float, time_expansion: float | None
) -> list[Prominence]:
    """A few excerpts, and more only if they leave doubt, or if they say nothing and the job is large."""
    looks: list[Prominence] = []
    seen: set[tuple[Path, int]] = set()
    size = 0
    for count, (path, share) in enumerate(_spread(paths)):
        if len(looks) >= MOST_EXCERPTS:
            break
        heard, missed = _votes(looks)
        if len(looks) >= FEWEST_EXCERPTS and missed <= max(heard / 2, FEWEST_VOTES):
            is_affordable = len(looks) * BYTES_AN_EXCERPT < size / count * len(paths)
            if heard >= FEWEST_EXCERPTS - 1 or not is_affordable:
                break
        with suppress(WildearError, OSError):  # the run itself names the files that cannot be read
            size += path.stat().st_size
            recording = open_recording(path, quiet=True)
            rate = recording.rate * expansion_of(recording, time_expansion)
            frames = max(min(round(seconds * rate), EXCERPT_SAMPLES // recording.channels), 1)
            first = _first_frame(recording, events.get(path, ()), share, frames)
            if (path, first) not in seen:
                seen.add((path, first))
                looks.append(prominence(_excerpt(recording, first, frames), rate, band))
    return looks


def _spread(paths: list[Path]) -> Iterator[tuple[Path, float]]:
    """Places spread over all recordings, each as a recording and a share of its length."""
    for step in range(1, 2 * MOST_ANNOTATED if paths else 0):
        index, share = divmod(step * _GOLDEN % 1 * len(paths), 1)
        yield paths[int(index)], share


def _first_frame(recording: Recording, events: Sequence[Event], share: float, frames: int) -> int:
    if recording.lossy:  # finding its length, or a place in it, would decode it all
        return 0
    wanted = events[int(share * len(events))].start * recording.rate if events else share * recording.frames
    return max(min(int(wanted) // frames * frames, recording.frames - frames), 0)


def _excerpt(recording: Recording, first: int, frames: int) -> Floats:
    """Of the loudest channel, since another may be dead."""
    rate = recording.rate
    sound = recording.read(first / rate, (first + frames) / rate) if first else next(recording.blocks(frames))
    return sound[:, sound[::16].var(axis=0).argmax()]


def _divisor(look: Prominence) -> float:
    """An excerpt has one vote at most, and less if little stands out in it."""
    return max(look.heard + float(look.missed.sum()), FULL_VOTE)


def _votes(looks: list[Prominence]) -> tuple[float, float]:
    """For the sound being heard, and for its being missed."""
    heard = sum(look.heard / _divisor(look) for look in looks)
    return heard, sum(float(look.missed.sum()) / _divisor(look) for look in looks)


def _is_mostly_missed(looks: list[Prominence]) -> bool:
    heard, missed = _votes(looks)
    return missed > max(MOSTLY * (heard + missed), FEWEST_VOTES)


def _hertz(value: float) -> str:
    return f"{value / 1000:.3g} kHz" if value >= 1000 else f"{value:.3g} Hz"
