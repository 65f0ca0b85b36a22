"""How long recordings are. A lossy file has to be decoded to tell, so this is a job for all cores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import expansion_of
from wildear.survey.runner import run_tasks
from wildear.workflows.clips import Job, report_problems


def length_of(path: Path, time_expansion: float | None) -> tuple[float, float]:
    """Its duration and its time expansion."""
    recording = open_recording(path, quiet=True)
    return recording.duration, expansion_of(recording, time_expansion)


@dataclass(frozen=True)
class _Measure:
    path: Path
    time_expansion: float | None

    def is_up_to_date(self) -> bool:
        return False

    def run(self, *, threads: int, advance: Callable[[float], None]) -> tuple[float, float]:
        return length_of(self.path, self.time_expansion)


def measure(paths: Sequence[Path], job: Job) -> dict[Path, tuple[float, float]]:
    """The duration and the time expansion of each that can be read."""
    tasks = [_Measure(path, job.time_expansion) for path in paths]
    outcomes = run_tasks(tasks, description="Measuring", workers=job.workers, cluster=job.cluster)
    report_problems([each.problem for each in outcomes if each.problem])
    return {path: each.result for path, each in zip(paths, outcomes, strict=True) if each.result}


def durations(paths: Sequence[Path], job: Job) -> dict[Path, float]:
    return {path: duration for path, (duration, _) in measure(paths, job).items()}
