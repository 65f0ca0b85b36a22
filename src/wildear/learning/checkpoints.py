"""Reading checkpoints in the published layouts, without running anything that is pickled in them."""

import re
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from wildear.errors import WildearError
from wildear.learning.networks.registry import build_network, load_strictly, save_weights
from wildear.learning.networks.waveform_unet import DEVIATION_FLOOR
from wildear.learning.waveform_export import export_waveform
from wildear.models.card import ModelCard
from wildear.models.catalogue import PUBLISHED_RATE, UNKNOWN_TERMS, Published

# Files from before PyTorch 1.6 cannot be searched for the classes they name, so these are expected.
OLD_CLASSES = ("denoiser.demucs.Demucs", "biodenoising.denoiser.demucs.Demucs", "argparse.Namespace")
# Options of Demucs that change its output but not the shapes of its tensors.
DEMUCS_OPTIONS = {"stride": 4, "resample": 4, "normalize": True, "floor": DEVIATION_FLOOR, "noisereduce": False}


class Inert:
    """Stands in for whatever class or function a checkpoint names, and does nothing."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass


def convert_checkpoint(checkpoint: Path, folder: Path, *, published: Published | None = None) -> None:
    """Make a model folder from a Demucs or CleanUNet checkpoint. The card is written last, and marks it finished."""
    tensors, options = unwrap(read_checkpoint(checkpoint))
    architecture, dimensions = _identify(tensors, checkpoint)
    if published and architecture != published.architecture:
        raise WildearError(f"{checkpoint} holds {architecture}, not {published.name}: delete it and run again.")
    if unusual := [name for name, usual in DEMUCS_OPTIONS.items() if options.get(name, usual) != usual]:
        raise WildearError(
            f"{checkpoint} was trained with {unusual[0]}={options[unusual[0]]!r}: "
            f"give a Demucs with {unusual[0]}={DEMUCS_OPTIONS[unusual[0]]}, as dns48 and dns64 have."
        )
    network = build_network(architecture, dimensions)
    load_strictly(network, tensors, source=checkpoint)
    save_weights(network, folder)
    export_waveform(network, folder)
    ModelCard(
        name=published.name if published else checkpoint.stem,
        kind="denoiser",
        architecture=architecture,
        rate=int(options.get("sample_rate", PUBLISHED_RATE)),
        dimensions=dimensions,
        training={"converted_from": published.url if published else checkpoint.name},
        terms=published.terms if published else UNKNOWN_TERMS,
    ).write(folder)


def read_checkpoint(checkpoint: Path) -> object:
    try:
        is_searchable = zipfile.is_zipfile(checkpoint)
        names = torch.serialization.get_unsafe_globals_in_checkpoint(checkpoint) if is_searchable else OLD_CLASSES
        # The loader puts items only into real dictionaries.
        stand_ins: list[Any] = [(_empty_dict if name == "collections.defaultdict" else Inert, name) for name in names]
        with torch.serialization.safe_globals(stand_ins), warnings.catch_warnings(action="ignore"):
            return torch.load(checkpoint, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise WildearError(
            f"{checkpoint} is damaged, is not a PyTorch checkpoint, or cannot be read without running code in it: "
            "replace it with a fresh copy, or with the network's state_dict() saved alone."
        ) from error


def _empty_dict(*_: object) -> dict[Any, Any]:
    return {}


def unwrap(content: object) -> tuple[dict[str, Tensor], Mapping[str, Any]]:
    """The tensors, and the options that a training package stores beside them."""
    if not isinstance(content, Mapping):
        return {}, {}
    if "state" in content and isinstance(content.get("kwargs"), Mapping):
        return unwrap(content["state"])[0], content["kwargs"]
    for key in ("model", "state", "model_state_dict"):
        if key in content:
            return unwrap(content[key])
    return {str(key): value for key, value in content.items() if isinstance(value, Tensor)}, {}


def _identify(tensors: Mapping[str, Tensor], checkpoint: Path) -> tuple[str, dict[str, int]]:
    """The architecture and dimensions that the tensors suggest. Loading them strictly then checks every one."""

    def widths(pattern: str) -> list[int]:
        return [tensor.numel() for key, tensor in tensors.items() if re.fullmatch(pattern, key)]

    levels = widths(r"encoder\.\d+\.0\.bias")
    if levels and "lstm.lstm.weight_ih_l0" in tensors:
        return "dns64" if min(levels) == 64 else "dns48", {"hidden": min(levels), "depth": len(levels)}
    inner = widths(r"tsfm_encoder\.layer_stack\.\d+\.pos_ffn\.w_1\.bias")
    if levels and inner and "tsfm_conv1.bias" in tensors:
        unet = {"hidden": min(levels), "max_hidden": max(levels), "depth": len(levels)}
        return "cleanunet", unet | {
            "width": tensors["tsfm_conv1.bias"].numel(),
            "inner": inner[0],
            "layers": len(inner),
        }
    raise WildearError(
        f"{checkpoint} holds the weights of neither Demucs nor CleanUNet: give a checkpoint of one, or a model folder."
    )
