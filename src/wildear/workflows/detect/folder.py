"""Making a folder ready for a run, and writing the tables of all that it holds afterwards."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from wildear.annotations import SequenceFile, write_csv, write_raven_sequence
from wildear.annotations.written import ForeignTableError, is_foreign, remove_unedited, write_guarded
from wildear.errors import WildearError, warn
from wildear.recognition.detection.record import Analysed, read_recording, read_timed
from wildear.recognition.detection.results import (
    COMBINED_TABLE,
    DETECTION_COLUMNS,
    RECORDING_COLUMNS,
    TOP_COLUMNS,
    Detections,
    RunSettings,
    printable,
    recording_row,
)
from wildear.recognition.labels.wording import some
from wildear.workflows.detect.sources import Source

DETECTIONS, RECORDINGS, TOP_SCORES, COMBINED = RUN_TABLES = (
    "detections.csv",
    "recordings.csv",
    "top-scores.csv",
    COMBINED_TABLE,
)


def claim(
    folder: Path, settings: RunSettings, sources: Sequence[Source], roots: Sequence[Path], *, overwrite: bool
) -> tuple[Detections, dict[Path, Analysed]]:
    """The folder's results under these settings, and the records that it holds. It never mixes two settings."""
    before = Detections.open(folder) if Detections.is_at(folder) else None
    results = replace(before, settings=settings) if before else Detections(folder, settings)
    held = {}
    for file in results.files():
        try:
            recording = read_recording(file)
            read_timed(file, recording)
            held[file] = recording
        except WildearError:
            warn(f"{file} was damaged: its recording counts only if this run or a later one is given it.")
            file.unlink()
    # Without a manifest, what the tables hold decides whether they are ours, once they can be compared.
    if not overwrite and (before or not held):
        for name in RUN_TABLES:
            if is_foreign(folder / name, results.tables.get(name, ())):
                raise ForeignTableError(folder / name)

    present = {results.file_of(each.named.path): each for each in sources}
    others = {file: each for file, each in held.items() if file not in present}
    renamed = set(_renamed(others, [each for file, each in present.items() if file not in held]))
    analysed = {file: each for file, each in others.items() if each.status == "analysed" and file not in renamed}
    unlike = [file for file, each in analysed.items() if each.settings != settings.key]
    if not overwrite and (lost := [others[file].path for file in unlike]):
        raise WildearError(
            f"{folder} holds {len(lost)} other recording(s) analysed with another model or settings ({some(lost)}): "
            "give those recordings too, choose another folder, or add --overwrite to drop their results."
        )
    for file in (*renamed, *unlike):
        remove_unedited(folder, held.pop(file).tables)
        file.unlink()
    if before and before.settings.key != settings.key:
        remove_unedited(folder, before.tables)
    return results.with_roots(roots).save(), held


def _renamed(others: Mapping[Path, Analysed], new: Sequence[Source]) -> list[Path]:
    """The records of recordings that this run knows by another path, and that would be counted twice."""
    digests: dict[str, list[Path]] = {}
    for source in new if others else ():
        with suppress(OSError):
            digests.setdefault(source.digest(), []).append(Path(source.named.origin).resolve())
    origins = {origin for each in digests.values() for origin in each}
    return [
        file
        for file, each in others.items()
        if digests
        and (Path(each.origin).resolve() in origins if each.status != "analysed" else _is_among(each, digests))
    ]


def _is_among(recording: Analysed, digests: Mapping[str, list[Path]]) -> bool:
    origin = Path(recording.origin)
    return recording.digest in digests and (not origin.exists() or origin.resolve() in digests[recording.digest])


def write_run_tables(results: Detections, unrecorded: Sequence[Analysed], *, overwrite: bool) -> Detections:
    """`unrecorded` are failures that have no record of their own."""
    recordings, folder = results.recordings, results.folder
    listed = sorted([*recordings, *unrecorded], key=lambda each: PurePosixPath(each.path).parts)
    writers: dict[str, Callable[[Path], None]] = {
        DETECTIONS: partial(
            write_csv, rows=(row for each in recordings for row in results.rows(each)), columns=DETECTION_COLUMNS
        ),
        RECORDINGS: partial(write_csv, rows=map(recording_row, listed), columns=RECORDING_COLUMNS),
        TOP_SCORES: partial(
            write_csv, rows=(row for each in recordings for row in results.top_rows(each)), columns=TOP_COLUMNS
        ),
        COMBINED: partial(_write_combined, results),
    }

    def note(name: str, digests: list[str]) -> None:
        results.tables[name] = digests
        results.save()

    for name, write in writers.items():
        try:
            write_guarded(folder / name, write, results.tables.get(name, ()), partial(note, name), overwrite)
        except PermissionError as error:
            raise WildearError(
                f"{folder / name} cannot be replaced: close any program that has it open, and repeat the command."
            ) from error
    return results


def _write_combined(results: Detections, table: Path) -> None:
    def whereabouts(recording: Analysed) -> Path:
        path = recording.origin
        if recording.detections:
            with suppress(WildearError, OSError):
                path = str(results.locate(recording))
        return Path(printable(path) or "")

    files = (
        SequenceFile(whereabouts(each), each.frames, each.rate, results.events(each))
        for each in results.recordings
        if each.status == "analysed"
    )
    write_raven_sequence(table, files, scores=True)
