"""Which outputs a job may write, and which it need not.

Each output carries a stamp in its own metadata, so an output folder can be moved, thinned or merged without any index.
"""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wildear.errors import WildearError, warn
from wildear.recordings.find import Found, Inputs, as_paths, disk_key, find_recordings
from wildear.recordings.identity import content_digest, reader_revision, recorder_marks
from wildear.recordings.metadata.stored import read_stored_headers
from wildear.recordings.writer import read_note

_STAMP = re.compile(r"\[(\w{8})-(\w{8})-(\w{8})-(\w{8})\]$")


@dataclass(frozen=True)
class Stamp:
    """Short hashes of how an output was made, and from what."""

    settings: str
    content: str
    modified: str
    origin: str
    """The input's path, its recorder and its start time: every memory card is mounted at the same path."""
    former_origin: str = field(default="", compare=False)
    """The same without the start time, as version 0.1 stamped it."""
    modified_ns: int = field(default=0, compare=False)
    has_serial: bool = field(default=False, compare=False)

    @staticmethod
    def of(recording: Path, settings: str) -> "Stamp":
        stored = read_stored_headers(recording)
        serial, start = recorder_marks(stored)
        place, modified = f"{os.path.abspath(recording)} {serial}", recording.stat().st_mtime_ns  # noqa: PTH100
        facts = (settings + reader_revision(stored), content_digest(recording), str(modified), place + start)
        settings, content, when, origin = map(_short_hash, facts)
        return Stamp(settings, content, when, origin, _short_hash(place), modified, bool(serial))

    def __str__(self) -> str:
        return f"[{self.settings}-{self.content}-{self.modified}-{self.origin}]"

    def is_current(self, output: Path, note: str | None, *, overwrite: bool) -> bool:
        """Whether an existing output with this note is up to date. If it is not ours to replace, raise."""
        match = _STAMP.search(note or "")
        found = Stamp(match[1], match[2], match[3], match[4]) if match else None
        # Recorders at different sites write the same names, and one site's results must not replace another's.
        if found and (found.content == self.content or self._is_edit_of(found, output)):
            return replace(found, origin=self.origin) == self
        if overwrite:
            return False
        cause = "was made from another recording" if found else "was not written by wildear"
        raise WildearError(f"{output} {cause}: choose another folder, or add --overwrite.")

    def _is_edit_of(self, found: "Stamp", output: Path) -> bool:
        """Without a serial number, time tells: an edit is newer than the output, and a second card's file older."""
        if found.origin not in (self.origin, self.former_origin):
            return False
        return self.has_serial or not output.is_file() or self.modified_ns >= output.stat().st_mtime_ns


def _short_hash(fact: str) -> str:
    return hashlib.sha256(os.fsencode(fact)).hexdigest()[:8]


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
