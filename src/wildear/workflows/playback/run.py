"""What `wildear denoise --selections` does, start to finish."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from wildear.errors import WildearError, warn
from wildear.files import sweeping
from wildear.models.catalogue import DEFAULT
from wildear.recordings.find import Inputs, as_paths, disk_key, find_recordings
from wildear.survey.outputs import make_folder
from wildear.survey.runner import run_tasks
from wildear.workflows.denoise_files import Job
from wildear.workflows.loading import Model
from wildear.workflows.playback.calls import find_tables, read_calls
from wildear.workflows.playback.clips import Clip
from wildear.workflows.playback.cuts import NO_ROOM, UNCHECKED
from wildear.workflows.playback.manifest import (
    FILE_COLUMNS,
    MANIFEST,
    Row,
    call_row,
    check_manifest,
    clip_cells,
    write_manifest,
)
from wildear.workflows.playback.tasks import PlanTask, WriteTask

if TYPE_CHECKING:
    import pandas as pd

MARGIN = 0.05
CEILING_DB = -1.0  # a loudspeaker's converter overshoots between samples
LOWEST_LEVEL_DB = -80.0


def denoise_selections(
    inputs: Inputs,
    output: str | os.PathLike[str],
    *,
    selections: Inputs,
    model: Model = DEFAULT,
    strength: float = 1.0,
    max_attenuation: float | None = None,
    level: float | None = None,
    margin: float | None = None,
    label_column: str | None = None,
    residual: bool = False,
    report: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """Write each annotated call as a denoised clip, with a raw twin, a noise-only control and a manifest.

    Parameters
    ----------
    selections
        Annotation tables, such as Raven's or Audacity's, or folders that hold them.
    level
        The RMS level, in decibels re full scale, to bring every denoised call to. If any file would clip, all are
        lowered alike, with a warning. By default levels stay as recorded.
    margin
        Seconds kept on each side of a call, 0.05 by default. Its outer half is faded.
    label_column
        The Raven column that holds the labels; by default the likeliest.

    The other options are those of `denoise_files`.

    Returns
    -------
    A row a call, with the manifest's columns, `status` (done, up to date or failed) and `problem`.
    """
    import pandas as pd

    job = Job.of(
        model,
        Path(output),
        strength=strength,
        max_attenuation=max_attenuation,
        residual=residual,
        report=report,
        overwrite=overwrite,
        device=device,
    )
    paths = as_paths(selections)
    return pd.DataFrame(
        run_selections(
            job, inputs, paths, level=level, margin=margin, label_column=label_column, workers=workers, cluster=cluster
        )
    )


def run_selections(
    job: Job,
    inputs: Inputs,
    selections: Sequence[Path],
    *,
    level: float | None,
    margin: float | None,
    label_column: str | None,
    workers: int | None,
    cluster: str | None,
) -> list[Row]:
    """The rows of `denoise_selections`, without pandas."""
    margin = MARGIN if margin is None else float(margin)
    if not 0 <= margin < math.inf:
        raise WildearError(f"A margin of {margin:g} s is not possible: give 0 or more, such as {MARGIN}.")
    if level is not None and not LOWEST_LEVEL_DB <= level <= 0:
        raise WildearError(f"A level of {level:g} dB re full scale is not possible: give -80 to 0, such as -26.")
    tables, found = find_tables(selections), find_recordings(inputs, exclude=job.folder)
    calls = read_calls(tables, found, label_column=label_column)
    plans = [PlanTask(job, each, calls[each], margin, needs_levels=level is not None) for each in calls]
    outputs = [job.folder / call.file(kind) for each in calls.values() for call in each.calls for kind in FILE_COLUMNS]
    _check_inputs_are_safe([*tables, *(each.path for each in found)], [job.folder / MANIFEST, *outputs])
    check_manifest(job.folder, calls, overwrite=job.overwrite)
    make_folder(job.folder)

    planned = run_tasks(plans, description="Measuring", workers=workers, cluster=cluster)
    plans = [outcome.result or plan for plan, outcome in zip(plans, planned, strict=True)]
    if level is not None:
        _match_levels([clip for plan in plans for clip in plan.clips], level)
    writes = [WriteTask(plan) for plan in plans]
    with sweeping({output.parent for output in outputs}, root=job.folder):
        written = run_tasks(writes, description="Denoising", workers=workers, cluster=cluster)
    rows = [
        row
        for task, first, second in zip(writes, planned, written, strict=True)
        for row in _rows(task, first.problem or second.problem)
    ]
    if made := [row for row in rows if not row["problem"]]:
        write_manifest(job.folder, made)
    if lacking := sum(NO_ROOM in (row["remarks"] or "") for row in made):
        warn(f"{lacking} clip(s) have no control, as no stretch of sound that long is clear of selections.")
    if unchecked := sum(UNCHECKED in (row["remarks"] or "") for row in made):
        warn(
            f"{unchecked} clip(s) have no control, as their tables are wildear's own results, unedited, and may miss "
            "calls: correct them, or copy those that are right to another folder."
        )
    job.write_report(
        [(row["denoised"], job.folder / row["raw"], job.folder / row["denoised"]) for row in made], rows, noun="clip"
    )
    return rows


def _check_inputs_are_safe(inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    """Tables and recordings without selections are inputs too, though no output is made from them."""
    given = {disk_key(str(path.resolve())) for path in inputs}
    for output in outputs:
        if output.exists() and disk_key(str(output.resolve())) in given:
            raise WildearError(f"{output} is one of the inputs, which are never replaced: choose another folder.")


def _match_levels(clips: Sequence[Clip], level: float) -> None:
    """Give each clip the gain that brings its call to `level`, or all to the highest level at which none clips."""
    measured = [(clip, clip.levels) for clip in clips if clip.levels]
    if not measured:
        return
    peakiest, worst = max(measured, key=lambda pair: pair[1].peak - pair[1].call)
    highest = round(CEILING_DB - (worst.peak - worst.call), 2)
    if highest < level:
        warn(
            f"All calls are at {highest:g} dB and not {level:g} dB, or {peakiest.files['denoised']}, its twin or its "
            "control would clip: for a louder set, delete that selection."
        )
    for clip, levels in measured:
        clip.gain_db = round(min(level, highest) - levels.call, 2)


def _rows(task: WriteTask, recording_problem: str | None) -> Iterator[Row]:
    clips = {clip.call: clip for clip in task.plan.clips}
    written = {clip.call for clip in task.stale}
    for call in task.plan.selected.calls:
        row = call_row(task.plan.found, call)
        if problem := task.plan.problems.get(call, recording_problem):
            yield row | {"status": "failed", "problem": problem}
        else:
            yield (
                row | clip_cells(clips[call]) | {"status": "done" if call in written else "up to date", "problem": None}
            )
