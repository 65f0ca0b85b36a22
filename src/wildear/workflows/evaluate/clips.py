"""Scoring labelled clips."""

from collections.abc import Sequence

import numpy as np

from wildear.errors import WildearError
from wildear.recognition.detection.matching import Tally
from wildear.recognition.estimate import estimate_share
from wildear.recognition.groups import group_examples
from wildear.recognition.labels.records import BACKGROUND, Clip
from wildear.recognition.metrics import Curve, calibration_error, confusion_matrix
from wildear.recognition.scorer import Scorer, Verdict
from wildear.workflows.clips import Job, map_clips, place_of
from wildear.workflows.evaluate.result import Evaluation, Mistake, class_row, mean_of

MOST_A_RUN = 50_000


def evaluate_clips(scorer: Scorer, given: Sequence[Clip], group_by: str | None, job: Job) -> Evaluation:
    model, groups = scorer.model, group_examples(given, group_by).numbers
    results = list(map_clips(scorer.score, list(map(place_of, given)), model.views, job, "Evaluating", MOST_A_RUN))
    problems = list(dict.fromkeys(problem for *_, problem in results if problem))
    if not (read := {index: verdict for index, verdict, problem in results if not problem}):
        raise WildearError(f"No recording could be read. {problems[0]}")
    clips = [given[index] for index in read]

    names = list(dict.fromkeys([*model.classes, *sorted({clip.label for clip in clips})]))
    scores = np.zeros((len(clips), len(names)), np.float32)
    scores[:, : len(model.classes)] = [verdict.probabilities for verdict in read.values()]
    if model.head.multi_label and BACKGROUND in names[len(model.classes) :]:
        scores[:, names.index(BACKGROUND)] = 1 - scores.max(axis=1)
    numbers = {name: number for number, name in enumerate(names)}
    truth, found = np.array([numbers[clip.label] for clip in clips]), scores.argmax(axis=1)
    matrix, right, top = confusion_matrix(truth, found, len(names)), truth == found, scores.max(axis=1)
    tallies = map(Tally, matrix.diagonal().tolist(), matrix.sum(axis=0).tolist(), matrix.sum(axis=1).tolist())
    rows = [
        class_row(name, tally, Curve.of(scores[:, number], truth == number))
        for (name, number), tally in zip(numbers.items(), tallies, strict=True)
    ]
    accuracy = estimate_share(right, groups[list(read)])
    summary = {
        "clips": len(clips),
        "accuracy": accuracy.value,
        "accuracy_low": accuracy.low,
        "accuracy_high": accuracy.high,
        "balanced_accuracy": mean_of(rows, "recall"),
        "mean_average_precision": mean_of([row for row in rows if row["label"] != BACKGROUND], "average_precision"),
        "mean_f1": mean_of(rows, "f1"),
        "calibration_error": round(calibration_error(top, right), 4),
    }
    verdicts = list(read.values())
    mistakes = [
        _mistake(clips[row], verdicts[row], names[found[row]], float(top[row]))
        for row in np.argsort(-top, kind="stable")
        if not right[row]
    ]
    return Evaluation(summary=summary, class_rows=rows, mistakes=mistakes, problems=problems, matrix=matrix)


def _mistake(clip: Clip, verdict: Verdict, found: str, score: float) -> Mistake:
    return Mistake(clip.path, clip.start + verdict.start, clip.end, verdict.channel, clip.label, found, score)
