"""Making a store ready for a run, and keeping it in step with the folders that it was made from."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from wildear.encoding.settings import StoreSettings
from wildear.encoding.store import MANIFEST_FILE, Store, read_stored
from wildear.errors import WildearError, warn
from wildear.recordings.find import Found
from wildear.survey.outputs import make_folder

SET_ASIDE_FOLDER = "set-aside"


def claim(folder: Path, settings: StoreSettings, found: Sequence[Found], *, overwrite: bool) -> Store:
    """Open or begin the store in `folder`. One that holds vectors of other settings is never added to."""
    make_folder(folder)
    with FileLock(folder / ".manifest.lock"):
        store = Store(folder, settings)
        existing = Store.open(folder) if (folder / MANIFEST_FILE).exists() else None
        if existing:
            differences = existing.settings.differences(settings)
            if differences and store.files():
                if not overwrite:
                    raise WildearError(
                        f"{folder} holds vectors made with {'; '.join(differences)}: "
                        "give the same settings, choose another folder, or add --overwrite to replace them all."
                    )
                for file in store.files():
                    file.unlink()
            store = Store(folder, settings, existing.roots)
        return store.with_roots(dict.fromkeys(map(root_of, found)))


def root_of(found: Found) -> Path:
    """The folder that a recording's relative path starts from."""
    return found.path.absolute().parents[len(found.relative.parts) - 1]


def set_aside(store: Store, relatives: Sequence[str]) -> None:
    """Take recordings out of every table and search. Their vectors are kept, since their sound may be gone."""
    for file in filter(Path.exists, map(store.file_of, relatives)):
        make_folder(store.folder / SET_ASIDE_FOLDER)
        file.replace(store.folder / SET_ASIDE_FOLDER / file.name)


def set_aside_removed(store: Store, inputs: Sequence[Path], found: Sequence[Found]) -> None:
    """Of recordings that were in one of the input folders and no longer are.

    A folder in which nothing of the store is left is taken for another memory card, and changes nothing.
    """
    files = set(store.files())
    present = {store.file_of(str(each.relative)): each for each in found}
    revisited = [each.path.resolve() for file, each in present.items() if file in files] if files - set(present) else []
    folders = [path.resolve() for path in inputs if path.is_dir()]
    folders = [folder for folder in folders if any(path.is_relative_to(folder) for path in revisited)]
    removed = []
    for stored in map(read_stored, sorted(files - set(present)) if folders else []):
        if not (origin := Path(stored.origin)).exists() and any(map(origin.is_relative_to, folders)):
            removed.append(stored.path)
    set_aside(store, removed)
    if removed:
        warn(
            f"{len(removed)} recording(s) are gone, such as {removed[0]}: "
            f"their vectors were moved to {store.folder / SET_ASIDE_FOLDER}."
        )
