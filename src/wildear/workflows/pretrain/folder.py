"""The model's folder: whose run it holds, and what goes into it at the end."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from wildear.errors import WildearError
from wildear.learning.encoder.curves import plot_curves
from wildear.learning.encoder.material import Material, Pools
from wildear.learning.encoder.recipe import Recipe
from wildear.learning.encoder.stages import Run, load_encoder_network
from wildear.learning.encoder_export import save_encoder
from wildear.learning.networks.encoder import EncoderNetwork
from wildear.learning.together import by_first
from wildear.models.card import EXACT_GRAPH_FILE, WEIGHTS_FILE, WORK_FOLDER, read_card
from wildear.recordings.identity import content_digest
from wildear.workflows.encoder_folders import ALL_FILES
from wildear.workflows.pretrain.choices import find_encoders, student_card
from wildear.workflows.training_folder import claim, clear, run_fingerprint

CURVES_FILE = "training.png"


def train_into(
    folder: Path, recipe: Recipe, find_material: Callable[[Recipe, Path], Material], *, overwrite: bool
) -> None:
    """Only the first process lists and stores the recordings, which may be millions."""
    encoders = find_encoders(recipe)
    run = Run(folder / WORK_FOLDER, recipe, student_card(recipe, encoders[0], folder.resolve().name), *encoders)

    def begin() -> tuple[str, Pools | None] | None:
        material = find_material(recipe, run.folder)
        weights = [each and content_digest(each / WEIGHTS_FILE) for each in encoders]
        # Like the number of processes, the size of a pass is a matter of the machine, and may change on resuming.
        settings = recipe.model_copy(update={"pass_seconds": recipe.batch_seconds})
        fingerprint = run_fingerprint(settings, (material.sounds, material.noise), weights)
        extras = [EXACT_GRAPH_FILE, CURVES_FILE, *(each.name for each in _earlier_stages(run))]
        if claim(folder, fingerprint, overwrite=overwrite, extras=extras):
            return None
        return fingerprint, material.prepare() if recipe.stages else None

    if begun := by_first(begin):
        fingerprint, pools = begun
        network, stages = run.train(pools)
        record = {"recipe": recipe.model_dump(mode="json"), "stages": stages, "fingerprint": fingerprint}
        by_first(lambda: _publish(run, network, record, folder))


def _earlier_stages(run: Run) -> list[Path]:
    return list(map(run.stage_folder, range(1, run.recipe.stages)))


def _publish(run: Run, network: EncoderNetwork, record: dict[str, Any], folder: Path) -> None:
    _remove_former_stages(run, folder)
    for earlier in _earlier_stages(run):
        card = replace(read_card(earlier), name=f"{run.card.name}-{earlier.name}")
        save_encoder(load_encoder_network(earlier), card, folder / earlier.name)
    if record["stages"]:
        plot_curves(record["stages"], folder / CURVES_FILE)
    save_encoder(network, replace(run.card, training=record), folder)
    clear(run.folder)


def _remove_former_stages(run: Run, folder: Path) -> None:
    """Those of a model that is overwritten would pass for this one's. Any that this run learned from stays."""
    try:
        count = len(read_card(folder).training.get("stages", ()))
    except WildearError:
        return
    for stage in (folder / run.stage_folder(number).name for number in range(1, count)):
        if stage.resolve() not in (run.start, run.units, run.teacher):
            for name in ALL_FILES:
                (stage / name).unlink(missing_ok=True)
            with suppress(OSError):  # it may hold the user's files too
                stage.rmdir()
