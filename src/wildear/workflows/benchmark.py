"""Scoring denoisers by the Biodenoising protocol."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from wildear.benchmarks.bias import find_cases, measurement_errors, sounds_from_noise
from wildear.benchmarks.conditions import Conditions, Untouched
from wildear.benchmarks.layout import find_mixtures
from wildear.benchmarks.mixtures import SEED, check_rate, choose_sets
from wildear.benchmarks.scores import score_mixtures, summarise_scores
from wildear.cores import count_workers
from wildear.denoising.noisereduce import NoiseReduce
from wildear.denoising.protocol import Denoiser
from wildear.dsp.measurements import THRESHOLD_DB
from wildear.errors import WildearError
from wildear.models.catalogue import DEFAULT
from wildear.workflows.loading import Model, load_denoiser

Entry = Model | Denoiser
Models = Entry | Sequence[Entry] | Mapping[str, Entry | Sequence[Entry]]


@dataclass(frozen=True)
class DenoiseBenchmark:
    scores: pd.DataFrame
    """A row for each set, scene and model, in decibels."""
    files: pd.DataFrame
    """The scores behind them: a row for each mixture, model and seed."""
    measurements: pd.DataFrame | None = None
    """Errors in seconds and hertz: a row for each kind of sound, signal-to-noise ratio and model."""
    noise_alone: pd.DataFrame | None = None
    """Counts of call-like sounds: a row for each kind of noise and model."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """The summaries that were made, by name."""
        every = {"scores": self.scores, "measurements": self.measurements, "noise_alone": self.noise_alone}
        return {name: table for name, table in every.items() if table is not None}


def benchmark_denoise(
    folder: str | os.PathLike[str],
    models: Models = (),
    *,
    sets: Iterable[str | int] = (),
    rate: int | None = None,
    seed: int = SEED,
    against: str | None = None,
    measurements: bool = False,
    threshold_db: float = THRESHOLD_DB,
    workers: int | None = None,
) -> DenoiseBenchmark:
    """Score models, by default the shipped one, beside the untouched mixtures (`noisy`).

    `folder` holds mixed sets, or `clean/` and `noise/` to mix in memory with `seed`. A model is what `load_denoiser`
    takes, `noisereduce`, or a `Denoiser`. Several seeds of one condition are `{"name": [a, b]}` or `"name=a,b"`.
    `against` names the model that the others are compared with, file by file.
    """
    if rate is not None:
        check_rate(rate)
    workers = count_workers(workers)
    if not 0 < threshold_db <= 100:
        raise WildearError(f"The threshold is {threshold_db} dB: give how far below the peak it lies, such as 30.")
    mixtures = find_mixtures(Path(folder), sets=choose_sets(sets), rate=rate, seed=seed)
    conditions = _load_conditions(models or DEFAULT)
    if against is not None and against not in conditions:
        raise WildearError(f"There is no model {against!r} to compare against: choose from {', '.join(conditions)}.")
    files = score_mixtures(mixtures, conditions, workers=workers)
    scores = summarise_scores(files, against=against)
    if not measurements:
        return DenoiseBenchmark(scores, files)
    cases = find_cases(mixtures)
    errors = measurement_errors(cases, conditions, threshold_db=threshold_db, workers=workers)
    return DenoiseBenchmark(scores, files, errors, sounds_from_noise(cases, conditions, workers=workers))


def _load_conditions(models: Models) -> Conditions:
    if isinstance(models, Mapping):
        named = [(name, _listed(seeds)) for name, seeds in models.items()]
    else:
        named = [_named(entry) for entry in _listed(models)]
    conditions: dict[str, list[Denoiser]] = {Untouched.name: [Untouched()]}
    for name, seeds in named:
        if seeds == [name] == [Untouched.name]:
            continue
        if not name or not seeds or "" in seeds:
            raise WildearError(f"The model {name!r} lacks a name or a path: write it as name=path1,path2.")
        if name in conditions:
            raise WildearError(f"Two models are called {name!r}: name each, or join seeds, as in name=path1,path2.")
        conditions[name] = [_load(each) for each in seeds]
    return conditions


def _listed(entries: Entry | Sequence[Entry]) -> list[Entry]:
    return list(entries) if isinstance(entries, Sequence) and not isinstance(entries, str) else [entries]


def _named(entry: Entry) -> tuple[str, list[Entry]]:
    if isinstance(entry, str) and "=" in entry and not os.path.exists(entry):  # noqa: PTH110 (too long a name raises)
        name, _, paths = entry.partition("=")
        return name.strip(), [os.path.expanduser(path.strip()) for path in paths.split(",")]  # noqa: PTH111
    return os.fspath(entry) if isinstance(entry, str | os.PathLike) else entry.name, [entry]


def _load(entry: Entry) -> Denoiser:
    if entry == Untouched.name:
        return Untouched()
    if entry == NoiseReduce.name:
        return NoiseReduce()
    return load_denoiser(entry) if isinstance(entry, str | os.PathLike) else entry
