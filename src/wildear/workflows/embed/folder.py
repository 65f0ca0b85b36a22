"""Making a store ready for a run, and keeping it in step with the folders that it was made from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from wildear.encoding.settings import StoreSettings
from wildear.encoding.store import MANIFEST_FILE, Store, files_in
from wildear.encoding.stored import Stored, read_settings, read_stored
from wildear.errors import WildearError, warn
from wildear.recordings.find import Found
from wildear.recordings.identity import content_digest
from wildear.survey.outputs import make_folder

SET_ASIDE_FOLDER = "set-aside"


def claim(folder: Path, settings: StoreSettings, found: Sequence[Found], *, overwrite: bool) -> Store:
    """Open or begin the store in `folder`. One that holds vectors of other settings is never added to."""
    existing = Store.open(folder) if (folder / MANIFEST_FILE).exists() else _without_manifest(folder)
    if existing and (differences := existing.settings.differences(settings)) and (files := existing.files()):
        if not overwrite:
            raise WildearError(
                f"{folder} holds vectors made with {'; '.join(differences)}: "
                "give the same settings, choose another folder, or add --overwrite to replace them all."
            )
        for file in files:
            file.unlink()
    return Store(folder, settings, existing.roots if existing else ()).with_roots(dict.fromkeys(map(root_of, found)))


def _without_manifest(folder: Path) -> Store | None:
    for file in files_in(folder):
        with suppress(WildearError):
            return Store(folder, read_settings(file))
    return None


def root_of(found: Found) -> Path:
    """The folder that a recording's relative path starts from."""
    return found.path.absolute().parents[len(found.relative.parts) - 1]


def set_aside(store: Store, files: Iterable[Path]) -> None:
    """Take vectors out of every table and search. They are kept, since their sound may be gone."""
    for file in files:
        make_folder(store.folder / SET_ASIDE_FOLDER)
        with suppress(FileNotFoundError):
            file.replace(store.folder / SET_ASIDE_FOLDER / file.name)


class Inventory:
    """What a store holds before a run, beside the recordings that the run has found."""

    def __init__(self, store: Store, inputs: Sequence[Path], found: Sequence[Found]) -> None:
        self._store = store
        self._digest = cache(_digest)
        self._files = {each: store.file_of(str(each.relative)) for each in found}
        self._held: dict[Path, Stored | None] = dict.fromkeys(store.files())
        for file in self._held:
            with suppress(OSError, WildearError):  # what is damaged stays None
                self._held[file] = read_stored(file)

        folders = {path for path in inputs if path.is_dir()}
        self._by_folder: dict[Path | None, list[Found]] = defaultdict(list)
        for each in found:
            self._by_folder[next((parent for parent in each.path.parents if parent in folders), None)].append(each)
        self._known = {folder: self._collections(members) for folder, members in self._by_folder.items()}

    def stored(self, found: Found) -> Stored | None:
        return self._held.get(self._files[found])

    def collections(self) -> Mapping[Found, str]:
        """That of a folder's earlier recordings, or a new one if none of them is there."""
        return {
            each: min(self._known[folder], default="") or self._digest(members[0].path)[:16]
            for folder, members in self._by_folder.items()
            for each in members
        }

    def tidy(self, left_out: Sequence[Found]) -> None:
        """Set aside the vectors of recordings that are gone, go by another name now, or are `left_out` of this run."""
        present = set(self._files.values())
        others = {file: stored for file, stored in self._held.items() if file not in present}
        damaged = [file for file, stored in others.items() if stored is None]
        renamed = {self._digest(each.path): each.path for each in self._files if others and not self.stored(each)}
        gone = {
            file: stored.path
            for file, stored in others.items()
            if stored and (self._is_removed(stored) or _is_renamed(stored, renamed))
        }
        unlabelled = {self._files[each]: each.relative for each in left_out if self._is_own(each)}
        reasons: dict[str, Mapping[Path, object]] = {
            "are gone or have another path": gone,
            "have lost their table": unlabelled,
            "have a damaged file of vectors": {file: file.name for file in damaged},
        }
        for reason, names in reasons.items():
            set_aside(self._store, names)
            if names:
                warn(
                    f"{len(names)} recording(s) {reason}, such as {next(iter(names.values()))}: "
                    f"their old vectors were moved to {self._store.folder / SET_ASIDE_FOLDER}."
                )

    def _collections(self, members: list[Found]) -> set[str]:
        known: set[str] = set()
        for each in members:
            stored = self.stored(each)
            if stored and stored.collection not in known and stored.digest == self._digest(each.path):
                known.add(stored.collection)
        return known

    def _is_removed(self, stored: Stored) -> bool:
        for folder, members in self._by_folder.items():
            if folder and stored.collection in self._known[folder]:
                path = root_of(members[0]) / stored.path
                if path.is_relative_to(folder.absolute()) and not path.exists():
                    return True
        return False

    def _is_own(self, found: Found) -> bool:
        """Whether the vectors under its name are its own, and not those of another site's recording."""
        if not (stored := self.stored(found)):
            return False
        return stored.digest == self._digest(found.path) or stored.origin == str(found.path.resolve())


def _is_renamed(stored: Stored, new: Mapping[str, Path]) -> bool:
    origin = Path(stored.origin)
    return stored.digest in new and (not origin.exists() or origin == new[stored.digest].resolve())


def _digest(path: Path) -> str:
    with suppress(OSError):  # the run itself names the files that cannot be read
        return content_digest(path)
    return ""
