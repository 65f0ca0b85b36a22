"""Telling the tables that wildear wrote from those that a person made or edited, by their digests."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from wildear.errors import WildearError
from wildear.files import atomic, write_text

FORMAT_VERSION = 1
Known = Mapping[str, Sequence[str]]
"""By name, the digests that a table had when wildear wrote it, newest first."""


class ForeignTableError(WildearError):
    def __init__(self, table: Path) -> None:
        super().__init__(
            f"{table} was not written by wildear, or has been edited since: "
            "move it, choose another output, or add --overwrite."
        )


def digest_of(table: Path) -> str | None:
    if not table.is_file():
        return None
    with table.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def is_foreign(table: Path, known: Sequence[str]) -> bool:
    """Whether it exists, and has none of the digests that wildear gave it."""
    return digest_of(table) not in (None, *known)


def write_guarded(
    table: Path, write: Callable[[Path], None], known: Sequence[str], note: Callable[[list[str]], None], overwrite: bool
) -> None:
    """`note` saves the new and the old digest before the rename, so that the table is ours whenever a run is killed.

    It gets none if the table is someone else's.
    """
    with atomic(table) as partial:
        write(partial)
        new, old = digest_of(partial), digest_of(table)
        if old not in (None, new, *known) and not overwrite:
            note([])
            raise ForeignTableError(table)
        note(list(dict.fromkeys(filter(None, (new, old if old in known else None)))))


def unedited(folder: Path, known: Known) -> set[Path]:
    """Those that are still there, byte for byte."""
    inside = (name for name in known if not PurePosixPath(name).is_absolute() and ".." not in Path(name).parts)
    return {folder / name for name in inside if digest_of(folder / name) in known[name]}


def remove_unedited(folder: Path, known: Known) -> None:
    for table in unedited(folder, known):
        table.unlink()


@dataclass(frozen=True)
class Written:
    """A hidden file beside a lone table, with the digests of that table and of any files that go with it."""

    table: Path
    command: str | None = None
    """One command does not replace another's table. None asks about them all."""

    def unedited(self) -> set[Path]:
        return unedited(self.table.parent, self._known())

    def check(self, *, overwrite: bool) -> None:
        """Stop, before any work is done, if the table may hold a person's work."""
        if not overwrite and is_foreign(self.table, self._known().get(self.table.name, ())):
            raise ForeignTableError(self.table)

    def write(self, write: Callable[[Path], None], *, overwrite: bool) -> None:
        """`write` is given a path beside the table."""
        name = self.table.name

        def note(digests: list[str]) -> None:
            if digests:
                self._save({name: digests})

        try:
            write_guarded(self.table, write, self._known().get(name, ()), note, overwrite)
        except OSError as error:
            raise WildearError(
                f"{self.table} cannot be written ({error.strerror}): "
                "close any program that has it open, or choose another output."
            ) from error

    def note(self, paths: Iterable[Path]) -> None:
        """Take these files in the table's folder, as they are now, for wildear's own."""
        self._save({path.name: [digest] for path in sorted(paths) if (digest := digest_of(path))})

    def _known(self) -> Known:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            record = json.loads(self._record.read_bytes())
            if record["format_version"] == FORMAT_VERSION and self.command in (None, record["command"]):
                return {name: list(digests) for name, digests in record["files"].items()}
        return {}

    def _save(self, known: Known) -> None:
        write_text(
            self._record, json.dumps({"format_version": FORMAT_VERSION, "command": self.command, "files": known})
        )

    @property
    def _record(self) -> Path:
        return self.table.with_name(f".{self.table.name}.wildear")
