"""A fine-tuned model's folder: its unfinished run, and the encoder inside it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wildear.errors import WildearError
from wildear.models.card import CARD_FILE, WORK_FOLDER, read_card
from wildear.recognition.classifier import OWN_ENCODER, Classifier
from wildear.recognition.detection.detector import Detector
from wildear.workflows import training_folder
from wildear.workflows.encoder_folders import holds
from wildear.workflows.train import folder as probe_folder

EXAMPLES_FILE = "examples.f16"


def claim(folder: Path, start: Path, marks: dict[str, str], *, overwrite: bool) -> bool:
    """Make the folder ready for this run, and return whether it already holds its result."""
    own, work = folder / OWN_ENCODER, folder / WORK_FOLDER
    if start.resolve().is_relative_to(folder.resolve()):
        raise WildearError(f"{folder} holds the encoder that fine-tuning starts from: choose another folder.")
    if own.exists() and not overwrite and not _is_tuned(own):
        raise WildearError(f"{own} is not from fine-tuning: choose another folder, or add --overwrite.")
    _drop_if_unbegun(work)
    if work.exists():
        return training_folder.claim(folder, marks["fingerprint"], overwrite=overwrite)
    if probe_folder.claim(folder, marks["labels"], marks["fingerprint"], overwrite=overwrite) and holds(own):
        return True
    return training_folder.claim(folder, marks["fingerprint"], overwrite=True)


@contextmanager
def tidying(folder: Path) -> Iterator[None]:
    """A run that fails on its labels must not stand in the way of the next."""
    try:
        yield
    finally:
        _drop_if_unbegun(folder / WORK_FOLDER)


def finish(model: Classifier | Detector, folder: Path) -> None:
    """An earlier model stays usable until now. The checkpoints go last, so a kill here loses no training."""
    own, work = folder / OWN_ENCODER, folder / WORK_FOLDER
    (folder / CARD_FILE).unlink(missing_ok=True)
    if own.exists():
        shutil.rmtree(work / "replaced", ignore_errors=True)
        own.rename(work / "replaced")
    (work / OWN_ENCODER).rename(own)
    model.save(folder)
    shutil.rmtree(work)


def _drop_if_unbegun(work: Path) -> None:
    """Only the work of fine-tuning: that of `adapt` or `pretrain` is costly before its first checkpoint."""
    names = {path.name for path in work.glob("*") if not path.name.startswith(".")}
    if names and names <= {"fingerprint.txt", EXAMPLES_FILE}:
        shutil.rmtree(work)


def _is_tuned(encoder: Path) -> bool:
    with suppress(WildearError, OSError):
        return "fine_tuned_from" in read_card(encoder).training
    return False
