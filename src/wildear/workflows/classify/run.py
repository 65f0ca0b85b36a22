"""The run over all recordings."""

import os
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from wildear.annotations import write_csv
from wildear.annotations.written import Written
from wildear.cores import count_workers, single_threaded_blas
from wildear.dsp.arrays import as_audio
from wildear.errors import WildearError, warn
from wildear.files import sweeping
from wildear.recognition.hearing import Cut, Sound
from wildear.recognition.labels import read_selections
from wildear.recognition.scorer import Scorer
from wildear.recordings.find import Inputs, as_paths
from wildear.recordings.timeline import check_time_expansion
from wildear.survey.outputs import find_originals, make_folder
from wildear.survey.runner import run_tasks
from wildear.workflows.arguments import are_samples
from wildear.workflows.classify.journal import Journal
from wildear.workflows.classify.table import (
    RESULTS,
    Row,
    call_row,
    check_place,
    check_same_survey,
    columns_of,
)
from wildear.workflows.classify.task import ClassifyTask, answer
from wildear.workflows.clips import Job, Place, by_recording, place_of, short_names
from wildear.workflows.loading import Model
from wildear.workflows.recognisers import Recogniser, as_recogniser

if TYPE_CHECKING:
    import pandas as pd

COMMAND = "classify"


@dataclass(frozen=True)
class Labelled:
    rows: list[Row]
    columns: list[str]
    recordings: list[Row]
    """Each one's `path`, `status` and `problem`."""


def classify(
    model: Model | Recogniser,
    inputs: Inputs | ArrayLike,
    output: str | os.PathLike[str] | None = None,
    *,
    rate: float | None = None,
    selections: bool = False,
    time_expansion: float | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
) -> "pd.DataFrame":
    """A row a recording, with `path`, `label` and `score`; or with `selections`, a row an annotated call.

    `inputs` are files and folders, or an array of samples with its `rate`. The table is also written to `output`, if
    that is given. A recording that fails gets a warning and a row without a label, and does not stop the others.
    """
    import pandas as pd

    recogniser, job = as_recogniser(model), Job(time_expansion, workers, cluster)
    if are_samples(inputs, rate):
        if rate is None or output or selections:
            raise WildearError("Samples need their rate, such as rate=48000, and take neither output nor selections.")
        rows = [_of_samples(recogniser, inputs, rate, job)]
        return pd.DataFrame(rows, columns=columns_of(rows))
    table, paths = None if output is None else Path(output), as_paths(inputs)  # type: ignore[arg-type]
    found = classify_rows(recogniser, paths, table, job, selections=selections, overwrite=overwrite)
    problems = [row["problem"] for row in found.recordings if row["problem"]]
    if len(problems) == len(found.recordings):
        raise WildearError(problems[0])
    for problem in problems:
        warn(problem)
    return pd.DataFrame(found.rows, columns=found.columns)


def classify_rows(
    model: Recogniser, inputs: list[Path], table: Path | None, job: Job, *, selections: bool, overwrite: bool
) -> Labelled:
    check_time_expansion(job.time_expansion)
    if table:
        check_place(table, inputs, selections=selections)
    scorer = Scorer(model.classifier, model.encoder)
    places, names, rows = _calls(inputs) if selections else _recordings(inputs)
    positions, fingerprint = by_recording(places), scorer.model.fingerprint
    journal = Journal(table.absolute()) if table else None
    if journal:
        Written(journal.table, COMMAND).check(overwrite=overwrite)
        make_folder(journal.folder)
    with sweeping([journal.folder]) if journal else nullcontext():
        earlier = journal.read() if journal else {}
        tasks = [
            ClassifyTask(
                path, names[path], cuts, scorer, fingerprint, job.time_expansion, journal, earlier.get(names[path])
            )
            for path, own in positions.items()
            if (cuts := [places[index][1] for index in own])
        ]
        if journal and not overwrite:
            check_same_survey(journal.table, tasks, earlier)
        if journal:
            journal.gather(earlier.values())  # so that lines from this run come after them all
        outcomes = run_tasks(tasks, description="Classifying", workers=job.workers, cluster=job.cluster)
        entries, recordings = [], []
        for task, outcome in zip(tasks, outcomes, strict=True):
            entry = task.earlier if outcome.status == "up to date" else outcome.result
            entries += [entry] if entry else []
            recordings.append({"path": task.name, "status": outcome.status, "problem": outcome.problem})
            for number, index in enumerate(positions[task.path]):
                results = [*(entry.answers[number] if entry else [None] * 3), outcome.problem]
                rows[index].update(zip(RESULTS, results, strict=True))
        if journal and entries:
            write = partial(write_csv, rows=rows, columns=columns_of(rows))
            Written(journal.table, COMMAND).write(write, overwrite=overwrite)
            journal.gather(entries)
    return Labelled(rows, columns_of(rows), recordings)


def _recordings(inputs: list[Path]) -> tuple[list[Place], dict[Path, str], list[Row]]:
    names = {each.path: str(each.relative) for each in find_originals(inputs)}
    return [(path, Cut()) for path in names], names, [{"path": name} for name in names.values()]


def _calls(inputs: list[Path]) -> tuple[list[Place], dict[Path, str], list[Row]]:
    if not (calls := read_selections(inputs)):
        raise WildearError("The annotation tables are empty: mark the calls, or leave out --selections.")
    names = short_names((call.path for call in calls), inputs)
    return list(map(place_of, calls)), names, [call_row(call, names[call.path]) for call in calls]


def _of_samples(model: Recogniser, samples: Any, rate: float, job: Job) -> Row:
    check_time_expansion(job.time_expansion)
    scorer, sound = Scorer(model.classifier, model.encoder), Sound(as_audio(samples, rate))
    factor, threads = job.time_expansion or 1, count_workers(job.workers)
    with single_threaded_blas():
        cells = answer(scorer, "The sound", sound, Cut(), time_expansion=factor, threads=threads)
    return dict(zip(RESULTS, [*cells, None], strict=True))
