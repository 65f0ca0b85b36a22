"""From whatever a user gives as labels to `Labels`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

from wildear.annotations.event import joined
from wildear.annotations.formats import beans, praat
from wildear.annotations.sheet import LabelChoice
from wildear.annotations.tables import tables_in
from wildear.errors import WildearError, warn
from wildear.recognition.labels import checks, folders
from wildear.recognition.labels.annotated import from_lone_table, from_manifest
from wildear.recognition.labels.clip_tables import clip_sheet, frame_sheet, read_clips
from wildear.recognition.labels.explored import explored_clips, is_explored, is_store
from wildear.recognition.labels.records import BACKGROUND, Annotated, Clip, Labels, Split
from wildear.recognition.labels.results import mention_scores, unedited_results
from wildear.recognition.labels.splits import split_named, splits_of_inputs
from wildear.recognition.labels.wording import some
from wildear.recordings.suffixes import AUDIO

if TYPE_CHECKING:
    import pandas as pd

_One: TypeAlias = Union[str, os.PathLike[str], "pd.DataFrame"]
Source: TypeAlias = _One | Sequence[_One]


def read_labels(
    source: Source, *, label_column: str | None = None, selections: bool = False, one_class: bool = False
) -> Labels:
    """Read and check labels: class folders, lists of clips, BEANS manifests, or recordings with annotation tables.

    With `selections`, annotated calls come as clips, and their recordings are kept for the background beside them.
    With `one_class`, a single folder of recordings without labels is a class of that folder's name.
    """
    paths, frames = _sources(source)
    if (
        not (selections or frames)
        and len(paths) >= (1 if one_class else 2)
        and all(map(folders.is_class_folder, paths))
    ):
        labels = folders.read_class_folders(paths)
    else:
        labels = _gather(paths, frames, LabelChoice(label_column, strict=True), tables_only=False)
    mention_scores({each.path: each.events for each in labels.recordings})
    if labels.clips and labels.recordings and not selections:
        raise WildearError(
            f"The labels mix {len(labels.clips)} clip(s) with {len(labels.recordings)} annotated recording(s): "
            "give one kind, or use --selections to take the annotated calls as clips."
        )
    labels = checks.settle_blanks(labels)
    checks.check_spelling(labels)
    checks.check_splits(labels)
    labels = checks.fit_to_recordings(labels)
    clips = [*labels.clips, *labels.calls] if selections else labels.clips
    if selections and not clips:
        raise WildearError(f"The tables of {some(each.path for each in labels.recordings)} are empty: mark the calls.")
    return Labels(clips, list(map(_without_background, labels.recordings)), labels.unreadable)


def read_selections(source: Source, *, label_column: str | None = None) -> list[Clip]:
    """The annotated calls, each with its table's columns, for a model to label. They need no labels of their own."""
    labels = _gather(*_sources(source), LabelChoice(label_column), tables_only=True)
    labels = checks.fit_to_recordings(labels, keep_unreadable=True)  # so that their rows say why they have no label
    return [*labels.clips, *labels.calls]


def _sources(source: Source) -> tuple[list[Path], list["pd.DataFrame"]]:
    sources = list(source) if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    named = [each for each in sources if isinstance(each, str | os.PathLike)]
    paths = list(dict.fromkeys(Path(os.path.abspath(each)) for each in named))  # noqa: PTH100 (links keep their names)
    if missing := [path for path in paths if not path.exists()]:
        raise WildearError(f"{some(missing)} does not exist: check the path.")
    frames = [each for each in sources if not isinstance(each, str | os.PathLike)]
    if odd := [each for each in frames if not hasattr(each, "itertuples")]:
        raise WildearError(f"Labels cannot be read from a {type(odd[0]).__name__}: give paths or a data frame.")
    return paths, frames


