"""Training a classifier of clips, start to finish."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildear.encoding.encoder import Encoder
from wildear.encoding.settings import EncoderRecord
from wildear.encoding.views import View
from wildear.errors import WildearError
from wildear.recognition.alterations import Weather
from wildear.recognition.calibration import field_thresholds
from wildear.recognition.candidates import MOST_EXACT
from wildear.recognition.classifier import Classifier
from wildear.recognition.groups import Groups, group_examples
from wildear.recognition.labels.records import Clip, Labels
from wildear.recognition.probe import Probe, choose_views, fit_probe
from wildear.recognition.validation import Validation
from wildear.workflows.clips import Job, Place, embed_clips, place_of, report_problems
from wildear.workflows.train.control import background_control
from wildear.workflows.train.examples import check_classes, report_unmeasured, training_clips
from wildear.workflows.train.field import Field, false_alarms, field_grouping, sample_field
from wildear.workflows.train.mixtures import mixtures
from wildear.workflows.train.views import candidate_views, cost

MUCH_SHORTER = 4  # clips within this factor of the encoder's own window get that window, and so suit a default store
FEW_GROUPS = 4
MOST_COPIES, COPIES_A_CLIP = 1000, 2


@dataclass(frozen=True)
class Choices:
    views: tuple[View, ...] | None = None
    """None leaves them to validation."""
    window: float | None = None
    group_by: str | None = None
    selections: bool = False
    background: tuple[Path, ...] = ()
    """Field recordings."""


@dataclass(frozen=True)
class _Material:
    places: list[Place]
    labels: list[str]
    plan: Validation
    unit: str


def train_classifier(labels: Labels, encoder: Encoder, choices: Choices, job: Job) -> Classifier:
    clips = training_clips(labels.clips)
    check_classes([clip.label for clip in clips], has_field=bool(choices.background))
    groups = group_examples(clips, choices.group_by)
    views = choices.views or candidate_views(encoder, clips, job.time_expansion)
    window, _ = encoder.spacing(views[0], choices.window, None)
    field = sample_field(choices.background, clips, window, choices.group_by, job) if choices.background else None
    material = _with_field(clips, field, groups, window, choices, job) if field else _alone(clips, groups)

    costs = None if choices.views else list(map(cost, views))
    if costs and len(material.places) > MOST_EXACT:
        chosen = _choose_on_sample(material, encoder, views, costs, job)
        views, costs, skipped = tuple(views[each] for each in sorted({0, *chosen})), None, int(0 not in chosen)
    else:
        skipped = 0
    heard = embed_clips(material.places, encoder, views, job)
    report_problems(heard.problems)
    names, plan = [material.labels[row] for row in heard.clips], material.plan[heard.clips]
    read = np.unique(heard.clips[heard.clips < len(clips) + len(field.negatives if field else ())])
    counts = _check_read(clips, [material.labels[row] for row in read])
    unmeasured = report_unmeasured([material.labels[row] for row in read], material.unit, material.plan[read])

    seconds = heard.seconds[heard.clips < len(clips)]
    window = window if choices.window or field else _window_for(seconds, window)
    longest = round(max(float(np.quantile(seconds, 0.95)), window), 3)

    def finished(probe: Probe, given: Sequence[View]) -> Classifier:
        if field:
            truth = np.searchsorted(probe.classes, np.array(names)[probe.scored])
            probe = replace(probe, thresholds=field_thresholds(probe.held_out, truth))
        return probe.classifier(EncoderRecord.of(encoder), window=window, views=given, longest=longest)

    probe = fit_probe(heard.vectors[:, skipped:], names, validation=plan, view_costs=costs)
    model = finished(probe, views[skipped:])
    facts: dict[str, Any] = {
        "examples": counts,
        "unreadable": len(set(heard.problems)),
        "test_examples": sum(clip.split == "test" for clip in labels.clips),
        "grouped_by": material.unit,
        "validated_on": "valid" if plan.valid.any() else "folds",
        "unmeasured": unmeasured,
    }
    if model.views != views[:1]:
        plain = finished(fit_probe(heard.vectors[:, :1], names, validation=plan), views)
        model, facts["on_stores"] = replace(model, for_stores=plain), plain.training["accuracy"]
    if choices.selections:
        facts["control"] = background_control(labels, clips, material.plan, encoder, model.views, job)
    if field:
        facts["false_alarms"] = false_alarms(model, encoder, field.held_out, job)
    return replace(model, training=model.training | facts)


def _alone(clips: list[Clip], groups: Groups) -> _Material:
    """Where classes have few recordings, copies in other noise keep a model from learning those recordings."""
    labels, places = [clip.label for clip in clips], list(map(place_of, clips))
    plan = Validation.plan(labels, groups.numbers, valid=[clip.split == "valid" for clip in clips])
    spread = Counter(label for label, _ in set(zip(labels, groups.numbers.tolist(), strict=True)))
    copies = min(MOST_COPIES // len(clips), COPIES_A_CLIP) if median(spread.values()) <= FEW_GROUPS else 0
    originals = [*range(len(clips))] * copies
    places += [(places[each][0], replace(places[each][1], alter=Weather(seed))) for seed, each in enumerate(originals)]
    return _Material(places, labels * (1 + copies), plan.with_copies(originals, optional=True), groups.unit)


def _with_field(
    clips: list[Clip], field: Field, groups: Groups, window: float, choices: Choices, job: Job
) -> _Material:
    examples = [*clips, *field.negatives]
    if choices.group_by in (None, "day", field_grouping(choices.group_by)):
        groups = group_examples(examples, field_grouping(choices.group_by))
        numbers = groups.numbers
    else:
        numbers = np.concatenate([groups.numbers, len(clips) + group_examples(field.negatives).numbers])
    labels = [each.label for each in examples]
    plan = Validation.plan(labels, numbers)
    mixed = list(mixtures(examples, np.arange(len(clips), len(examples)), plan, window, job.time_expansion))
    # Mixed calls are scored too: clean examples against field sound would flatter, and set the threshold too high.
    plan = plan.with_copies([each.original for each in mixed], scored=[each.original < len(clips) for each in mixed])
    places = [*map(place_of, examples), *(each.place for each in mixed)]
    return _Material(places, [*labels, *(labels[each.original] for each in mixed)], plan, groups.unit)


def _choose_on_sample(
    material: _Material, encoder: Encoder, views: Sequence[View], costs: Sequence[float], job: Job
) -> tuple[int, ...]:
    """So that most clips are embedded only in the views that are kept."""
    sample = material.plan.sample_to_choose_from(material.labels)
    heard = embed_clips([material.places[row] for row in sample], encoder, views, job, "Choosing views")
    rows = sample[heard.clips]
    return choose_views(heard.vectors, [material.labels[row] for row in rows], material.plan[rows], costs)


def _check_read(clips: Sequence[Clip], read: Sequence[str]) -> dict[str, int]:
    given, counts = Counter(clip.label for clip in clips), Counter(read)
    if lost := sorted(given.keys() - counts.keys()):
        raise WildearError(
            f"None of the {given[lost[0]]} clip(s) of the class {lost[0]!r} can be read: mend them, or leave it out."
        )
    return dict(sorted(counts.items()))


def _window_for(seconds: NDArray[np.float64], usual: float) -> float:
    if np.median(seconds) * MUCH_SHORTER >= usual:
        return usual
    return float(f"{max(np.quantile(seconds, 0.9), usual / 100):.2g}")
