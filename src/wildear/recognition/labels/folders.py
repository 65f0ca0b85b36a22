"""Labels from a folder: its manifests, else its annotation tables, else a subfolder a class."""

import unicodedata
from pathlib import Path

from wildear.annotations.beside import tables_beside_each
from wildear.annotations.names import Recordings
from wildear.annotations.sheet import LabelChoice
from wildear.annotations.tables import tables_in
from wildear.errors import WildearError, warn
from wildear.recognition.labels.annotated import annotate, from_tables
from wildear.recognition.labels.records import BACKGROUND, Clip, Labels
from wildear.recognition.labels.splits import split_named, split_of_folders, split_of_manifest
from wildear.recognition.labels.wording import some
from wildear.recordings.find import Found, find_recordings

_LISTS = ("labels.csv", "labels.tsv")
_BACKGROUND_FOLDERS = (BACKGROUND, "noise")


def manifests_in(folder: Path) -> list[Path]:
    """Its `labels.csv`, else its manifests of splits, else the `labels.csv` of each split's folder."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    tables = [path for path in entries if path.suffix.lower() in (".csv", ".tsv", ".jsonl")]
    stems = {path.stem for path in entries if path not in tables and path.is_file()}  # test.csv may be test.wav's
    return (
        [path for path in tables if path.name.lower() in _LISTS][:1]
        or [path for path in tables if split_of_manifest(path) and path.stem not in stems]
        or [path / name for path in entries if split_named(path.name) for name in _LISTS if (path / name).is_file()]
    )


def read_folder(folder: Path, labels: LabelChoice, *, tables_only: bool) -> Labels:
    found = find_recordings(folder)
    paths = [each.path for each in found]
    tables = tables_in(folder)
    if not tables and not tables_only:
        return Labels(clips=_class_folders(folder, found))
    if not tables:
        raise WildearError(f"{folder} has no annotation tables: put one beside each recording (a.txt for a.wav).")
    events = from_tables([*tables, *_empty_tracks(folder, paths)], paths, labels)
    _report_unlabelled([path for path in paths if path not in events])
    return Labels(
        recordings=[
            annotate(each.path, events[each.path], split_of_folders(each.relative.parts[:-1]))
            for each in found
            if each.path in events
        ]
    )


def read_recordings(paths: list[Path], labels: LabelChoice) -> Labels:
    """Recordings that were named one by one, with the tables beside them."""
    beside = tables_beside_each(paths)
    _report_unlabelled([path for path in paths if not beside[path]])
    covered = {path: from_tables(tables, [path], labels) for path, tables in beside.items() if tables}
    return Labels(recordings=[annotate(path, events[path], None) for path, events in covered.items()])


def _empty_tracks(folder: Path, recordings: list[Path]) -> list[Path]:
    """Audacity exports a track without labels as a file of no bytes."""
    empty = [path for path in sorted(folder.rglob("*.txt")) if path.is_file() and not path.stat().st_size]
    known = Recordings(recordings if empty else [])
    return [path for path in empty if any(path.stem in (each.stem, each.name) for each in known.namesakes(path))]


def _report_unlabelled(paths: list[Path]) -> None:
    if paths:
        warn(f"{len(paths)} recording(s) have no table and are left out as unlabelled ({some(paths)}).")


def _class_folders(folder: Path, found: list[Found]) -> list[Clip]:
    clips, loose = [], []
    for each in found:
        folders = each.relative.parts[:-1]
        names = [unicodedata.normalize("NFC", name).strip() for name in folders if not split_named(name)]
        if names:
            label = BACKGROUND if names[0].casefold() in _BACKGROUND_FOLDERS else names[0]
            columns = {"path": str(each.relative), "label": label, "folder": "/".join(names[1:])}
            clips.append(Clip(each.path, label, split=split_of_folders(folders), columns=columns))
        else:
            loose.append(each.path)
    if not clips:
        raise WildearError(
            f"{folder} has {len(loose)} recording(s) but no labels: sort them into a folder a class, "
            "list them in a labels.csv with the columns path and label, or put annotation tables beside them."
        )
    if loose:
        warn(f"{len(loose)} recording(s) are in no class folder and are left out ({some(loose)}).")
    return clips
