"""From a published encoder's files to the weights and card of a model folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from wildear.encoding.front_ends import RATE
from wildear.errors import WildearError
from wildear.learning.checkpoints import read_checkpoint, unwrap
from wildear.learning.encoder_layouts import own_name, renamed
from wildear.learning.networks.hubert import KERNELS, STRIDES
from wildear.learning.networks.registry import build_network, load_strictly, save_weights
from wildear.learning.networks.whisper import POSITIONS
from wildear.models.card import ModelCard
from wildear.models.hub import HubFiles, read_config

HEAD_SIZE = 64  # in every published model whose file has no configuration
# Settings that change the output but not the shapes of the tensors.
FIXED_SETTINGS = {
    "conv_stride": list(STRIDES),
    "hidden_act": "gelu",
    "feat_extract_activation": "gelu",
    "activation_function": "gelu",
    "activation_fn": "gelu",
    "layer_norm_eps": 1e-5,
    "add_adapter": False,
    "sampling_rate": RATE,
}
# Each dimension that tensors cannot show, as torchaudio, Hugging Face and fairseq call it.
SETTING_NAMES = {
    "heads": ("encoder_num_heads", "num_attention_heads", "encoder_attention_heads"),
    "norm_first": ("encoder_layer_norm_first", "do_stable_layer_norm", "layer_norm_first"),
    "normalise": ("do_normalize", "normalize"),
}


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    architecture: str
    tensors: dict[str, Tensor]
    """Under wildear's names."""
    settings: Mapping[str, Any]
    """Under its authors' names."""


def read_file(path: Path, config: Path | None = None) -> Checkpoint:
    """A HuBERT or wav2vec 2.0 checkpoint of torchaudio, as AVES publishes them, or of fairseq."""
    tensors, settings = _read_tensors(path, "hubert")
    return Checkpoint(path, "hubert", tensors, settings | (read_config(config) if config else {}))


def read_hub_files(files: HubFiles) -> Checkpoint:
    settings = read_config(files.config) | (read_config(files.preprocessor) if files.preprocessor else {})
    architecture = "whisper" if settings["model_type"] == "whisper" else "hubert"
    tensors = {key: tensor for path in files.weights for key, tensor in _read_tensors(path, architecture)[0].items()}
    return Checkpoint(files.config.parent, architecture, tensors, settings)


def convert_encoder(checkpoint: Checkpoint, folder: Path, *, name: str, origin: str, terms: str) -> None:
    """Write the weights, and then the card. The graphs are `encoder_export`'s to add."""
    for setting, usual in FIXED_SETTINGS.items():
        if (value := checkpoint.settings.get(setting, usual)) != usual:
            raise WildearError(f"{origin} has {setting}={value!r}: give a model with {setting}={usual!r}.")
    tensors, is_whisper = checkpoint.tensors, checkpoint.architecture == "whisper"
    try:
        dimensions = (_whisper_dimensions if is_whisper else _hubert_dimensions)(tensors, checkpoint.settings)
        if is_whisper:
            tensors = _completed_whisper(tensors, dimensions)
    except (KeyError, IndexError, ValueError, ZeroDivisionError) as error:
        raise WildearError(
            f"{checkpoint.path} does not hold the weights of {'Whisper' if is_whisper else 'HuBERT or wav2vec 2.0'}: "
            "give a checkpoint of AVES, a model folder, or the whole folder of a model from Hugging Face."
        ) from error
    with torch.device("meta"):  # initialising a large network takes longer than loading it
        network = build_network(checkpoint.architecture, dimensions)
    load_strictly(network.to_empty(device="cpu"), tensors, source=checkpoint.path)
    save_weights(network, folder, half=all((tensor.half() == tensor).all() for tensor in tensors.values()))
    training = {"converted_from": origin}
    ModelCard(name, "encoder", checkpoint.architecture, RATE, dimensions, training, terms).write(folder)


def _read_tensors(path: Path, architecture: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The encoder's tensors, and the settings that fairseq stores beside them."""
    if path.suffix == ".safetensors":
        try:
            with safe_open(path, "pt") as file:
                names = {key: own_name(architecture, key) for key in file.keys()}  # noqa: SIM118 (not a mapping)
                return {name: file.get_tensor(key) for key, name in names.items() if name}, {}
        except SafetensorError as error:
            raise WildearError(f"{path} is damaged ({error}): replace it with a fresh copy.") from error
    content = read_checkpoint(path)
    settings = _section(content, "cfg")
    settings = _section(settings, "model", "w2v_args") or settings  # a fine-tuned model keeps its encoder's here
    return renamed(architecture, unwrap(content)[0]), _section(settings, "task") | _section(settings, "model")


def _section(content: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        content = content.get(key) if isinstance(content, Mapping) else None
    return dict(content) if isinstance(content, Mapping) else {}


def _depth(tensors: Mapping[str, Tensor]) -> int:
    return 1 + max(int(key.split(".")[1]) for key in tensors if key.startswith("layers."))


def _hubert_dimensions(tensors: Mapping[str, Tensor], settings: Mapping[str, Any]) -> dict[str, Any]:
    """What the tensors suggest. Loading them strictly then checks every one."""
    width, channels = tensors["projection.weight"].shape
    _, group_width, position_kernel = tensors["positions.weight_v"].shape
    is_stock_large = "convolutions.1.layer_norm.weight" in tensors
    stated = {own: settings[name] for own, names in SETTING_NAMES.items() for name in names if name in settings}
    layout = settings.get("extractor_conv_layer_config")
    if layout and layout != [[channels, *shape] for shape in zip(KERNELS, STRIDES, strict=True)]:
        raise ValueError(layout)
    return {
        "width": width,
        "depth": _depth(tensors),
        "heads": max(width // HEAD_SIZE, 1),
        "inner": len(tensors["layers.0.feed_forward.intermediate_dense.bias"]),
        "channels": channels,
        "norm_first": is_stock_large,
        "normalise": is_stock_large,
        "convolution_norm": "layer" if is_stock_large else "group",
        "convolution_bias": "convolutions.0.conv.bias" in tensors,
        "projection_norm": "projection_norm.weight" in tensors,
        "position_kernel": position_kernel,
        "position_groups": width // group_width,
    } | stated


def _whisper_dimensions(tensors: Mapping[str, Tensor], settings: Mapping[str, Any]) -> dict[str, Any]:
    width, bands, _ = tensors["convolutions.0.weight"].shape
    heads = settings.get("encoder_attention_heads", width // HEAD_SIZE)
    return {"bands": bands, "width": width, "depth": _depth(tensors), "heads": heads, "final_norm": True}


def _completed_whisper(tensors: dict[str, Tensor], dimensions: Mapping[str, Any]) -> dict[str, Tensor]:
    """Whisper's keys have no bias, which attention would cancel anyway."""
    biases = (f"layers.{layer}.attention.k_proj.bias" for layer in range(dimensions["depth"]))
    zeros = {key: torch.zeros(dimensions["width"]) for key in biases}
    return zeros | tensors | {"positions": tensors["positions"][:POSITIONS]}
