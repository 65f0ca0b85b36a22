"""The model's folder: what tells its run from another, and what goes into it at the end."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from wildear.files import atomic
from wildear.learning.denoiser.material import Material
from wildear.models.card import GRAPH_FILE, WEIGHTS_FILE, ModelCard, read_card
from wildear.workflows.adapt.choices import teacher_fingerprint
from wildear.workflows.loading import model_fingerprint
from wildear.workflows.training_folder import clear, run_fingerprint


def adapt_fingerprint(material: Material, start: Path | None) -> str:
    models = [teacher_fingerprint(material.recipe.teacher), start and model_fingerprint(start)]
    return run_fingerprint(material.recipe, (material.calls, material.noise, material.impulses), models)


def publish(student: Path, folder: Path, material: Material, start: Path | None, record: dict[str, Any]) -> None:
    recipe = material.recipe
    chosen = start if start and record["held_out"]["helped"] is False else student
    first = read_card(start) if start else None
    inherited = first.terms if first else ""
    card: ModelCard = replace(
        read_card(chosen),
        name=recipe.name or folder.resolve().name,
        terms=recipe.terms or f"Those of the recordings that it learned from. {inherited}".strip(),
        training={"recipe": recipe.model_dump(mode="json"), "started_from": first and first.name, **record},
    )
    contents = {name: (chosen / name).read_bytes() for name in (GRAPH_FILE, WEIGHTS_FILE)}
    for name, content in contents.items():
        with atomic(folder / name) as partial:
            partial.write_bytes(content)
    card.write(folder)
    clear(material.folder)
