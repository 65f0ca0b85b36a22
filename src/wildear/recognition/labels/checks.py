"""What labels must satisfy, whatever they were read from."""

import math
import os
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from wildear.annotations.event import Event
from wildear.errors import WildearError, warn
from wildear.recognition.labels.records import BACKGROUND, DEFAULT_CLASS, Annotated, Clip, Labels, Split
from wildear.recognition.labels.wording import some
from wildear.recordings.reader import open_recording

Span = TypeVar("Span", Clip, Event)
_ROUNDING = 0.05  # seconds by which programs, and decoders of lossy formats, disagree on a length
_EMPTY = frozenset({"NA", "NaN", "nan", "#N/A"})  # as R, pandas and Excel write an empty cell
_UNKNOWN = "unk"


def settle_blanks(labels: Labels) -> Labels:
    """Leave out clips without a label. Calls without one are unknown spans, or one class if none has a label."""
    labels = Labels(list(map(_blanked, labels.clips)), list(map(_without_unknown, labels.recordings)))
    clips = [clip for clip in labels.clips if clip.label]
    if labels.clips and not clips:
        raise WildearError(
            f"None of the {len(labels.clips)} clip(s) has a label: add a column label, or use --label-column."
        )
    named = any(event.label for each in labels.recordings for event in each.events)
    blank = [clip.path for clip in labels.clips if not clip.label]
    blank += [each.path for each in labels.recordings for event in each.events if named and not event.label]
    if blank:
        warn(f"{len(blank)} row(s) have a blank label and count as neither a class nor background, in {some(blank)}.")

    def settled(recording: Annotated) -> Annotated:
        if not named:
            return replace(recording, events=tuple(replace(each, label=DEFAULT_CLASS) for each in recording.events))
        doubtful = [(event.start, event.end) for event in recording.events if not event.label]
        events = tuple(event for event in recording.events if event.label)
        return replace(recording, events=events, unknown=tuple(sorted([*recording.unknown, *doubtful])))

    clips = [replace(clip, label=BACKGROUND) if clip.label.casefold() == BACKGROUND else clip for clip in clips]
    return Labels(clips, list(map(settled, labels.recordings)))


def _blanked(span: Span) -> Span:
    return replace(span, label="") if span.label in _EMPTY or span.label.casefold() == _UNKNOWN else span


def _without_unknown(recording: Annotated) -> Annotated:
    """`UNK` means in any table what it does in DCASE's."""
    doubtful = [(each.start, each.end) for each in recording.events if each.label.casefold() == _UNKNOWN]
    events = tuple(_blanked(each) for each in recording.events if each.label.casefold() != _UNKNOWN)
    return replace(recording, events=events, unknown=tuple(sorted([*recording.unknown, *doubtful])))


def check_spelling(labels: Labels) -> None:
    counts = Counter(clip.label for clip in labels.clips)
    counts.update(event.label for each in labels.recordings for event in each.events)
    spellings: dict[str, list[str]] = defaultdict(list)
    for label, count in sorted(counts.items()):
        spellings[" ".join(label.casefold().split())].append(f"{label!r} ({count})")
    if clashes := [" and ".join(each) for each in spellings.values() if len(each) > 1]:
        raise WildearError(
            f"Some labels differ only in case or spacing, namely {some(clashes)}: "
            "spell each class in one way, and give different classes different names."
        )


def check_splits(labels: Labels) -> None:
    """No stretch of sound may be on two sides. A row without a split may be trained on, so it is a side too."""
    spans: dict[Path, list[tuple[float, float, Split | None]]] = defaultdict(list)
    for clip in labels.clips:
        spans[clip.path].append((clip.start, math.inf if clip.end is None else clip.end, clip.split))
    for recording in labels.recordings:
        spans[recording.path].append((0.0, math.inf, recording.split))
    if len({split for each in spans.values() for *_, split in each}) < 2:
        return
    by_file: dict[str, list[tuple[float, float, Split | None]]] = defaultdict(list)
    for path, each in spans.items():
        by_file[os.path.realpath(path)] += each
    shared = []
    for file, each in by_file.items():
        reach: dict[str, float] = {}
        for start, end, split in sorted(each, key=lambda span: span[:2]):
            side = split or "train"
            if others := [other for other, last in reach.items() if other != side and last > start]:
                shared.append(f"{file} in {others[0]} and {side}")
            reach[side] = max(end, reach.get(side, 0.0))
    if shared:
        raise WildearError(f"{len(shared)} clip(s) are in two splits ({some(shared)}): keep each in one.")


def fit_to_recordings(labels: Labels, *, keep_unreadable: bool = False) -> Labels:
    """Refuse spans that lie outside their recording, cut those that run over its end, and drop unreadable files."""
    timed = [clip.path for clip in labels.clips if clip.start or clip.end is not None or clip.channel]
    sizes: dict[Path, tuple[float, int]] = {}
    unreadable: dict[Path, str] = {}
    for path in dict.fromkeys([*timed, *(each.path for each in labels.recordings)]):
        try:
            recording = open_recording(path, quiet=True)
            sizes[path] = recording.duration, recording.channels
        except WildearError as error:
            unreadable |= {} if keep_unreadable else {path: str(error)}
    outside: list[str] = []
    cut: list[Path] = []

    def fitted(span: Span, path: Path) -> Span:
        duration, channels = sizes.get(path, (math.inf, math.inf))
        if span.start > duration or (span.start == duration and span.end != duration):
            outside.append(f"{span.start:g} s in {path}, which lasts {duration:g} s")
        elif (span.channel or 0) >= channels:
            outside.append(f"channel {(span.channel or 0) + 1} of {path}, which has {channels}")
        elif span.end is not None and span.end > duration:
            cut.extend([path] if span.end > duration + _ROUNDING else [])
            return replace(span, end=duration)
        return span

    clips = [fitted(clip, clip.path) for clip in labels.clips if clip.path not in unreadable]
    recordings = [
        replace(each, events=tuple(fitted(event, each.path) for event in each.events))
        for each in labels.recordings
        if each.path not in unreadable
    ]
    if outside:
        raise WildearError(
            f"{len(outside)} label(s) lie past the end of their recording or its channels ({some(outside)}): "
            "check that times are seconds into the file, and that the table belongs to it."
        )
    if cut:
        warn(f"{len(cut)} label(s) run past the end of their recording and are cut there, in {some(cut)}.")
    if unreadable:
        reasons = f"{len(unreadable)} labelled recording(s) cannot be read"
        if not clips and not recordings:
            raise WildearError(f"{reasons}. {next(iter(unreadable.values()))}")
        warn(f"{reasons} and are left out ({some(unreadable)}). {next(iter(unreadable.values()))}")
    return Labels(clips, recordings, len(unreadable))
