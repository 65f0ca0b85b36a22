"""Training a detector from recordings with annotation tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wildear.cores import count_workers, single_threaded_blas
from wildear.encoding.band import suggested_speed
from wildear.encoding.encoder import Encoder
from wildear.encoding.views import View
from wildear.errors import warn
from wildear.recognition.detection import material
from wildear.recognition.detection.detector import Detector
from wildear.recognition.detection.excerpts import cut_excerpts, sample_excerpts
from wildear.recognition.detection.fitting import fit_detector
from wildear.recognition.labels import Annotated, Labels
from wildear.recognition.labels.wording import some
from wildear.recordings.timeline import check_time_expansion
from wildear.workflows.clips import Job
from wildear.workflows.train.field import field_excerpts
from wildear.workflows.train.lengths import length_of

MOST_SAMPLES = 96_000_000  # at the encoder's rate: 100 minutes at 16 kHz
FIELD_SHARE = 0.3
EXCERPT_WINDOWS = 7


def train_detector(
    labels: Labels,
    encoder: Encoder,
    *,
    background: Sequence[Path] = (),
    group_by: str | None = None,
    slow: float | None = None,
    speed_up: float | None = None,
    denoise: bool = False,
    time_expansion: float | None = None,
    workers: int | None = None,
) -> Detector:
    """Learn from `labels.recordings`. The result is not saved yet, and its `training` says how good it is.

    Sound outside the encoder's band is slowed or sped up, unless `slow` or `speed_up` is given. `background` lists
    field recordings.
    """
    check_time_expansion(time_expansion)
    threads, view = count_workers(workers), View.of(slow=slow, speed_up=speed_up, denoise=denoise)
    recordings = material.trainable(labels.recordings)
    groups = material.grouped(recordings, group_by)
    durations, expansions = zip(*(length_of(each.path, time_expansion) for each in recordings), strict=True)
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
    job = Job(time_expansion, workers)
    field = field_excerpts(background, window, FIELD_SHARE * room, group_by, job) if background else []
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
