"""From what a user gives as a model to something that runs.

A model is a name from the catalogue, a model folder or a checkpoint file. A name wins over a file called the same,
which is reached as `./name` or as a `Path`. Every run passes through here, so each branch imports only what it needs.
"""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from wildear.errors import WildearError, require_training
from wildear.models.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE, read_card
from wildear.models.catalogue import DEFAULT, GATE, NAMES, PUBLISHED, SHIPPED_DENOISERS, Published
from wildear.models.download import cache_folder, download, file_digest
from wildear.models.session import check_device
from wildear.version import __version__

if TYPE_CHECKING:
    from wildear.denoising.protocol import Denoiser

Model = str | os.PathLike[str]
FINGERPRINT_DIGITS = 12


def load_denoiser(name_or_path: Model = DEFAULT, *, device: str = "auto") -> Denoiser:
    """Load a denoiser by a name that `wildear models` lists, from a model folder, or from a checkpoint file.

    `device` is auto, cpu or cuda. With auto, Demucs and CleanUNet use a GPU if there is one, and the rest the CPU.
    """
    check_device(device)
    if name_or_path == GATE:
        from wildear.denoising.gate import Gate

        return Gate()
    folder = model_folder(name_or_path)
    card = read_card(folder)
    if card.kind != "denoiser":
        raise WildearError(f"{folder} holds a model of kind {card.kind!r}: give a denoiser.")
    if card.architecture == "mask":
        from wildear.denoising.mask import MaskDenoiser

        return MaskDenoiser(folder, device=device)
    from wildear.denoising.waveform import WaveformDenoiser

    return WaveformDenoiser(folder, device=device)


def as_denoiser(model: Model | Denoiser) -> Denoiser:
    """For a caller in a loop: the shipped model is loaded only once."""
    if not isinstance(model, str | os.PathLike):
        return model
    return _shipped_denoiser() if model == DEFAULT else load_denoiser(model)


@cache
def _shipped_denoiser() -> Denoiser:
    return load_denoiser(DEFAULT)


def model_folder(name_or_path: Model) -> Path:
    """The folder that holds a model. A checkpoint is downloaded and converted the first time."""
    if isinstance(name_or_path, str) and name_or_path in SHIPPED_DENOISERS:
        return SHIPPED_DENOISERS[name_or_path]
    if name_or_path == GATE:
        raise WildearError(f"{GATE!r} is a fixed rule and has no weights: give a trained model, such as {DEFAULT!r}.")
    if isinstance(name_or_path, str) and name_or_path in PUBLISHED:
        return _published_folder(PUBLISHED[name_or_path])
    path = Path(name_or_path)
    if path.is_dir():
        return path
    if not path.is_file():
        raise WildearError(
            f"There is no model {str(path)!r}: give a model folder, a checkpoint file or one of {', '.join(NAMES)}."
        )
    if path.name in (CARD_FILE, GRAPH_FILE, WEIGHTS_FILE):
        raise WildearError(f"{path} is only part of a model: give the folder that holds it.")
    return _converted_folder(path)


def model_fingerprint(name_or_path: Model) -> str:
    """A short text that changes when the model's graph does. The gate has none, and changes with wildear."""
    if name_or_path == GATE:
        return __version__
    graph = model_folder(name_or_path) / GRAPH_FILE
    if not graph.is_file():
        raise WildearError(f"{graph.parent} has no {GRAPH_FILE}: give the folder of a finished model.")
    return file_digest(graph)[:FINGERPRINT_DIGITS]


def is_complete(folder: Path) -> bool:
    return all((folder / name).is_file() for name in (CARD_FILE, GRAPH_FILE, WEIGHTS_FILE))


def _published_folder(model: Published) -> Path:
    if not is_complete(model.folder):
        require_training(f"Converting {model.name} for its first use")
        checkpoint = download(model.url, model.checkpoint, checksum=model.checksum)
        from wildear.learning.checkpoints import convert_checkpoint

        convert_checkpoint(checkpoint, model.folder, published=model)
    return model.folder


def _converted_folder(checkpoint: Path) -> Path:
    # Named by content, so that a checkpoint that training has since rewritten is converted again.
    folder = cache_folder() / "models" / f"{checkpoint.stem}-{file_digest(checkpoint)[:FINGERPRINT_DIGITS]}"
    if not is_complete(folder):
        require_training(f"Converting {checkpoint} for its first use")
        from wildear.learning.checkpoints import convert_checkpoint

        convert_checkpoint(checkpoint, folder)
    return folder
