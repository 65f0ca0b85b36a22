"""What has been classified so far, in a hidden folder beside the table, so that a rerun does only what is missing.

Each worker adds lines to a file of its own as it goes, and the end of a run gathers them into one.
"""

import json
import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from wildear import files

FORMAT_VERSION = 1
GATHERED = "0.jsonl"


class Entry(NamedTuple):
    path: str
    stamp: str
    answers: list[Any]


@dataclass(frozen=True)
class Journal:
    table: Path

    @property
    def folder(self) -> Path:
        return self.table.with_name(f".{self.table.name}.progress")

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


def _line(entry: Entry) -> str:
    return json.dumps([FORMAT_VERSION, *entry]) + "\n"
