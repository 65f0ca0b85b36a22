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


def claim(folder: Path, fingerprint: str, *, overwrite: bool) -> bool:
    """Make the folder ready for this run, and return whether it already holds its result."""
    work = folder / WORK_FOLDER
    marker = work / "fingerprint.txt"
    if folder.exists() and not folder.is_dir():
        raise WildearError(f"{folder} is a file: give a folder for the model.")
    if marker.is_file() and marker.read_text(encoding="utf-8") == fingerprint:
        return False
    if not overwrite:
        if (folder / CARD_FILE).exists() and read_card(folder).training.get("fingerprint") == fingerprint:
            return True
        if any((folder / name).exists() for name in (CARD_FILE, GRAPH_FILE, WEIGHTS_FILE)):
            raise WildearError(f"{folder} holds another model: choose another folder, or add --overwrite.")
        if any(work.glob("*.safetensors")):
            raise WildearError(
                f"{folder} holds an unfinished run with other recordings or settings: "
                "repeat its command to resume it, or add --overwrite."
            )
    if marker.is_file():
        shutil.rmtree(work)
    write_text(marker, fingerprint)
    return False
