"""Which outputs a job may write, and which it need not.

Each output carries a stamp in its own metadata, so an output folder can be moved, thinned or merged without any index.
"""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from wildear.errors import WildearError, warn
from wildear.recordings.find import Found, Inputs, as_paths, disk_key, find_recordings
from wildear.recordings.identity import content_digest, recorder_serial
from wildear.recordings.writer import read_note

_STAMP = re.compile(r"\[(\w{8})-(\w{8})-(\w{8})-(\w{8})\]$")


@dataclass(frozen=True)
class Stamp:
    """Short hashes of how an output was made, and from what."""

    settings: str
    content: str
    modified: str
    origin: str
    """The input's path and its recorder: every memory card is mounted at the same path."""

    @staticmethod
    def of(recording: Path, settings: str) -> "Stamp":
        origin = f"{os.path.abspath(recording)} {recorder_serial(recording)}"  # noqa: PTH100
        facts = (settings, content_digest(recording), str(recording.stat().st_mtime_ns), origin)
        return Stamp(*(hashlib.sha256(os.fsencode(fact)).hexdigest()[:8] for fact in facts))

    def __str__(self) -> str:
        return f"[{'-'.join(astuple(self))}]"

    def is_current(self, output: Path, note: str | None, *, overwrite: bool) -> bool:
        """Whether an existing output with this note is up to date. If it is not ours to replace, raise."""
        match = _STAMP.search(note or "")
        found = Stamp(*match.groups()) if match else None
        # Recorders at different sites write the same names, and one site's results must not replace another's.
        if found and (found.content == self.content or found.origin == self.origin):
            return replace(found, origin=self.origin) == self
        if overwrite:
            return False
        cause = "was made from another recording" if found else "was not written by wildear"
        raise WildearError(f"{output} {cause}: choose another folder, or add --overwrite.")


def find_originals(inputs: Inputs, *, exclude: Path | None = None) -> list[Found]:
    """`find_recordings`, less any outputs of earlier jobs that lie in a folder among other recordings."""
    paths = as_paths(inputs)
    found, named = find_recordings(paths, exclude=exclude), set(paths)
    outputs = {each.path for each in found if each.path not in named and _STAMP.search(read_note(each.path) or "")}
    if not 0 < len(outputs) < len(found):
        return found
    warn(f"Left out {len(outputs)} file(s) that wildear has denoised, such as {min(outputs)}.")
    return [each for each in found if each.path not in outputs]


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
