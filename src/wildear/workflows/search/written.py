"""Which files a search has written, so that the next one can tell them from a person's work."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wildear.files import write_text
from wildear.models.download import file_digest

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Written:
    """A hidden file beside a table of hits, with the digests of that table and of its clips."""

    table: Path

    def unedited(self) -> set[Path]:
        """Those that are still there, byte for byte. Without a readable record, none."""
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            record = json.loads(self._record.read_bytes())
            if record["format_version"] == FORMAT_VERSION:
                digests = {self.table.with_name(name): digest for name, digest in record["files"].items()}
                return {path for path, digest in digests.items() if path.is_file() and file_digest(path) == digest}
        return set()

    def note(self, paths: Iterable[Path]) -> None:
        files = {path.name: file_digest(path) for path in sorted(paths)}
        write_text(self._record, json.dumps({"format_version": FORMAT_VERSION, "files": files}))

    @property
    def _record(self) -> Path:
        return self.table.with_name(f".{self.table.name}.wildear")
