"""Any labelled folder with a test split, under the protocol of BEANS. Its test split sets none of the choices."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median, median_low

import numpy as np

from wildear.annotations.event import Event
from wildear.benchmarks.beans.data import SPLITS, DataSet, Item, Kind, windows
from wildear.errors import WildearError
from wildear.recognition.labels import Annotated, Clip, read_labels
from wildear.recordings.reader import open_recording

FILES_MEASURED = 50
SHORTEST_WINDOW, LONGEST = 0.5, 10.0
VALID_SHARE = 0.2


def read_folder(folder: Path, *, window: float | None = None, label_column: str | None = None) -> DataSet:
    labels = read_labels(folder, label_column=label_column)
    examples: Sequence[Clip | Annotated] = labels.clips or labels.recordings
    learned = [each for each in examples if each.split != "test"]
    if not 0 < len(learned) < len(examples):
        raise WildearError(f"{folder} needs both train and test examples: add a column split, or folders so named.")
    sample = learned[:: math.ceil(len(learned) / FILES_MEASURED)]
    rate = median_low(open_recording(each.path, quiet=True).rate for each in sample)
    splits: dict[str, list[Item]] = {split: [] for split in SPLITS}
    if labels.clips:
        seconds = window or _clip_seconds([each for each in sample if isinstance(each, Clip)])
        for clip in labels.clips:
            end = clip.start + seconds if clip.end is None else clip.end
            splits[clip.split or "train"].append(Item(clip.path, clip.start, end, (clip.label,)))
    else:
        seconds = window or _window_seconds([each for each in learned if isinstance(each, Annotated)], folder)
        for recording in labels.recordings:
            splits[recording.split or "train"] += _known_windows(recording, seconds)
    if not splits["valid"]:
        splits["train"], splits["valid"] = _hold_out(splits["train"], by_class=bool(labels.clips))
    kind: Kind = "classification" if labels.clips else "detection"
    return DataSet(folder.name, kind, rate, float(seconds), tuple(labels.classes), splits)


def _clip_seconds(clips: Sequence[Clip]) -> float:
    """Whole seconds that hold nine clips in ten."""
    lengths = [(clip.end or open_recording(clip.path, quiet=True).duration) - clip.start for clip in clips]
    return min(max(math.ceil(round(np.quantile(lengths, 0.9), 1)), 1), LONGEST)


def _window_seconds(recordings: Sequence[Annotated], folder: Path) -> float:
    """Twice the usual call, to the half second."""
    if not (lengths := [call.duration for each in recordings for call in each.events if call.duration]):
        raise WildearError(f"The training tables of {folder} hold no calls with a duration: mark some.")
    return min(max(round(4 * median(lengths)) / 2, SHORTEST_WINDOW), LONGEST)


def _known_windows(recording: Annotated, window: float) -> list[Item]:
    length = max(open_recording(recording.path, quiet=True).duration, window)
    unknown = [*recording.unknown, *((call.start, call.end) for call in recording.events if call.unsure)]
    events = [*recording.events, *(Event(*span) for span in unknown)]  # the latter have no label
    return [item for item in windows(recording.path, length, events, window, window / 2) if "" not in item.labels]


def _hold_out(items: Sequence[Item], *, by_class: bool) -> tuple[list[Item], list[Item]]:
    """The last fifth in order of name and time, of each class or else of all windows. It only chooses settings."""
    parts: dict[tuple[str, ...], list[Item]] = defaultdict(list)
    for item in sorted(items):
        parts[item.labels if by_class else ()].append(item)
    held = {item for own in parts.values() for item in own[len(own) - round(VALID_SHARE * len(own)) :]}
    return sorted(item for item in items if item not in held), sorted(held)
