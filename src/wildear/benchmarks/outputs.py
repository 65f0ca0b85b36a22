"""Writing a data set's folder: keep what is up to date, replace only our own, and leave nothing stale behind."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wildear.errors import WildearError
from wildear.files import write_text
from wildear.recordings.writer import read_note

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """What wildear recorded of a folder. None if another program made it."""
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return None
    if not isinstance(manifest, dict) or not {"made_by", "format_version"} <= manifest.keys():
        return None
    if manifest["format_version"] != FORMAT_VERSION:
        raise WildearError(f"{folder} has format version {manifest['format_version']}: update wildear to use it.")
    return manifest


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    command: str
    overwrite: bool

    def note(self, *recipe: object) -> str:
        """The note for a clip, which changes with anything that the clip is made from."""
        return f"{self.command} {hashlib.sha256(json.dumps([FORMAT_VERSION, *recipe]).encode()).hexdigest()[:16]}"

    def check(self, *, table: Path, clips: Iterable[Path]) -> None:
        """Stop before anything is written if a file of someone else's is in the way."""
        if self.overwrite:
            return
        is_ours = (read_manifest(self.path) or {}).get("made_by") == f"wildear {self.command}"
        foreign = [path for path in (self.path / MANIFEST, table) if path.exists() and not is_ours]
        foreign += [clip for clip in clips if clip.exists() and not self._owns(clip)]
        if foreign:
            raise WildearError(
                f"{foreign[0]} was not written by `wildear {self.command}`: choose another folder, or add --overwrite."
            )

    def write_manifest(self, settings: Mapping[str, Any]) -> None:
        manifest = {"format_version": FORMAT_VERSION, "made_by": f"wildear {self.command}", **settings}
        write_text(self.path / MANIFEST, json.dumps(manifest, indent=2) + "\n")

    def remove_stale(self, folder: Path, *, keep: Iterable[Path]) -> None:
        for clip in set(folder.rglob("*.wav")) - set(keep):
            if self._owns(clip):
                clip.unlink()

    def _owns(self, clip: Path) -> bool:
        return (read_note(clip) or "").startswith(f"{self.command} ")


def check_apart(inputs: Iterable[Path], written: Iterable[Path]) -> None:
    """Refuse inputs that lie in a folder that is about to be written to."""
    places = [folder.resolve() for folder in written]
    for path in inputs:
        if any(map(path.resolve().is_relative_to, places)):
            raise WildearError(f"{path} is an input and lies where the output goes: choose another output folder.")
