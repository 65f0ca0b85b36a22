"""Which outputs a job may write, and which it need not.

Each output carries a stamp in its own metadata, so an output folder can be moved, thinned or merged without any index.
"""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wildear.errors import WildearError
from wildear.recordings.find import disk_key

_STAMP = re.compile(r"\[(\w{8})-(\w{8})-(\w{8})\]$")


@dataclass(frozen=True)
class Stamp:
    """Short hashes of how an output was made, from what, and where that lay."""

    settings: str
    content: str
    place: str

    @staticmethod
    def of(recording: Path, settings: str) -> "Stamp":
        status = recording.stat()
        facts = (settings, f"{status.st_size} {status.st_mtime_ns}", os.path.abspath(recording))  # noqa: PTH100
        return Stamp(*(hashlib.sha256(os.fsencode(fact)).hexdigest()[:8] for fact in facts))

    def __str__(self) -> str:
        return f"[{self.settings}-{self.content}-{self.place}]"

    def is_current(self, output: Path, note: str | None, *, overwrite: bool) -> bool:
        """Whether an existing output with this note is up to date. If it is not ours to replace, raise."""
        match = _STAMP.search(note or "")
        found = Stamp(*match.groups()) if match else None
        if overwrite and not (found and found.place == self.place):
            return False
        if not found:
            raise WildearError(f"{output} was not written by wildear: choose another folder, or add --overwrite.")
        # Recorders at different sites write the same names, and one site's results must not replace another's.
        if found.content != self.content and found.place != self.place:
            raise WildearError(f"{output} was made from another recording: choose another folder, or add --overwrite.")
        return (found.settings, found.content) == (self.settings, self.content)


def check_outputs(pairs: Sequence[tuple[Path, Path]]) -> None:
    """Stop if, among these `(input, output)` pairs, an output is an input or is claimed twice."""
    real_folders = {folder: folder.resolve() for folder in {path.parent for pair in pairs for path in pair}}

    def key(path: Path) -> str:
        return disk_key(str(real_folders[path.parent] / path.name))

    inputs = {key(source) for source, _ in pairs}
    inputs |= {disk_key(str(source.resolve())) for source, _ in pairs if source.is_symlink()}
    owners: dict[str, Path] = {}
    for source, output in pairs:
        if key(output) in inputs and output.exists():
            raise WildearError(f"{output} is one of the recordings, which are never replaced: choose another folder.")
        if (other := owners.setdefault(key(output), source)) != source:
            raise WildearError(f"{other} and {source} would both be written as {output}: rename one of them.")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WildearError(f"The folder {folder} cannot be made ({error.strerror}): choose another.") from error
