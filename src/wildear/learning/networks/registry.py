"""From an architecture's name to its network, and a network's weights to and from a model folder."""

import hashlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from wildear.errors import WildearError
from wildear.files import atomic
from wildear.learning.networks.cleanunet import CleanUNet
from wildear.learning.networks.demucs import Demucs
from wildear.learning.networks.hubert import Hubert
from wildear.learning.networks.mask_net import MaskNet
from wildear.learning.networks.whisper import Whisper
from wildear.models.card import WEIGHTS_FILE, ModelCard, read_card

ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {
    "mask": MaskNet,
    "dns48": partial(Demucs, hidden=48),
    "dns64": partial(Demucs, hidden=64),
    "cleanunet": CleanUNet,
    "hubert": Hubert,
    "whisper": Whisper,
}


def build_network(architecture: str, dimensions: Mapping[str, Any] | None = None) -> nn.Module:
    """A freshly initialised network. `dimensions` override the architecture's own."""
    if architecture not in ARCHITECTURES:
        raise WildearError(f"There is no architecture {architecture!r}: choose from {', '.join(ARCHITECTURES)}.")
    try:
        return ARCHITECTURES[architecture](**(dimensions or {}))
    except (TypeError, ValueError) as error:
        raise WildearError(f"{architecture} cannot have the dimensions {dimensions} ({error}): mend them.") from error


def save_weights(network: nn.Module, folder: Path, *, half: bool = False) -> None:
    """The file begins with a digest of its tensors, so a fingerprint of its first bytes changes with any of them."""
    tensors, digest = {}, hashlib.sha256()
    for key, tensor in network.state_dict().items():
        tensors[key] = tensor.to("cpu", torch.half if half else tensor.dtype).contiguous()
        digest.update(tensors[key].flatten().view(torch.uint8).numpy().data)
    with atomic(folder / WEIGHTS_FILE) as unfinished:
        unfinished.write_bytes(safetensors.torch.save(tensors, {"sha256": digest.hexdigest()}))


def load_network(folder: Path, *, kind: str = "denoiser") -> nn.Module:
    """The trained network of a model folder, on the CPU."""
    card = read_card(folder)
    if card.kind != kind:
        raise WildearError(f"{folder} holds a model of kind {card.kind!r}: give one of kind {kind!r}.")
    return read_network(card, folder)


def read_network(card: ModelCard, folder: Path) -> nn.Module:
    path = folder / WEIGHTS_FILE
    if not path.is_file():
        raise WildearError(f"{folder} has no {WEIGHTS_FILE}, so it cannot be trained further: give a model that has.")
    try:
        tensors = safetensors.torch.load(path.read_bytes())
    except SafetensorError as error:
        raise WildearError(f"{path} is damaged ({error}): copy the model again.") from error
    network = build_network(card.architecture, card.dimensions)
    load_strictly(network, tensors, source=path)
    return network


def load_strictly(network: nn.Module, tensors: Mapping[str, Tensor], *, source: Path) -> None:
    """Every tensor must be there, with its shape and finite values, and no other may be."""
    expected = network.state_dict()
    faults = [f"{key} is missing" for key in expected if key not in tensors]
    for key, tensor in tensors.items():
        if key not in expected:
            faults.append(f"{key!r} is not part of it")
        elif tensor.shape != expected[key].shape:
            faults.append(f"{key} has shape {tuple(tensor.shape)}, not {tuple(expected[key].shape)}")
        elif not tensor.isfinite().all():
            faults.append(f"{key} holds NaN or infinity")
    if faults:
        more = f", and {len(faults) - 1} more" if len(faults) > 1 else ""
        raise WildearError(
            f"{source} does not fit {type(network).__name__} ({faults[0]}{more}): give intact weights of that network."
        )
    network.load_state_dict(tensors)
