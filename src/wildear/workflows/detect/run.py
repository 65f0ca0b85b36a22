"""The run over all recordings."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from wildear.encoding.store import Store
from wildear.errors import WildearError, warn
from wildear.files import sweeping
from wildear.recognition.detection.detector import Detector
from wildear.recognition.detection.results import DETECTION_COLUMNS, RECORDS_FOLDER, Detections, RunSettings, as_frame
from wildear.recognition.detection.scanner import Scanner, chosen_thresholds, reported
from wildear.recognition.labels import BACKGROUND
from wildear.recognition.labels.explored import is_store
from wildear.recordings.find import Inputs, as_paths
from wildear.recordings.timeline import check_time_expansion
from wildear.survey.outputs import find_originals, make_folder
from wildear.survey.runner import run_tasks
from wildear.workflows.arguments import are_samples
from wildear.workflows.detect.events import Species, find_events, wanted_classes
from wildear.workflows.detect.folder import claim, write_run_tables
from wildear.workflows.detect.sources import SoundSource, Source, StoreSource
from wildear.workflows.detect.tables import SUFFIXES, table_names
from wildear.workflows.detect.task import DetectTask
from wildear.workflows.embed.folder import root_of
from wildear.workflows.loading import Model
from wildear.workflows.recognisers import Recogniser, as_recogniser

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Choices:
    threshold: float | None = None
    species: Species | None = None
    hop: float | None = None
    windows: bool = False
    time_expansion: float | None = None


def open_detections(folder: str | os.PathLike[str]) -> Detections:
    """Open what `detect` wrote. `.to_frame()`, `.top_scores()` and `.recordings_frame()` give its three tables."""
    return Detections.open(folder)


def detect(
    model: Model | Recogniser,
    inputs: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    rate: float | None = None,
    threshold: float | None = None,
    species: Species | None = None,
    hop: float | None = None,
    windows: bool = False,
    format: str = "raven",
    time_expansion: float | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
) -> "pd.DataFrame":
    """Find calls in files and folders, in a store, or in an array of samples with its `rate`.

    Returns a row an event, with `path`, `channel`, `start`, `end`, `label`, `score`, `time` and `zone`. With `output`,
    it also writes what `wildear detect` does. A recording that fails gets a warning, and does not stop the others.
    """
    loaded = as_recogniser(model)
    choices = Choices(threshold=threshold, species=species, hop=hop, windows=windows, time_expansion=time_expansion)
    if are_samples(inputs, rate):
        if output is not None:
            raise WildearError("Samples have no name to write tables under: leave out the output, or give files.")
        _mention_no_background(loaded)
        events = find_events(loaded, inputs, rate, **vars(choices), workers=workers, check_rate=True)
        found = (vars(each) | {"channel": (each.channel or 0) + 1, "zone": "unknown"} for each in events)
        return as_frame(found, DETECTION_COLUMNS)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()) if output is None else output)
        results, rows = detect_rows(
            loaded, inputs, folder, choices, format=format, overwrite=overwrite, workers=workers, cluster=cluster
        )
        problems = [row["problem"] for row in rows if row["problem"]]
        if len(problems) == len(rows):
            raise WildearError(problems[0])
        for problem in problems:
            warn(problem)
        paths = {row["path"] for row in rows if row["detections"]}
        return results.to_frame(each for each in results.recordings if each.path in paths)


def detect_rows(
    model: Recogniser,
    inputs: Inputs | Store,
    folder: Path,
    choices: Choices,
    *,
    format: str,
    overwrite: bool,
    workers: int | None,
    cluster: str | None,
) -> tuple[Detections, list[dict[str, Any]]]:
    """Detect, and return the folder and a row a recording with `path`, `status`, `problem` and `detections`."""
    if format not in SUFFIXES:
        raise WildearError(f"There is no format {format!r}: choose {', '.join(SUFFIXES)}.")
    check_time_expansion(choices.time_expansion)
    paths = [inputs.folder] if isinstance(inputs, Store) else as_paths(inputs)
    stores = [path for path in paths if is_store(path)]
    if stores and len(paths) > 1:
        raise WildearError(f"{stores[0]} is a store: give it alone.")
    settings, sources, roots = (
        _of_store(model, Store.open(stores[0]), choices) if stores else _of_sound(model, paths, folder, choices)
    )
    _mention_no_background(model)

    make_folder(folder)
    relatives = [each.named.path for each in sources]
    with sweeping({folder, folder / RECORDS_FOLDER, *((folder / each).parent for each in relatives)}, root=folder):
        results, held = claim(folder, settings, sources, roots, overwrite=overwrite)
        names = table_names(relatives, {each.path: each.tables for each in held.values()}, format)
        tasks = [
            DetectTask(source, results, name, format, overwrite, held.get(results.file_of(relative)))
            for source, relative, name in zip(sources, relatives, names, strict=True)
        ]
        outcomes = run_tasks(tasks, description="Detecting", workers=workers, cluster=cluster)
        failures = [(task, each.problem) for task, each in zip(tasks, outcomes, strict=True) if each.status == "failed"]
        unrecorded = [row for task, problem in failures if (row := task.note_failure(problem))]
        results = write_run_tables(replace(results), unrecorded, overwrite=overwrite)
    counts = {each.path: each.detections for each in results.recordings if each.status == "analysed"}
    counts = {path: counts[path] for path in counts.keys() - {each.path for each in unrecorded}}
    return results, [
        {"path": path, "status": outcome.status, "problem": outcome.problem, "detections": counts.get(path)}
        for path, outcome in zip(relatives, outcomes, strict=True)
    ]


def _mention_no_background(model: Recogniser) -> None:
    if not model.classifier.head.multi_label and BACKGROUND not in model.classes:
        warn(
            "The model has never heard background, so it takes every sound for one of its classes: "
            f"train it again with a class named {BACKGROUND}, or with --background FOLDER."
        )


Plan = tuple[RunSettings, Sequence[Source], list[Path]]


def _of_sound(model: Recogniser, paths: list[Path], folder: Path, choices: Choices) -> Plan:
    scanner = Scanner.of(
        model.model,
        model.encoder,
        threshold=choices.threshold,
        classes=wanted_classes(choices.species, model.classes),
        hop=choices.hop,
        windows=choices.windows,
    )
    found = find_originals(paths, exclude=folder)
    expansion = None if choices.time_expansion is None else float(choices.time_expansion)
    method = "frames" if scanner.frames else "windows"
    settings = _settings(model, scanner.thresholds, method, scanner.windows.window, scanner.hop)
    return settings, [SoundSource(each, scanner, expansion) for each in found], list(dict.fromkeys(map(root_of, found)))


def _of_store(model: Recogniser, store: Store, choices: Choices) -> Plan:
    window, hop = store.settings.window, store.settings.hop
    if window is None or hop is None:
        raise WildearError(f"{store.folder} holds annotated calls, and no windows: give the recordings.")
    if choices.hop not in (None, hop) or choices.time_expansion is not None:
        raise WildearError("A store's hop and time expansion were fixed when it was embedded: leave those options out.")
    if not store.recordings:
        raise WildearError(f"{store.folder} holds no vectors: run `wildear embed` first.")
    trained = model.model
    pooled = (trained.windows if isinstance(trained, Detector) else trained).on_store(store.settings)
    if isinstance(trained, Detector) and trained.frames and not choices.windows:
        warn(f"A store holds only windows of {window:g} s: give the recordings for each call's own onset and offset.")
    wanted = wanted_classes(choices.species, model.classes)
    thresholds = chosen_thresholds(pooled.classes, pooled.thresholds, choices.threshold, wanted)
    bare = replace(store)  # without its list of recordings, which workers do not need
    sources = [StoreSource(bare, each, pooled, thresholds) for each in store.recordings]
    roots = [store.folder / base for root in store.roots for base in (root["relative"], root["absolute"]) if base]
    return _settings(model, thresholds, "store", window, hop), sources, list(dict.fromkeys(map(Path.resolve, roots)))


def _settings(model: Recogniser, thresholds: Sequence[float], method: str, window: float, hop: float) -> RunSettings:
    return RunSettings(
        model=str(model.folder or model.model.name),
        fingerprint=model.model.fingerprint,
        classes=model.classes,
        thresholds=reported(model.classes, thresholds),
        method=method,
        window=window,
        hop=hop,
    )
