"""`--background`: negatives from a user's own field recordings, and false alarms on some that are held out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from wildear.encoding.encoder import Encoder
from wildear.errors import WildearError, warn
from wildear.recognition.classifier import Classifier
from wildear.recognition.detection.excerpts import Excerpt, cut_excerpts
from wildear.recognition.detection.material import FOLDS
from wildear.recognition.groups import RECORDING, group_examples, number, spread_sample, start_of
from wildear.recognition.labels.records import BACKGROUND, Annotated, Clip, Labels
from wildear.recordings.find import Inputs
from wildear.recordings.identity import content_digest
from wildear.survey.outputs import find_originals
from wildear.workflows.clips import Job, embed_clips, place_of, report_problems
from wildear.workflows.train.lengths import measure

MOST_RECORDINGS = 300
MOST_NEGATIVES = 1200
MOST_HELD_OUT = 1200  # windows: an hour, for the usual one
HELD_OUT_EVERY = 4
MOST_LISTED = 5
EXCERPT_WINDOWS = 3


@dataclass(frozen=True)
class Field:
    negatives: list[Clip]
    held_out: list[Clip]


def field_recordings(inputs: Inputs, labels: Labels) -> list[Path]:
    """Taken from the folders in turn, which usually are sites, and within one from the hours of the day in turn."""
    labelled = {clip.path for clip in labels.clips} | {each.path for each in labels.recordings}
    known = set(map(_digest, labelled)) - {None}
    found = [each.path for each in find_originals(inputs)]
    sites = number(path.parent for path in found)
    # Reading every header of a season would take longer than training.
    paths = [found[index] for index in spread_sample(sites, np.arange(len(found)), 10 * MOST_RECORDINGS)]
    if not (others := [path for path in paths if _digest(path) not in known]):
        raise WildearError("Every --background recording is also labelled: give others from the same sites.")
    if len(others) < len(paths):
        warn(f"{len(paths) - len(others)} recording(s) are labelled, and so are not taken as background.")
    hours = number(time and time.hour for time in map(start_of, others))
    return [others[index] for index in spread_sample(number(path.parent for path in others), hours, MOST_RECORDINGS)]


def field_grouping(group_by: str | None) -> str | None:
    """Field recordings have no columns."""
    return group_by if group_by in (RECORDING, "folder") else None


def sample_field(paths: Sequence[Path], clips: Sequence[Clip], window: float, group_by: str | None, job: Job) -> Field:
    """Every fourth day, or recording, is held out. Days with labelled examples never are."""
    lengths = _lengths(paths, job)
    whole = [Clip(path, BACKGROUND) for path in lengths]
    numbers = group_examples([*whole, *clips], field_grouping(group_by)).numbers
    own, labelled = numbers[: len(whole)], numbers[len(whole) :]
    spare = np.setdiff1d(own, labelled)
    # Training needs two groups, to validate on.
    is_held = np.isin(own, spare[len(spare) % HELD_OUT_EVERY // 2 :: HELD_OUT_EVERY]) & (len(set(own)) > 2)
    held, kept = ({each.path: lengths[each.path] for each in np.array(whole)[mask]} for mask in (is_held, ~is_held))
    return Field(_windows(kept, window, MOST_NEGATIVES), _windows(held, window, MOST_HELD_OUT))


def field_excerpts(
    paths: Sequence[Path], window: float, seconds: float, group_by: str | None, job: Job
) -> list[Excerpt]:
    """For a detector: about `seconds` in short excerpts, in groups that are days, or else recordings or stretches."""
    lengths = _lengths(paths, job)
    recordings = list(map(Annotated, lengths))
    groups = group_examples(recordings, field_grouping(group_by)).numbers
    if not groups.any():
        groups = group_examples(recordings, RECORDING).numbers
    room = max(int(seconds / (EXCERPT_WINDOWS * window)), 1)
    excerpts: list[Excerpt] = []
    for each, group in zip(recordings, groups.tolist(), strict=True):
        own = list(cut_excerpts(each, *lengths[each.path], -1 - group, window=window, windows=EXCERPT_WINDOWS))
        excerpts += _evenly(own, max(room // len(recordings), 1))
    if not groups.any():
        excerpts = [replace(each, group=-1 - index * FOLDS // len(excerpts)) for index, each in enumerate(excerpts)]
    return [replace(each, is_field=True) for each in _evenly(excerpts, room)]


def false_alarms(model: Classifier, encoder: Encoder, windows: Sequence[Clip], job: Job) -> dict[str, Any] | None:
    """Windows in which any class reaches its threshold. Nobody has listened to them, so some may be real calls."""
    from scipy.special import gammaincinv

    if not windows:
        return None
    heard = embed_clips(list(map(place_of, windows)), encoder, model.views, job, "Counting false alarms")
    report_problems(heard.problems)
    scores = model.probabilities(heard.vectors.reshape(len(heard.clips), -1))
    scores[:, model.classes.index(BACKGROUND)] = 0
    strongest = np.where(scores >= model.thresholds, scores, 0).max(axis=1)
    count, hours = int(np.count_nonzero(strongest)), float(heard.seconds.sum()) / 3600
    return {
        "count": count,
        "hours": round(hours, 4),
        "an_hour": round(count / hours, 2),
        "low": round(float(gammaincinv(count, 0.025)) / hours, 2) if count else 0.0,
        "high": round(float(gammaincinv(count + 1, 0.975)) / hours, 2),
        "strongest": [
            {"recording": clip.path.name, "start": round(clip.start, 3)}
            for clip in (windows[heard.clips[row]] for row in np.argsort(-strongest)[: min(count, MOST_LISTED)])
        ],
    }


def _lengths(paths: Sequence[Path], job: Job) -> dict[Path, tuple[float, float]]:
    if not (lengths := measure(paths, job)):
        raise WildearError("None of the --background recordings can be read: give others.")
    return lengths


def _evenly(excerpts: Sequence[Excerpt], most: int) -> list[Excerpt]:
    count = min(len(excerpts), most)
    return [excerpts[(2 * index + 1) * len(excerpts) // (2 * count)] for index in range(count)]


def _windows(lengths: dict[Path, tuple[float, float]], window: float, most: int) -> list[Clip]:
    """Windows that do not overlap, from the folders in turn and within one from the recordings in turn."""
    clips = []
    for path, (duration, factor) in lengths.items():
        step = window * factor
        count = max(int(duration / step), 1)
        starts = np.linspace(0, count - 1, min(count, 4 * most // len(lengths))).round() * step
        clips += [Clip(path, BACKGROUND, start, min(start + step, duration)) for start in starts.tolist()]
    if not clips:
        return []
    sites, recordings = number(clip.path.parent for clip in clips), number(clip.path for clip in clips)
    return [clips[index] for index in spread_sample(sites, recordings, most)]


def _digest(path: Path) -> str | None:
    with suppress(OSError):
        return content_digest(path)
    return None
