"""Denoising files and folders."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wildear.denoising.protocol import Denoiser
from wildear.denoising.strength import beside, soften
from wildear.errors import WildearError
from wildear.files import sweeping
from wildear.models.catalogue import DEFAULT
from wildear.recordings.find import Found, Inputs
from wildear.recordings.reader import open_recording
from wildear.recordings.writer import output_name, read_note, writing_like
from wildear.survey.outputs import Stamp, check_outputs, find_originals, make_folder
from wildear.survey.runner import run_tasks
from wildear.workflows.loading import Model, load_denoiser, model_fingerprint

if TYPE_CHECKING:
    import pandas as pd

NOTES = ("denoised by", "noise removed by")


@dataclass(frozen=True)
class Job:
    """What all the recordings of a run share."""

    denoiser: Denoiser
    description: str
    """The model and the options, as an output's metadata gives them."""
    folder: Path
    residual: bool
    report: bool
    overwrite: bool

    @staticmethod
    def of(
        model: Model,
        folder: Path,
        *,
        strength: float,
        max_attenuation: float | None,
        residual: bool,
        report: bool,
        overwrite: bool,
        device: str,
    ) -> Job:
        if not isinstance(model, str | os.PathLike):
            raise WildearError("A run over files loads its own model: give the model's name or path.")
        if report:
            from wildear.workflows.report.page import check_report

            check_report(folder, overwrite=overwrite)
        denoiser = soften(load_denoiser(model, device=device), strength=strength, max_attenuation=max_attenuation)
        description = f"model {denoiser.name} ({model_fingerprint(model)}), strength {strength:g}"
        if max_attenuation is not None:
            description += f", at most {max_attenuation:g} dB"
        return Job(denoiser, description, folder, residual, report, overwrite)

    def write_report(
        self, results: Sequence[tuple[str, Path, Path]], rows: Iterable[Mapping[str, Any]], *, noun: str
    ) -> None:
        """If one is wanted, a page of these `(name, before, after)` files and of the problems in `rows`."""
        if self.report:
            from wildear.workflows.report.page import write_report

            problems = [row["problem"] for row in rows if row["problem"]]
            write_report(self.folder, results, problems=problems, settings=self.description, noun=noun)


@dataclass
class DenoiseTask:
    job: Job
    found: Found

    @property
    def path(self) -> Path:
        return self.found.path

    @cached_property
    def outputs(self) -> list[Path]:
        """The denoised recording, and then its residual if one is wanted or would otherwise go stale."""
        denoised = self.job.folder / output_name(self.found.relative)
        residual = denoised.with_stem(f"{denoised.stem}.residual")
        has_residual = self.job.residual or (residual.exists() and (read_note(residual) or "").startswith(NOTES[1]))
        return [denoised, residual] if has_residual else [denoised]

    @cached_property
    def stamp(self) -> Stamp:
        return Stamp.of(self.path, self.job.description)

    def is_up_to_date(self) -> bool:
        current = [
            output.exists() and self.stamp.is_current(output, read_note(output), overwrite=self.job.overwrite)
            for output in self.outputs
        ]
        return all(current)

    def run(self, *, threads: int, advance: Callable[[float], None]) -> None:
        notes = [f"{what} {self.job.description} {self.stamp}" for what in NOTES]
        recording = open_recording(self.path)
        blocks = self.job.denoiser.stream(recording, threads=threads)
        if len(self.outputs) > 1:
            sounds: Iterable[list[Any]] = (
                [cleaned, recorded - cleaned] for recorded, cleaned in beside(recording, blocks)
            )
        else:
            sounds = ([cleaned] for cleaned in blocks)
        with ExitStack() as stack:
            writers = [
                stack.enter_context(writing_like(recording, output, note=note))
                for output, note in zip(self.outputs, notes, strict=False)
            ]
            for parts in sounds:
                for write, part in zip(writers, parts, strict=True):
                    write(part)
                advance(len(parts[0]) / recording.rough_frames)


def denoise_files(
    inputs: Inputs,
    output: str | os.PathLike[str],
    *,
    model: Model = DEFAULT,
    strength: float = 1.0,
    max_attenuation: float | None = None,
    residual: bool = False,
    report: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """Denoise any mix of files and folders into the folder `output`, as `wildear denoise` does.

    The options are those of `denoise`. `residual` also writes what was removed, as `a.residual.wav`, `report`
    writes `report.html` to look at and listen to, and `overwrite` replaces files that wildear did not write.
    `cluster` is the address of a Dask scheduler to run on, and `device` is as for `load_denoiser`.
    Returns a row a recording, with `path`, `output`, `status` (done, up to date or failed) and `problem`: a recording
    that fails does not stop the others, and raises nothing.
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
    # Arrow's strings refuse a file name that is not valid UTF-8.
    return pd.DataFrame(run_job(job, inputs, workers=workers, cluster=cluster), dtype="string[python]")


def run_job(job: Job, inputs: Inputs, *, workers: int | None, cluster: str | None) -> list[dict[str, str | None]]:
    """The rows of `denoise_files`, without pandas."""
    tasks = [DenoiseTask(job, found) for found in find_originals(inputs, exclude=job.folder)]
    check_outputs([(task.path, output) for task in tasks for output in task.outputs])
    make_folder(job.folder)
    with sweeping({task.outputs[0].parent for task in tasks}, root=job.folder):
        outcomes = run_tasks(tasks, description="Denoising", workers=workers, cluster=cluster)
    rows = [
        {
            "path": str(task.found.relative),
            "output": None if outcome.problem else str(task.outputs[0]),
            "status": outcome.status,
            "problem": outcome.problem,
        }
        for task, outcome in zip(tasks, outcomes, strict=True)
    ]
    made = [task for task, outcome in zip(tasks, outcomes, strict=True) if not outcome.problem]
    job.write_report([(str(task.found.relative), task.path, task.outputs[0]) for task in made], rows, noun="recording")
    return rows
