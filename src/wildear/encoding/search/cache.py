"""The index on disk: one archive of plain arrays, which is whole or absent and can always be made again."""

import hashlib
import json
import os
import zipfile
from contextlib import ExitStack, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from wildear.encoding.search.contents import Contents, file_states, updated
from wildear.encoding.search.metric import Coder, Metric
from wildear.encoding.search.rows import Listed
from wildear.encoding.store import Store, Stored
from wildear.errors import warn
from wildear.files import atomic, sweeping
from wildear.models.download import cache_folder

FORMAT_VERSION = 1
INDEX_FOLDER = "search-index"
INDEX_FILE = "index.npz"


def current_contents(store: Store, threads: int) -> Contents:
    """What is saved if the store has not changed since, and otherwise that brought up to date and saved."""
    contents, is_current = _saved(store)
    if contents and is_current:
        return contents
    with ExitStack() as stack:
        folder = _claim(store, stack)
        del contents
        contents, is_current = _saved(store)  # another process may have done the work meanwhile
        if contents and is_current:
            return contents
        contents = updated(store, contents, threads)
        try:
            _save(folder / INDEX_FILE, store, contents)
        except OSError as error:
            warn(f"The index cannot be saved in {folder} ({error.strerror}), so the next search will be slow too.")
        return contents


def forget(store: Store) -> None:
    for folder in _folders(store):
        with suppress(OSError):
            (folder / INDEX_FILE).unlink()


def _folders(store: Store) -> tuple[Path, Path]:
    """The store's own, and one in the user's cache for a store that cannot be written to."""
    name = hashlib.sha256(os.fsencode(store.folder.resolve())).hexdigest()[:16]
    return store.folder / INDEX_FOLDER, cache_folder() / INDEX_FOLDER / name


def _claim(store: Store, stack: ExitStack) -> Path:
    for folder in _folders(store):
        with suppress(OSError):
            stack.enter_context(sweeping([folder]))
            break
    return folder


def _saved(store: Store) -> tuple[Contents | None, bool]:
    states, stale = file_states(store), None
    for folder in _folders(store):
        if contents := _load(folder / INDEX_FILE, store):
            if contents.states == states:
                return contents, True
            stale = contents
    return stale, False


def _identity(store: Store) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, "settings": vars(replace(store.settings, encoder=""))}


def _save(path: Path, store: Store, contents: Contents) -> None:
    files = [vars(each) | {"stored": vars(each.stored)} for each in contents.files]
    header = json.dumps({"identity": _identity(store), "files": files}).encode()
    arrays: dict[str, Any] = {"header": np.frombuffer(header, np.uint8), "rows": contents.rows, "codes": contents.codes}
    arrays["code_axes"] = contents.coder.axes
    for prefix, metric in (("metric", contents.metric), ("coder", contents.coder.metric)):
        arrays |= {f"{prefix}_{name}": array for name, array in vars(metric).items()}
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)


def _load(path: Path, store: Store) -> Contents | None:
    def array(name: str) -> Any:
        with archive.open(f"{name}.npy") as member:
            values = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # its checksum is compared at its end
            return values

    def metric(prefix: str) -> Metric:
        return Metric(*(array(f"{prefix}_{field.name}") for field in fields(Metric)))

    with suppress(Exception), zipfile.ZipFile(path) as archive:  # damage raises errors of a dozen kinds
        header = json.loads(array("header").tobytes())
        if header["identity"] == _identity(store):
            files = [Listed(**each | {"stored": Stored(**each["stored"])}) for each in header["files"]]
            coder = Coder(metric("coder"), array("code_axes"))
            return Contents(files, array("rows"), metric("metric"), coder, array("codes"))
    return None
