"""Which split a row, a manifest or a folder stands for."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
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


def splits_of_inputs(paths: Sequence[Path]) -> dict[Path, Split | None]:
    """Of `train` and `test` given together, the second is held out, also where a shell has listed their contents.

    One folder alone is whatever it is used for, so only folders that tell the paths apart count.
    """
    shared = count_shared(paths)
    folders = {path: (path if path.is_dir() else path.parent).parts[shared:] for path in paths}
    return {path: split_of_folders(own[-2:]) for path, own in folders.items()}  # a split, then perhaps a class


def count_shared(paths: Sequence[Path]) -> int:
    """How many first parts they all have in common. They may be on different drives."""
    columns = zip(*(path.parts for path in paths), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, columns)))


def read_splits(source: Path, cells: Sequence[str]) -> list[Split | None]:
    if odd := Counter(cell for cell in cells if not split_named(cell) and not is_missing(cell)):
        values = some(f"{cell!r} ({count})" for cell, count in odd.items())
        raise WildearError(f"{source} has rows whose split is {values}: write train, valid or test, or leave it empty.")
    return [split_named(cell) for cell in cells]
