"""Labels from a folder: its manifests, else its annotation tables, else a subfolder a class."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from wildear.annotations.beside import tables_beside_each
from wildear.annotations.names import Recordings
from wildear.annotations.sheet import LabelChoice
from wildear.annotations.tables import tables_in
from wildear.errors import WildearError, warn
from wildear.recognition.labels.annotated import annotate, place_tables
from wildear.recognition.labels.records import BACKGROUND, Clip, Labels
from wildear.recognition.labels.results import without_combined, without_results
from wildear.recognition.labels.splits import count_shared, split_named, split_of_folders, split_of_manifest
from wildear.recognition.labels.wording import some
from wildear.recordings.find import Found, find_recordings
from wildear.recordings.suffixes import AUDIO

_LISTS = ("labels.csv", "labels.tsv")
_BACKGROUND_FOLDERS = (BACKGROUND, "noise")


def manifests_in(folder: Path, *, keep_results: bool = False) -> list[Path]:
    """Its `labels.csv`, else its manifests of splits, else the `labels.csv` of each split's folder."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    tables = [path for path in entries if path.suffix.lower() in (".csv", ".tsv", ".jsonl")]
    stems = {path.stem for path in entries if path not in tables and path.is_file()}  # test.csv may be test.wav's
    kinds = (
        [path for path in tables if path.name.lower() in _LISTS][:1],
        [path for path in tables if split_of_manifest(path) and path.stem not in stems],
        [path / name for path in entries if split_named(path.name) for name in _LISTS if (path / name).is_file()],
    )
    return next(filter(None, kinds if keep_results else map(without_results, kinds)), [])


def has_recordings(folder: Path) -> bool:
    return any(map(_is_recording, folder.rglob("*")))


def is_class_folder(folder: Path) -> bool:
    """Whether it holds recordings, and neither labels for them nor recordings in subfolders."""
    entries = list(folder.iterdir()) if folder.is_dir() else []
    is_flat = any(map(_is_recording, entries)) and not any(each.is_dir() and has_recordings(each) for each in entries)
    return is_flat and not (manifests_in(folder) or without_results(tables_in(folder)))


def read_class_folders(folders: Sequence[Path]) -> Labels:
    """Folders that were named one by one, each of them a class."""
    shared = count_shared([each.parent for each in folders])
    found = []
    for folder in folders:
        split = [name for name in folder.parent.parts[shared:][-1:] if split_named(name)]
        found += [
            Found(each.path, PurePosixPath(*split, folder.name, each.relative)) for each in find_recordings(folder)
        ]
    return Labels(clips=_class_folders(some(folders), found))


def read_folder(folder: Path, labels: LabelChoice, *, tables_only: bool) -> Labels:
    """With `tables_only` the calls are to be classified and not learned from, so a detector's tables will do."""
    found = find_recordings(folder)
    tables = _tables([folder], tables_only)
    if not tables and not tables_only:
        return Labels(clips=_class_folders(str(folder), found))
    if not tables:
        raise WildearError(f"{folder} has no annotation tables: put one beside each recording (a.txt for a.wav).")
    return _annotated([folder], found, tables, labels)


def read_apart(with_audio: Sequence[Path], others: Sequence[Path], labels: LabelChoice, *, tables_only: bool) -> Labels:
    """Folders of recordings, and other folders that hold only their tables."""
    folders = [*with_audio, *others]
    return _annotated(folders, find_recordings(with_audio), _tables(folders, tables_only), labels)


def _tables(folders: Sequence[Path], keep_results: bool) -> list[Path]:
    tables = list(dict.fromkeys(table for folder in folders for table in tables_in(folder)))
    return without_combined(tables) if keep_results else without_results(tables)


def _annotated(folders: Sequence[Path], found: list[Found], tables: list[Path], labels: LabelChoice) -> Labels:
    paths = [each.path for each in found]
    empty = [table for folder in folders for table in _empty_tracks(folder, paths)]
    events = place_tables([*tables, *empty], paths, labels).checked().events
    _report_unlabelled([path for path in paths if path not in events])
    return Labels(
        recordings=[
            annotate(each.path, events[each.path], split_of_folders(each.relative.parts[:-1]))
            for each in found
            if each.path in events
        ]
    )


def read_recordings(paths: list[Path], labels: LabelChoice, *, keep_results: bool) -> Labels:
    """Recordings that were named one by one, with the tables beside them."""
    beside = tables_beside_each(paths)
    if not keep_results:
        kept = set(without_results([table for tables in beside.values() for table in tables]))
        beside = {path: [table for table in tables if table in kept] for path, tables in beside.items()}
    _report_unlabelled([path for path in paths if not beside[path]])
    covered = {path: place_tables(tables, [path], labels).checked() for path, tables in beside.items() if tables}
    return Labels(recordings=[annotate(path, each.events.get(path, []), None) for path, each in covered.items()])


def _empty_tracks(folder: Path, recordings: list[Path]) -> list[Path]:
    """Audacity exports a track without labels as a file of no bytes."""
    empty = [path for path in sorted(folder.rglob("*.txt")) if path.is_file() and not path.stat().st_size]
    known = Recordings(recordings if empty else [])
    return [path for path in empty if any(path.stem in (each.stem, each.name) for each in known.namesakes(path))]


def _is_recording(path: Path) -> bool:
    return path.suffix.lower() in AUDIO and not path.name.startswith(".")


def _report_unlabelled(paths: list[Path]) -> None:
    if paths:
        warn(f"{len(paths)} recording(s) have no table and are left out as unlabelled ({some(paths)}).")


def _class_folders(source: str, found: list[Found]) -> list[Clip]:
    clips, loose = [], []
    places = {each.relative.parts[:-1] for each in found}
    over_classes = {place[:-1] for place in places if place and not split_named(place[-1])}
    for each in found:
        folders = each.relative.parts[:-1]
        names = [unicodedata.normalize("NFC", name).strip() for name in folders if not split_named(name)]
        if not names and folders and folders[:-1] in over_classes and split_named(folders[-1]) != "test":
            folders, names = folders[:-1], [folders[-1]]  # among classes, `train` is the vehicle and `Val` an animal
        if names:
            label = BACKGROUND if names[0].casefold() in _BACKGROUND_FOLDERS else names[0]
            columns = {"path": str(each.relative), "label": label, "folder": "/".join(names[1:])}
            clips.append(Clip(each.path, label, split=split_of_folders(folders), columns=columns))
        else:
            loose.append(each.path)
    if not clips:
        raise WildearError(
            f"{source} has {len(loose)} recording(s) but no labels: sort them into a folder a class, list them in a "
            "labels.csv of path and label, put annotation tables beside them, or, to train on them as one class, "
            "give --background with field recordings."
        )
    if loose:
        warn(f"{len(loose)} recording(s) are in no class folder and are left out ({some(loose)}).")
    return clips
