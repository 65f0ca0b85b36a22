"""Embedding labelled clips on all cores, each recording decoded once."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildear.cores import in_order
from wildear.dsp.types import Floats
from wildear.encoding.encoder import Encoder
from wildear.encoding.views import View
from wildear.errors import WildearError, warn
from wildear.recognition.groups import Indices
from wildear.recognition.hearing import Cut, hear, sounds_of
from wildear.recognition.labels.records import Clip
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import expansion_of
from wildear.survey.runner import run_tasks

MOST_A_TASK = 2000
BYTES_A_RUN = 1 << 28  # of vectors, which a run holds until it ends
MOST_NAMED = 10

Place = tuple[Path, Cut]


@dataclass(frozen=True)
class Job:
    """How to read the recordings, and where to run."""

    time_expansion: float | None = None
    workers: int | None = None
    cluster: str | None = None


@dataclass(frozen=True, eq=False)
class Embedded:
    """A row for each live channel of each clip that could be read."""

    vectors: Floats
    """`(rows, views, width)`, kept on disk."""
    clips: Indices
    seconds: NDArray[np.float64]
    problems: list[str]


def place_of(clip: Clip) -> Place:
    return clip.path, Cut(clip.start, clip.end, clip.channel)


def by_recording(places: Sequence[Place]) -> dict[Path, list[int]]:
    """The positions of each recording's cuts, in order of time."""
    positions: dict[Path, list[int]] = defaultdict(list)
    for index, (path, _) in enumerate(places):
        positions[path].append(index)
    return {path: sorted(each, key=lambda index: places[index][1].start) for path, each in positions.items()}


def short_names(paths: Iterable[Path], inputs: Iterable[Path] = ()) -> dict[Path, str]:
    """Relative to the folder that holds them all, and any of `inputs` that are folders."""
    distinct = set(paths)
    folders = {path.parent for path in distinct} | {Path(os.path.abspath(each)) for each in inputs if each.is_dir()}  # noqa: PTH100
    if len({folder.anchor for folder in folders}) != 1:  # on different drives
        return {path: path.as_posix() for path in distinct}
    root = os.path.commonpath(list(folders))
    return {path: path.relative_to(root).as_posix() for path in distinct}


@dataclass(frozen=True)
class ClipsTask:
    """Applies `function` to the sound of each cut, and returns its results."""

    path: Path
    cuts: Sequence[Cut]
    function: Callable[..., Any]
    """`hear` or `Scorer.score`."""
    views: Sequence[View]
    time_expansion: float | None

    def is_up_to_date(self) -> bool:
        return False

    def run(self, *, threads: int, advance: Callable[[float], None]) -> list[Any]:
        recording = open_recording(self.path)
        factor, inner = expansion_of(recording, self.time_expansion), max(threads // len(self.cuts), 1)
        sounds = sounds_of(recording, self.cuts, context=any(view.denoise for view in self.views))
        results = []
        for each in in_order(
            lambda pair: self.function(*pair, time_expansion=factor, threads=inner),
            zip(sounds, self.cuts, strict=True),
            threads // inner,
        ):
            results.append(each)
            advance(1 / len(self.cuts))
        return results


def map_clips(
    function: Callable[..., Any], places: Sequence[Place], views: Sequence[View], job: Job, description: str, most: int
) -> Iterator[tuple[int, Any, str | None]]:
    """Each place's position with its result, or with its recording's problem. About `most` results are held at once."""
    for run in _runs(places, most):
        cuts = ([places[index][1] for index in part] for part in run)
        tasks = [
            ClipsTask(places[part[0]][0], own, function, views, job.time_expansion)
            for part, own in zip(run, cuts, strict=True)
        ]
        outcomes = run_tasks(tasks, description=description, workers=job.workers, cluster=job.cluster)
        for part, outcome in zip(run, outcomes, strict=True):
            yield from zip(part, outcome.result or repeat(None), repeat(outcome.problem), strict=False)


def embed_clips(
    places: Sequence[Place], encoder: Encoder, views: Sequence[View], job: Job, description: str = "Embedding"
) -> Embedded:
    """Recordings that cannot be read are named and left out."""
    clips: list[int] = []
    seconds: list[float] = []
    problems: list[str] = []
    with tempfile.TemporaryFile() as file:
        most = BYTES_A_RUN // (4 * len(views) * encoder.width)
        for index, heard, problem in map_clips(partial(hear, encoder, views), places, views, job, description, most):
            if problem:
                problems.append(problem)
            else:
                file.write(heard.vectors.tobytes())
                clips += [index] * len(heard.channels)
                seconds += [heard.seconds] * len(heard.channels)
        if not clips:
            raise WildearError(f"No recording could be read. {problems[0]}")
        file.flush()
        vectors = np.memmap(file, np.float32, "r", shape=(len(clips), len(views), encoder.width))
    return Embedded(vectors, np.array(clips), np.array(seconds), problems)


def report_problems(problems: Sequence[str]) -> None:
    distinct = list(dict.fromkeys(problems))
    for problem in distinct[:MOST_NAMED]:
        warn(f"Left out: {problem}")
    if len(distinct) > MOST_NAMED:
        warn(f"Left out {len(distinct) - MOST_NAMED} more recording(s) that cannot be read: `wildear info` lists them.")


def _runs(places: Sequence[Place], most: int) -> Iterator[list[list[int]]]:
    run: list[list[int]] = []
    size = 0
    for positions in by_recording(places).values():
        for start in range(0, len(positions), MOST_A_TASK):
            if size >= most:
                yield run
                run, size = [], 0
            run.append(positions[start : start + MOST_A_TASK])
            size += len(run[-1])
    yield run
