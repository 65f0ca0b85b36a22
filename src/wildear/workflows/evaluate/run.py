"""Choosing the labels that count, scoring them, and writing the page."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from wildear.errors import WildearError, warn
from wildear.recognition.groups import HEARD, marks_of
from wildear.recognition.labels import BACKGROUND, Annotated, Clip, Source, read_labels
from wildear.recognition.labels.wording import some
from wildear.recognition.scorer import Scorer
from wildear.recordings.timeline import check_time_expansion
from wildear.workflows.clips import Job, report_problems
from wildear.workflows.evaluate.clips import evaluate_clips
from wildear.workflows.evaluate.events import evaluate_events
from wildear.workflows.evaluate.page import page_path, write_page
from wildear.workflows.evaluate.result import Evaluation
from wildear.workflows.loading import Model
from wildear.workflows.recognisers import Recogniser, as_recogniser

Example = TypeVar("Example", Clip, Annotated)


def evaluate(
    model: Model | Recogniser,
    labels: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    selections: bool = False,
    label_column: str | None = None,
    group_by: str | None = None,
    time_expansion: float | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
) -> Evaluation:
    """Score a model on labelled clips or annotated recordings, and write a page to `output` if that is given.

    Only rows marked `test` count, if there are any; otherwise all but the recordings that the model learned from.
    `selections` is implied for a model that was trained with it. `group_by` says what the interval counts as one.
    """
    check_time_expansion(time_expansion)
    loaded, job = as_recogniser(model), Job(time_expansion, workers, cluster)
    page = None if output is None else page_path(Path(output), overwrite=overwrite)
    scorer = Scorer(loaded.classifier, loaded.encoder)
    read = read_labels(labels, label_column=label_column, selections=selections or "control" in loaded.training)
    if read.clips:
        clips, heard = _held_out(read.clips, loaded)
        _check_known([clip.label for clip in clips], loaded)
        result = evaluate_clips(scorer, clips, group_by, job)
    else:
        recordings, heard = _held_out(read.recordings, loaded)
        _check_known([call.label for each in recordings for call in each.events], loaded)
        result = evaluate_events(loaded, recordings, group_by, job)
    report_problems(result.problems)
    summary = result.summary | {"trained_on": heard, "unreadable": len(result.problems) + read.unreadable}
    result = replace(result, summary=summary, page=page)
    if page:
        write_page(page, result, loaded.model.name, time_expansion)
    return result


def _held_out(examples: Sequence[Example], model: Recogniser) -> tuple[list[Example], int]:
    """Those that count, and how many of their recordings the model has learned from all the same."""
    tests = [each for each in examples if each.split == "test"]
    known = set(model.model.training.get(HEARD, "").split())
    heard = {path for path, mark in marks_of(each.path for each in tests or examples).items() if mark in known}
    if not tests and (fresh := [each for each in examples if each.path not in heard]):
        if heard:
            warn(f"Left out {len(heard)} recording(s) that the model learned from ({some(sorted(heard))}).")
        return fresh, 0
    if heard:
        warn(
            f"The model learned from {len(heard)} of these recordings ({some(sorted(heard))}), so the figures flatter "
            "it: give other recordings, or go by the estimate that `wildear train` printed."
        )
    return tests or list(examples), len(heard)


def _check_known(labels: Sequence[str], model: Recogniser) -> None:
    counts = Counter(label for label in labels if label != BACKGROUND)
    unknown = [f"{name} ({count})" for name, count in sorted(counts.items()) if name not in model.classes]
    if unknown and len(unknown) == len(counts):
        raise WildearError(
            f"The model knows none of the labels {some(unknown)}, only {some(model.classes)}: "
            "spell them as it does, or give --label-column."
        )
    if unknown:
        warn(f"{len(unknown)} label(s) are unknown to the model, and count as its errors: {some(unknown)}.")
