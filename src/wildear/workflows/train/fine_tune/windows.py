"""From annotated recordings to half-overlapping windows, each with all the classes that it holds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from wildear.annotations.event import Event, undecided
from wildear.dsp.types import ArrayAudio, Floats
from wildear.dsp.windows import cut_windows
from wildear.encoding.band import suggested_speed
from wildear.encoding.encoder import Encoder
from wildear.encoding.views import View
from wildear.errors import WildearError
from wildear.learning.transfer.examples import Examples
from wildear.progress import progress
from wildear.recognition.detection import material
from wildear.recognition.detection.excerpts import Excerpt, cut_excerpts, read_excerpts
from wildear.recognition.detection.sliding import holds
from wildear.recognition.detection.takes import Take
from wildear.recognition.labels import Annotated, Labels
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import expansion_of
from wildear.workflows.train.fine_tune.choices import Request
from wildear.workflows.train.fine_tune.material import Material, hold_out

SHORTEST_WINDOW = 0.2  # seconds, as the encoder hears them
EXCERPT_WINDOWS = 7


def window_material(labels: Labels, encoder: Encoder, request: Request, file: Path) -> Material:
    recordings = material.trainable(labels.recordings)
    groups = material.grouped(recordings, request.group_by)
    opened = {each.path: open_recording(each.path, quiet=True) for each in recordings}
    expansions = [expansion_of(opened[each.path], request.time_expansion) for each in recordings]
    events = {each.path: each.events for each in recordings if each.events}
    view = request.view or View(
        suggested_speed(encoder, list(events), events=events, time_expansion=request.time_expansion)
    )
    given = material.fixed_window(recordings, expansions) if request.window is None else request.window
    window, _ = encoder.spacing(view, _fitting(recordings, expansions, encoder, view) if given is None else given, None)

    windows = 2 if groups.unit == material.STRETCH else EXCERPT_WINDOWS
    excerpts = [
        excerpt
        for each, by, group in zip(recordings, expansions, groups.numbers.tolist(), strict=True)
        for excerpt in cut_excerpts(each, opened[each.path].duration, by, group, window=window, windows=windows)
    ]
    excerpts = material.in_stretches(excerpts) if groups.unit == material.STRETCH else excerpts
    counts = Counter(call.label for each in recordings for call in each.events)
    classes = tuple(sorted(counts))
    material.check_background(excerpts, classes)
    numbers, folds = np.array([each.group for each in excerpts]), material.folds_of(excerpts)
    valid_paths = {each.path for each in recordings if each.split == "valid"}
    marked = np.array([each.path in valid_paths for each in excerpts])
    if not np.isin(numbers[marked], numbers[~marked]).any():
        folds[marked] = -1  # tried first
    calls = [{call.label for call in each.calls} for each in excerpts]
    is_held = hold_out(folds, numbers, calls, classes=1, unit=groups.unit)

    owners: list[int] = []

    def sounds() -> Iterator[tuple[Floats, tuple[int, ...]]]:
        with progress("Reading", len(excerpts)) as advance:
            for path, run in groupby(range(len(excerpts)), key=lambda index: excerpts[index].path):
                own, recording = list(run), opened[path]
                for index, sound in zip(own, read_excerpts(recording, [excerpts[each] for each in own]), strict=True):
                    audio = ArrayAudio(sound[:, None], recording.rate)
                    for samples, held in _windows(excerpts[index], audio, view, window, encoder.rate):
                        owners.append(index)
                        yield samples, tuple(sorted(map(classes.index, held)))
                    advance(1)

    examples = Examples.write(file, sounds(), rate=encoder.rate, classes=len(classes), multi_label=True)
    train, valid = np.flatnonzero(~is_held[owners]), np.flatnonzero(is_held[owners])
    if not len(valid) or len({examples.rows[row].labels for row in train.tolist()}) < 2:
        raise WildearError(
            f"Windows of {window:g} s all hold the same, or lie in unknown spans: give a shorter --window."
        )
    facts = {
        "view": str(view),
        "calls": dict(sorted(counts.items())),
        "recordings": len(recordings),
        "test_recordings": len(labels.recordings) - len(recordings),
        "held_out_by": groups.unit,
    }
    sources = [excerpts[owners[row]] for row in valid]
    return Material(
        examples.take(train), examples.take(valid), numbers[owners][valid], classes, view, window, facts, None, sources
    )


def _fitting(recordings: Sequence[Annotated], expansions: Sequence[float], encoder: Encoder, view: View) -> float:
    """Twice the usual call, so that a syllable is not reported as three seconds. Points get the encoder's window."""
    lengths = [call.duration / by for each, by in zip(recordings, expansions, strict=True) for call in each.events]
    heard = 2 * np.median(lengths) / view.speed or encoder.window
    return float(f"{np.clip(heard, SHORTEST_WINDOW, encoder.window) * view.speed:.2g}")


def _windows(
    excerpt: Excerpt, audio: ArrayAudio, view: View, window: float, rate: int
) -> Iterator[tuple[Floats, set[str]]]:
    take, length = Take.of(excerpt, audio, view, rate), round(window / view.speed * rate)
    for first, samples in cut_windows([take.samples], length, length / 2, whole_last=True):
        start, end = first / rate, (first + len(samples)) / rate
        held = [call for call in take.calls if holds(start, end, call)]
        if not undecided(held) and not any(holds(start, end, Event(*span)) for span in take.unknown):
            yield samples, {call.label for call in held}
