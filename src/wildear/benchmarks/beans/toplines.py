"""Supervised pretraining for the `-s` baselines: FSD50K, and AudioSet's balanced and animal segments."""

import csv
import shutil
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from wildear.benchmarks.beans.data import DataSet, Item
from wildear.benchmarks.beans.neural import train_network
from wildear.benchmarks.beans.results import place_of
from wildear.errors import WildearError, warn
from wildear.files import only_run
from wildear.learning.encoder import collections
from wildear.learning.encoder.recipe import Sound
from wildear.learning.networks.registry import save_weights
from wildear.learning.pieces import rank
from wildear.learning.transfer.bodies import open_baseline
from wildear.learning.transfer.tuning import Tuning
from wildear.models.card import WEIGHTS_FILE, WORK_FOLDER
from wildear.recordings.find import find_recordings

RATE, SECONDS = 16_000, 10.0
VALID_SHARE, MOST_VALID = 0.05, 2000
FSD50K_LIST = "FSD50K.ground_truth/dev.csv"
AUDIOSET_LISTS = {"balanced_train_segments.csv": "all", "unbalanced_train_segments.csv": "animals"}


def read_pretraining(folder: Path) -> DataSet:
    """The lists may lie in `folder` or its subfolders. Both collections name classes by AudioSet's ids."""
    labels: dict[Path, str] = {}
    lists = {name: [*folder.glob(name), *sorted(folder.glob(f"*/{name}"))] for name in (FSD50K_LIST, *AUDIOSET_LISTS)}
    missing = [name for name, found in lists.items() if not found]
    if len(missing) == len(lists):
        raise WildearError(f"{folder} has none of {', '.join(lists)}: give the folder that holds FSD50K and AudioSet.")
    if missing:
        warn(f"{folder} has no {' or '.join(missing)}, so pretraining has less data than the paper's.")
    for name, found in lists.items():
        for listing in found:
            labels.update(_fsd50k(listing) if name == FSD50K_LIST else _audioset(listing))
    paths = sorted(labels, key=lambda path: rank(path.name))
    items = [Item(path, 0.0, SECONDS, tuple(sorted(set(labels[path].split(","))))) for path in paths]
    held = min(max(round(VALID_SHARE * len(items)), 1), MOST_VALID)
    classes = tuple(sorted({name for item in items for name in item.labels}))
    splits = {"train": items[held:], "valid": items[:held], "test": items[:held]}  # nothing is reported of it
    return DataSet("FSD50K and AudioSet", "detection", RATE, SECONDS, classes, splits)


def pretrained(name: str, data: DataSet, tuning: Tuning, results: Path, threads: int) -> Path:
    """The folder with the weights of the baseline `name` after training on `data`, which happens only once."""
    folder = place_of(results, f"pretrained {name}", [data.fingerprint, tuning])
    with only_run(folder):
        if not (folder / WEIGHTS_FILE).is_file():
            tagger, _, _ = train_network(
                partial(open_baseline, name, RATE), data, tuning, folder / WORK_FOLDER, threads
            )
            save_weights(tagger.body, folder)
        shutil.rmtree(folder / WORK_FOLDER, ignore_errors=True)
    return folder


def _fsd50k(listing: Path) -> dict[Path, str]:
    try:
        with listing.open(encoding="utf-8-sig", newline="") as file:
            labels = {row["fname"]: row["mids"] for row in csv.DictReader(file)}
    except (KeyError, ValueError, csv.Error) as error:
        raise WildearError(f"{listing} is not FSD50K's list as published ({error}): download it again.") from error
    if not (audio := listing.parent.with_name("FSD50K.dev_audio")).is_dir():
        raise WildearError(f"{audio} is missing: unpack FSD50K's development audio there.")
    found = {each.path: labels[each.path.stem] for each in find_recordings(audio) if each.path.stem in labels}
    if len(found) < len(labels):
        warn(f"{len(labels) - len(found):,} of the {len(labels):,} clips of {listing} are not on disk.")
    return found


def _audioset(listing: Path) -> Iterator[tuple[Path, str]]:
    sound = Sound.model_validate({"path": listing.name, "select": AUDIOSET_LISTS[listing.name]})
    files = defaultdict(list)
    for found in collections.segments_on_disk(sound, listing):
        for stem in {found.path.stem, found.path.stem.removeprefix("Y")}:
            files[stem[: collections.VIDEO_CHARACTERS]].append(found)
    for segment in collections.read_segments(listing):
        if own := collections.file_of(segment, files.get(segment.video, [])):
            yield own.path, segment.labels
