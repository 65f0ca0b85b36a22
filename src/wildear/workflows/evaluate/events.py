"""Scoring what a model finds in annotated recordings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from wildear.annotations.event import Event, undecided
from wildear.errors import WildearError
from wildear.recognition.detection.detector import Detector
from wildear.recognition.detection.matching import Tally, f1_interval, match_events, scorable, tally_events
from wildear.recognition.detection.sliding import holds
from wildear.recognition.groups import group_examples
from wildear.recognition.hearing import Cut, Sound
from wildear.recognition.labels.records import BACKGROUND, Annotated
from wildear.recognition.metrics import Curve
from wildear.recognition.scorer import Scorer
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import expansion_of
from wildear.survey.runner import run_tasks
from wildear.workflows.clips import Job
from wildear.workflows.detect import find_events
from wildear.workflows.evaluate.result import Evaluation, Mistake, class_row, mean_of
from wildear.workflows.recognisers import Recogniser

Trial = tuple[float, bool]


class _Scored(NamedTuple):
    detected: list[Event]
    trials: dict[str, list[Trial]]
    """By class, the score of every candidate event or of every window, and whether it is right."""
    hours: float


@dataclass(frozen=True)
class _Task:
    annotated: Annotated
    model: Recogniser
    time_expansion: float | None

    @property
    def path(self) -> Path:
        return self.annotated.path

    def is_up_to_date(self) -> bool:
        return False

    def run(self, *, threads: int, advance: Callable[[float], None]) -> _Scored:
        model, calls, unknown = self.model, self.annotated.events, self.annotated.unknown
        recording = open_recording(self.path)
        factor, is_timed = expansion_of(recording, self.time_expansion), _has_onsets(model)
        found = find_events(model, self.path, threshold=0 if is_timed else None, time_expansion=factor, workers=threads)
        trials: dict[str, list[Trial]] = defaultdict(list)
        if is_timed:
            for event, is_right in scorable(found, calls, unknown):
                trials[event.label].append((event.score or 0.0, is_right))
            limits = dict(zip(model.classes, model.model.thresholds, strict=True))
            found = [event for event in found if (event.score or 0.0) >= limits[event.label]]
        else:
            scorer = Scorer(model.classifier, model.encoder)
            for verdict in scorer.over_windows(Sound(recording), Cut(), time_expansion=factor, threads=threads):
                start, end = verdict.start, min(verdict.start + model.model.window * factor, recording.duration)
                held = [call for call in calls if holds(start, end, call)]
                present, unsure = {call.label for call in held}, undecided(held)
                is_doubtful = any(first < end and start < last for first, last in unknown)
                for name, score in zip(model.classes, verdict.probabilities.tolist(), strict=True):
                    if name in present or not (is_doubtful or name in unsure):
                        trials[name].append((score, name in present))
        return _Scored(found, trials, recording.duration / factor / 3600)


def evaluate_events(model: Recogniser, given: Sequence[Annotated], group_by: str | None, job: Job) -> Evaluation:
    groups = group_examples(given, group_by).numbers.tolist()
    tasks = [_Task(each, model, job.time_expansion) for each in given]
    outcomes = run_tasks(tasks, description="Evaluating", workers=job.workers, cluster=job.cluster)
    problems = [each.problem for each in outcomes if each.problem]
    if len(problems) == len(given):
        raise WildearError(f"No recording could be read. {problems[0]}")
    read = [
        (each, group, done.result) for each, group, done in zip(given, groups, outcomes, strict=True) if done.result
    ]

    by_class: dict[str, Tally] = defaultdict(Tally)
    by_group: dict[int, Tally] = defaultdict(Tally)
    for each, group, scored in read:
        for name, tally in tally_events(scored.detected, each.events, each.unknown).items():
            by_class[name] += tally
            by_group[group] += tally
    calls = Counter(call.label for each, *_ in read for call in each.events)
    is_timed, rows, curves = _has_onsets(model), [], {}
    limits = dict(zip(model.classes, model.model.thresholds, strict=True))
    for name in dict.fromkeys([*(name for name in model.classes if name != BACKGROUND), *sorted(calls)]):
        trials = [trial for *_, scored in read for trial in scored.trials.get(name, ())]
        scores, right = zip(*trials, strict=True) if trials else ((), ())
        curves[name] = Curve.of(scores, right, calls[name] if is_timed else None)
        rows.append(class_row(name, by_class[name], curves[name]) | {"threshold": limits.get(name)})
    total, hours = sum(by_class.values(), Tally()), sum(scored.hours for *_, scored in read)
    low, high = f1_interval(list(by_group.values()))
    figures = {"event_f1": total.f1, "event_f1_low": low, "event_f1_high": high}
    figures |= {"precision": total.precision, "recall": total.recall}
    summary = {
        "recordings": len(read),
        "calls": calls.total(),
        **{name: round(value, 4) if calls else None for name, value in figures.items()},
        "mean_average_precision": mean_of(rows, "average_precision"),
        "average_precision_of": "events" if is_timed else "windows",
        "false_alarms_an_hour": round((total.found - total.matched) / hours, 2),
    }
    mistakes = _mistakes([(each, scored.detected) for each, _, scored in read])
    return Evaluation(summary=summary, class_rows=rows, mistakes=mistakes, problems=problems, curves=curves)


def _has_onsets(model: Recogniser) -> bool:
    return isinstance(model.model, Detector) and model.model.frames is not None


def _mistakes(results: Sequence[tuple[Annotated, list[Event]]]) -> list[Mistake]:
    """The strongest false alarms and the longest missed calls, in turn."""
    alarms, misses = [], []
    for each, found in results:
        alarms += [
            Mistake(each.path, event.start, event.end, event.channel, None, event.label, event.score or 0.0)
            for event, is_right in scorable(found, each.events, each.unknown)
            if not is_right
        ]
        matched = {theirs for _, theirs in match_events(found, each.events)}
        misses += [
            Mistake(each.path, call.start, call.end, call.channel, call.label, None, 0.0)
            for index, call in enumerate(each.events)
            if index not in matched
        ]
    alarms.sort(key=lambda each: -each.score)
    misses.sort(key=lambda each: each.start - (each.end or 0.0))
    return list(filter(None, chain.from_iterable(zip_longest(alarms, misses))))
