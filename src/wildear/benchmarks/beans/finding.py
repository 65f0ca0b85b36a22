"""Which data sets lie in the folders that a user gives."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from wildear.benchmarks.beans.data import DataSet
from wildear.benchmarks.beans.folders import read_folder
from wildear.benchmarks.beans.published import PUBLISHED
from wildear.errors import WildearError
from wildear.recognition.labels.folders import manifests_in
from wildear.recognition.labels.splits import split_named

LEVELS = 2  # of subfolders that are searched


def find_sets(
    folders: Sequence[Path], names: Sequence[str] = (), *, window: float | None = None, label_column: str | None = None
) -> list[DataSet]:
    """All that are there, or those that are named. `window` and `label_column` leave published sets as they are."""
    readers: dict[str, Callable[[], DataSet]] = {}
    for folder in dict.fromkeys(each.resolve() for each in folders):
        if not folder.is_dir():
            raise WildearError(f"{folder} is not a folder: give BEANS's data folder, or a labelled one.")
        if not (found := list(_sets(folder, LEVELS, partial(read_folder, window=window, label_column=label_column)))):
            raise WildearError(
                f"{folder} holds no data set: give BEANS's data folder, a folder whose labels.csv has the columns "
                "path, label and split, or one with train and test subfolders."
            )
        for name, reader in found:
            if name in readers and (not names or name in names):
                raise WildearError(f"Two data sets are called {name}: rename one folder, or run them apart.")
            readers[name] = reader
    if unknown := [name for name in names if name not in readers]:
        raise WildearError(f"There is no data set {unknown[0]!r} here: choose from {', '.join(readers)}.")
    return [readers[name]() for name in dict.fromkeys(names or readers)]


def _sets(folder: Path, levels: int, read: Callable[[Path], DataSet]) -> Iterator[tuple[str, Callable[[], DataSet]]]:
    for data in (folder, folder / "data", folder.parent):
        published = [each for each in PUBLISHED if each.is_in(data)]
        if data == folder.parent:
            published = [each for each in published if each.manifest.startswith(f"{folder.name}/")]
        if published:
            yield from ((each.name, partial(each.read, data)) for each in published)
            return
    subfolders = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))
    if manifests_in(folder) or any(split_named(path.name) == "test" for path in subfolders):
        yield folder.name, partial(read, folder)
    elif levels:
        for subfolder in subfolders:
            yield from _sets(subfolder, levels - 1, read)
