"""The model's folder: whose run it holds, and what goes into it at the end."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from wildear.learning.encoder.curves import plot_curves
from wildear.learning.encoder.material import Material
from wildear.learning.encoder.stages import Run, load_encoder_network
from wildear.learning.encoder_export import save_encoder
from wildear.learning.hardware import once, processes
from wildear.learning.networks.encoder import EncoderNetwork
from wildear.models.card import WEIGHTS_FILE, read_card
from wildear.recordings.identity import content_digest
from wildear.workflows.pretrain.choices import find_encoders, student_card
from wildear.workflows.training_folder import claim, run_fingerprint

CURVES_FILE = "training.png"


def train_into(folder: Path, material: Material, *, overwrite: bool) -> None:
    recipe = material.recipe
    with processes().main_process_first():
        encoders = find_encoders(recipe)
        card = student_card(recipe, encoders[0], folder.resolve().name)
        weights = [each and content_digest(each / WEIGHTS_FILE) for each in encoders]
        fingerprint = run_fingerprint(recipe, (material.sounds, material.noise), weights)
        is_finished = claim(folder, fingerprint, overwrite=overwrite)
    if not is_finished:
        run = Run(material, card, *encoders)
        network, stages = run.train()
        record = {"recipe": recipe.model_dump(mode="json"), "stages": stages, "fingerprint": fingerprint}
        once(lambda: _publish(run, network, record, folder))


def _publish(run: Run, network: EncoderNetwork, record: dict[str, Any], folder: Path) -> None:
    for earlier in map(run.stage_folder, range(1, run.recipe.stages)):
        card = replace(read_card(earlier), name=f"{run.card.name}-{earlier.name}")
        save_encoder(load_encoder_network(earlier), card, folder / earlier.name)
    if record["stages"]:
        plot_curves(record["stages"], folder / CURVES_FILE)
    save_encoder(network, replace(run.card, training=record), folder)
    shutil.rmtree(run.material.folder)
