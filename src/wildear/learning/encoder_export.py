"""From an encoder's network to a model folder."""

import warnings
from pathlib import Path

import numpy as np
import torch
from onnxruntime import quantization

from wildear.encoding.front_ends import RATE, network_input
from wildear.files import atomic
from wildear.learning.networks.encoder import EncoderNetwork
from wildear.learning.networks.registry import read_network, save_weights
from wildear.models.card import EXACT_GRAPH_FILE, GRAPH_FILE, ModelCard


def save_encoder(network: EncoderNetwork, card: ModelCard, folder: Path) -> None:
    """Write the weights and both graphs. The card is written last, and marks the folder finished."""
    save_weights(network, folder, half=card.architecture == "whisper")
    export_graphs(card, folder)
    card.write(folder)


def export_graphs(card: ModelCard, folder: Path) -> None:
    """Write both graphs from the folder's weights."""
    network = read_network(card, folder)
    assert isinstance(network, EncoderNetwork)
    example = network_input(card.architecture, card.dimensions, np.zeros(RATE, np.float32))
    with atomic(folder / EXACT_GRAPH_FILE) as exact, warnings.catch_warnings(action="ignore"):
        names = [f"layer_{layer}" for layer in range(network.depth + 1)]
        torch.onnx.export(
            network.eval(),
            (torch.from_numpy(example)[None],),
            exact,
            input_names=["inputs"],
            output_names=names,
            dynamic_axes={"inputs": {1: "length"}} | {name: {1: "frames"} for name in names},
            opset_version=17,
            dynamo=False,
        )
    with atomic(folder / GRAPH_FILE) as fast:
        quantization.quantize_dynamic(folder / EXACT_GRAPH_FILE, fast, ["MatMul"], per_channel=True, reduce_range=True)
