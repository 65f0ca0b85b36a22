"""The model's folder: whose run it holds, and what goes into it at the end."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from wildear.errors import WildearError
from wildear.files import atomic, write_text
from wildear.learning.denoiser.material import Material
from wildear.models.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE, WORK_FOLDER, ModelCard, read_card
from wildear.recordings.identity import content_digest
from wildear.workflows.adapt.choices import teacher_fingerprint
from wildear.workflows.loading import model_fingerprint


def run_fingerprint(material: Material, start: Path | None) -> str:
    """Changes with all that would change the result."""

    groups = (material.calls, material.noise, material.impulses)
    digests = {path: content_digest(path) for path in {piece.path for pieces in groups for piece in pieces}}
    files = {
        f"{kind} {piece.source.name} {piece.name} {piece.start} {piece.end}": digests[piece.path]
        for kind, pieces in enumerate(groups)
        for piece in pieces
    }
    models = [teacher_fingerprint(material.recipe.teacher), start and model_fingerprint(start)]
    facts = [material.recipe.model_dump(exclude={"workers"}), files, models]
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


def publish(student: Path, folder: Path, material: Material, start: Path | None, record: dict[str, Any]) -> None:
    recipe = material.recipe
    chosen = start if start and record["held_out"]["helped"] is False else student
    inherited = read_card(start).terms if start else ""
    card: ModelCard = replace(
        read_card(chosen),
        name=recipe.name or folder.resolve().name,
        terms=recipe.terms or f"Those of the recordings that it learned from. {inherited}".strip(),
        training={"recipe": recipe.model_dump(mode="json"), **record},
    )
    contents = {name: (chosen / name).read_bytes() for name in (GRAPH_FILE, WEIGHTS_FILE)}
    for name, content in contents.items():
        with atomic(folder / name) as partial:
            partial.write_bytes(content)
    card.write(folder)
    shutil.rmtree(material.folder)
