"""Training a detector from recordings with annotation tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wildear.cores import count_workers, single_threaded_blas
from wildear.encoding.band import suggested_speed
from wildear.encoding.encoder import Encoder
from wildear.encoding.views import View
from wildear.errors import WildearError, warn
from wildear.recognition.detection import material
from wildear.recognition.detection.detector import Detector
from wildear.recognition.detection.excerpts import Excerpt, cut_excerpts, sample_excerpts
from wildear.recognition.detection.fitting import fit_detector
from wildear.recognition.labels import Annotated, Clip, Labels
from wildear.recognition.labels.wording import some
from wildear.recordings.find import Inputs
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import check_time_expansion, read_timeline
from wildear.workflows.train.field import field_recordings

MOST_SAMPLES = 96_000_000  # at the encoder's rate: 100 minutes at 16 kHz
FIELD_SHARE = 0.3
EXCERPT_WINDOWS, FIELD_WINDOWS = 7, 3


def train_detector(
    labels: Labels,
    encoder: Encoder,
    *,
    background: Inputs | None = None,
    group_by: str | None = None,
    slow: float | None = None,
    speed_up: float | None = None,
    denoise: bool = False,
    time_expansion: float | None = None,
    workers: int | None = None,
) -> Detector:
    """Learn from `labels.recordings`. The result is not saved yet, and its `training` says how good it is.

    Sound outside the encoder's band is slowed or sped up, unless `slow` or `speed_up` is given.
    """
    check_time_expansion(time_expansion)
    threads, view = count_workers(workers), View.of(slow=slow, speed_up=speed_up, denoise=denoise)
    recordings = material.trainable(labels.recordings)
    groups = material.grouped(recordings, group_by)
    durations, expansions = zip(*(_measured(each, time_expansion) for each in recordings), strict=True)
    if slow is None and speed_up is None:
        events = {each.path: each.events for each in recordings if each.events}
        view = View(suggested_speed(encoder, list(events), events=events, time_expansion=time_expansion), denoise)
    fixed = material.fixed_window(recordings, expansions)
    window = encoder.spacing(view, fixed, None)[0]

    windows = _excerpt_windows(recordings, [window * each for each in expansions], groups.unit)
    excerpts = [
        excerpt
        for each, duration, by, group in zip(recordings, durations, expansions, groups.numbers.tolist(), strict=True)
        for excerpt in cut_excerpts(each, duration, by, group, window=window, windows=windows)
    ]
    if groups.unit == material.STRETCH:
        excerpts = material.in_stretches(excerpts)
    room = MOST_SAMPLES / encoder.rate * view.speed
    field = [] if background is None else _field(background, labels, window, FIELD_SHARE * room, time_expansion)
    counts = Counter(call.label for each in recordings for call in each.events)
    material.check_background([*excerpts, *field], list(counts))
    chosen = sample_excerpts(excerpts, room - sum(each.seconds for each in field))

    with single_threaded_blas():
        detector = fit_detector([*chosen, *field], encoder, view, window, is_fixed=fixed is not None, threads=threads)
    if missing := sorted(counts.keys() - set(detector.classes)):
        warn(f"{len(missing)} class(es) did not fit in the sample ({some(missing)}): train on fewer at a time.")
    facts = {
        "view": str(view),
        "calls": {name: counts[name] for name in detector.classes},
        "recordings": len(recordings),
        "test_recordings": len(labels.recordings) - len(recordings),
        "annotated_seconds": round(sum(each.seconds for each in excerpts), 1),
        "trained_seconds": round(sum(each.seconds for each in chosen), 1),
        "held_out_by": groups.unit,
        "fixed_windows": fixed is not None,
    }
    return replace(detector, training=facts | detector.training)


def describe_detector(detector: Detector) -> list[str]:
    """What training chose and found, a sentence a line."""
    facts = detector.training
    kind = "Event" if detector.frames else "Window"
    figures: dict[str, Any] = facts[f"{kind.lower()}_f1"]
    lines = [
        f"Learned {len(detector.classes)} class(es) from {sum(facts['calls'].values())} calls in "
        f"{facts['recordings']} recording(s), with the view {facts['view']}."
    ]
    if facts["trained_seconds"] < facts["annotated_seconds"]:
        lines += [f"It heard a sample: {facts['trained_seconds']:.0f} s of {facts['annotated_seconds']:.0f} s."]
    if not detector.frames:
        cause = "the labels are windows" if facts["fixed_windows"] else "the encoder has no fine frames"
        lines += [f"It finds windows of {detector.window:g} s, and no onsets, since {cause}."]
    if figures["value"] is not None:
        lines += [
            f"{kind} F1, held out by {facts['held_out_by']}: {figures['value']:.3f} "
            f"(95% interval {figures['low']:.3f} to {figures['high']:.3f}); "
            f"precision {figures['precision']:.3f}, recall {figures['recall']:.3f}."
        ]
    if facts["held_out_by"] == material.STRETCH:
        lines += ["All calls are from one recording, so expect less on others."]
    if unmeasured := [name for name, f1 in figures["by_class"].items() if f1 is None]:
        lines += [f"Unmeasured, since their calls are all in one fold: {some(unmeasured)}."]
    if (alarms := figures["false_alarms_an_hour"]) is None:
        return [*lines, "False alarms an hour in the field are unmeasured: give --background FOLDER."]
    return [*lines, f"False alarms an hour: {alarms:g}, in {60 * figures['background_hours']:.1f} held-out minutes."]


def _excerpt_windows(recordings: Sequence[Annotated], windows: Sequence[float], unit: str) -> int:
    """More for long calls, and fewer if stretches of one recording must be held out from each other."""
    calls = [(call, window) for each, window in zip(recordings, windows, strict=True) for call in each.events]
    starts, lengths = np.array([(call.start / window, call.duration / window) for call, window in calls]).T
    usual = np.ptp(starts) / (2 * material.FOLDS) if unit == material.STRETCH else EXCERPT_WINDOWS
    return int(np.clip(4 * np.quantile(lengths, 0.95), np.clip(usual, 1, EXCERPT_WINDOWS), 10 * EXCERPT_WINDOWS))


def _measured(recording: Annotated, time_expansion: float | None) -> tuple[float, float]:
    opened = open_recording(recording.path, quiet=True)
    return opened.duration, read_timeline(opened, time_expansion=time_expansion).time_expansion or 1.0


def _field(
    folder: Inputs, labels: Labels, window: float, seconds: float, time_expansion: float | None
) -> list[Excerpt]:
    """Short excerpts from across the sites and hours of unlabelled recordings."""
    paths = field_recordings(folder, [Clip(each.path, "") for each in labels.recordings])
    room = max(int(seconds / (FIELD_WINDOWS * window)), 1)
    excerpts: list[Excerpt] = []
    problems = []
    for group, path in enumerate(paths):
        try:
            measured = _measured(Annotated(path), time_expansion)
            own = list(cut_excerpts(Annotated(path), *measured, -1 - group, window=window, windows=FIELD_WINDOWS))
            excerpts += _evenly(own, max(room // len(paths), 1))
        except WildearError as error:
            problems.append(str(error))
    if not excerpts:
        raise WildearError(problems[0])
    if problems:
        warn(f"{len(problems)} background recording(s) cannot be read and are left out. {problems[0]}")
    if len({each.group for each in excerpts}) == 1:  # its stretches are then held out from each other
        excerpts = [
            replace(each, group=-1 - index * material.FOLDS // len(excerpts)) for index, each in enumerate(excerpts)
        ]
    return [replace(each, is_field=True) for each in _evenly(excerpts, room)]


def _evenly(excerpts: Sequence[Excerpt], most: int) -> list[Excerpt]:
    count = min(len(excerpts), most)
    return [excerpts[(2 * index + 1) * len(excerpts) // (2 * count)] for index in range(count)]
