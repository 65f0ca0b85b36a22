"""What has been classified so far, in a hidden folder beside the table, so that a rerun does only what is missing.

Each worker adds lines to a file of its own as it goes, and the end of a run gathers them into one.
"""

import hashlib
import json
import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from wildear import files
from wildear.errors import WildearError

FORMAT_VERSION = 1
GATHERED, WRITTEN = "0.jsonl", "tables.sha256"


class Entry(NamedTuple):
    path: str
    stamp: str
    answers: list[Any]


@dataclass(frozen=True)
class Journal:
    table: Path

    @property
    def folder(self) -> Path:
        return self.table.with_name(f".{self.table.name}.wildear")

    def read(self) -> dict[str, Entry]:
        entries = {}
        for file in sorted(self.folder.glob("*.jsonl")):
            for line in file.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a line that a kill cut short is done again
                    version, *fields = json.loads(line)
                    if version == FORMAT_VERSION:
                        entries[fields[0]] = Entry(*fields)
        return entries

    def add(self, entry: Entry) -> None:
        if self.folder.is_dir():  # a cluster's machines may not see it, and their results still come back
            name = f"{files.owner}-{os.getpid()}-{threading.get_native_id()}.jsonl"
            with (self.folder / name).open("a", encoding="utf-8") as file:
                file.write(_line(entry))

    def gather(self, entries: Iterable[Entry]) -> None:
        files.write_text(self.folder / GATHERED, "".join(map(_line, entries)))
        for file in self.folder.glob("*.jsonl"):
            if file.name != GATHERED:
                file.unlink()

    def check_table(self) -> None:
        """Stop if the table is not just as wildear wrote it: it may hold a person's corrections."""
        written = self.folder / WRITTEN
        if self.table.exists() and not (written.is_file() and _digest(self.table) in written.read_text("utf-8")):
            raise WildearError(
                f"{self.table} was not written by wildear, or has been edited: choose another name, or add --overwrite."
            )

    def publish(self, draft: Path) -> None:
        """The old table stays known too, in case the run ends before the new one is in its place."""
        known = [_digest(path) for path in (self.table, draft) if path.exists()]
        files.write_text(self.folder / WRITTEN, "\n".join(known))


def _line(entry: Entry) -> str:
    return json.dumps([FORMAT_VERSION, *entry]) + "\n"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
