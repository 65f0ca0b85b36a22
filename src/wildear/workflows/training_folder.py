"""Whose run a model's folder holds."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from wildear.errors import WildearError
from wildear.files import write_text
from wildear.learning.pieces import Piece
from wildear.learning.settings import Settings
from wildear.models.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE, WORK_FOLDER, read_card
from wildear.recordings.identity import content_digest

MARKER_FILE = "fingerprint.txt"


def run_fingerprint(recipe: Settings, groups: Sequence[Sequence[Piece]], models: Sequence[object]) -> str:
    """Changes with all that would change the result."""
    digests = {path: content_digest(path) for path in {piece.path for pieces in groups for piece in pieces}}
    files = {
        f"{kind} {piece.source.name} {piece.name} {piece.start} {piece.end}": digests[piece.path]
        for kind, pieces in enumerate(groups)
        for piece in pieces
    }
    facts = [recipe.model_dump(exclude={"workers"}), files, models]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]


def claim(folder: Path, fingerprint: str, *, overwrite: bool, extras: Sequence[str] = ()) -> bool:
    """Make the folder ready for this run, and return whether it already holds its result.

    `extras` name what the run will write there beside a model's usual files.
    """
    work = folder / WORK_FOLDER
    marker = work / MARKER_FILE
    if folder.exists() and not folder.is_dir():
        raise WildearError(f"{folder} is a file: give a folder for the model.")
    owner = marker.read_text(encoding="utf-8") if marker.is_file() else None
    if owner == fingerprint:
        return False
    if owner == "":
        clear(work)
    if not overwrite:
        if (folder / CARD_FILE).exists() and read_card(folder).training.get("fingerprint") == fingerprint:
            return True
        if any((folder / name).exists() for name in (CARD_FILE, GRAPH_FILE, WEIGHTS_FILE)):
            raise WildearError(f"{folder} holds another model: choose another folder, or add --overwrite.")
        if taken := [name for name in extras if (folder / name).exists()]:
            raise WildearError(f"{folder / taken[0]} would be replaced: choose another folder, or add --overwrite.")
        if any(work.glob("*.safetensors")):
            raise WildearError(
                f"{folder} holds an unfinished run with other recordings or settings, or from another release: "
                "repeat its command with the release that began it, or add --overwrite."
            )
    if owner:
        clear(work)
    write_text(marker, fingerprint)
    return False


def clear(work: Path) -> None:
    """Delete a run's unfinished work. That can take minutes, and until the end an empty marker says that it is void."""
    write_text(marker := work / MARKER_FILE, "")
    for path in set(work.iterdir()) - {marker}:
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    shutil.rmtree(work)
