"""Which split a row, a manifest or a folder stands for."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from wildear.annotations.text import is_missing
from wildear.errors import WildearError
from wildear.recognition.labels.records import Split
from wildear.recognition.labels.wording import some

_SPELLINGS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "valid": "valid",
    "val": "valid",
    "validation": "valid",
    "dev": "valid",
    "test": "test",
    "testing": "test",
}


def split_named(name: str) -> Split | None:
    return _SPELLINGS.get(name.strip().casefold())


def split_of_manifest(path: Path) -> Split | None:
    """From `test.jsonl` or `annotations.test.csv`."""
    return split_named(path.stem.rpartition(".")[2])


def split_of_folders(folders: Sequence[str]) -> Split | None:
    return next(filter(None, map(split_named, reversed(folders))), None)


def read_splits(source: Path, cells: Sequence[str]) -> list[Split | None]:
    if odd := Counter(cell for cell in cells if not split_named(cell) and not is_missing(cell)):
        values = some(f"{cell!r} ({count})" for cell, count in odd.items())
        raise WildearError(f"{source} has rows whose split is {values}: write train, valid or test, or leave it empty.")
    return [split_named(cell) for cell in cells]