def _gather(paths: list[Path], frames: list["pd.DataFrame"], choice: LabelChoice, *, tables_only: bool) -> Labels:
    splits = {paths[0]: split_named(paths[0].name)} if frames and len(paths) == 1 else splits_of_inputs(paths)
    audio = {path: None for path in paths if path.suffix.lower() in AUDIO and path.is_file()}
    beside = folders.read_recordings(list(audio), choice, keep_results=tables_only).recordings
    parts = [_in_split(Labels(recordings=[each]), splits[each.path]) for each in beside]
    rest = [path for path in paths if path not in audio]
    plain = [path for path in rest if len(rest) > 1 and _is_plain_folder(path, tables_only)]
    with_tables = [path for path in plain if not folders.has_recordings(path) and tables_in(path)]
    if with_tables and (with_audio := [path for path in plain if path not in with_tables]):
        for each in folders.read_apart(with_audio, with_tables, choice, tables_only=tables_only).recordings:
            split = next(splits[path] for path in with_audio if each.path.is_relative_to(path))
            parts.append(_in_split(Labels(recordings=[each]), split))
        rest = [path for path in rest if path not in plain]
    parts += [_in_split(part, splits[path]) for path in rest for part in _read_path(path, choice, tables_only)]
    parts += [Labels(read_clips(frame_sheet(frame), choice)) for frame in frames]
    labels = Labels([clip for part in parts for clip in part.clips], _merged(parts))
    if not labels.clips and not labels.recordings:
        raise WildearError(
            f"No labels were found in {some(paths) or 'what was given'}: "
            "give a folder a class, a CSV with rows of path and label, or recordings with tables beside them."
        )
    return labels


def _is_plain_folder(path: Path, tables_only: bool) -> bool:
    """One that is read for its recordings and annotation tables."""
    if not path.is_dir() or (not tables_only and is_explored(path)):
        return False
    return not folders.manifests_in(path, keep_results=tables_only)


def _read_path(path: Path, choice: LabelChoice, tables_only: bool) -> Iterator[Labels]:
    if not path.is_dir():
        yield _read_file(path, choice)
    elif not tables_only and is_explored(path):
        tables = [] if is_store(path) else tables_in(path)
        if unread := sorted(set(tables) - unedited_results(tables)):
            warn(f"The verdicts in {path} are used, and not its tables ({some(unread)}): name those to use them.")
        yield Labels(explored_clips(path))
    elif manifests := folders.manifests_in(path, keep_results=tables_only):
        for manifest in manifests:
            split = None if manifest.parent == path else split_named(manifest.parent.name)
            yield _in_split(_read_file(manifest, choice), split)
    else:
        yield folders.read_folder(path, choice, tables_only=tables_only)


def _read_file(path: Path, choice: LabelChoice) -> Labels:
    if path.suffix.lower() in beans.SUFFIXES:
        return Labels(recordings=from_manifest(path, choice))
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise WildearError(f"{path} is a workbook: save it as CSV UTF-8, and give that.")
    if path.suffix.lower() != praat.SUFFIX and (sheet := clip_sheet(path)):
        return Labels(read_clips(sheet, choice))
    return Labels(recordings=from_lone_table(path, choice))


def _in_split(labels: Labels, split: Split | None) -> Labels:
    if split is None:
        return labels
    return Labels(
        [replace(clip, split=clip.split or split) for clip in labels.clips],
        [replace(each, split=each.split or split) for each in labels.recordings],
    )


def _merged(parts: list[Labels]) -> list[Annotated]:
    """One record a recording, or one table's calls would be another's background."""
    merged: dict[tuple[Path, Split], Annotated] = {}
    for each in (each for part in parts for each in part.recordings):
        key = Path(os.path.normpath(each.path)), each.split or "train"
        if (other := merged.setdefault(key, each)) is not each:
            events = sorted(joined(other.events, each.events), key=lambda event: event.start)
            merged[key] = replace(other, events=tuple(events), unknown=tuple(sorted({*other.unknown, *each.unknown})))
    return list(merged.values())


def _without_background(recording: Annotated) -> Annotated:
    return replace(recording, events=tuple(each for each in recording.events if each.label.casefold() != BACKGROUND))
