"""From an encoder's network to a model folder."""

from collections.abc import Callable
from pathlib import Path

import torch

from wildear.errors import WildearError
from wildear.learning.encoder_graphs.eight_bit import EightBit
from wildear.learning.encoder_graphs.graph import EncoderGraph
from wildear.learning.encoder_graphs.topology import Topology
from wildear.learning.networks.encoder import EncoderNetwork
from wildear.learning.networks.registry import read_network, save_weights
from wildear.models.card import EXACT_GRAPH_FILE, GRAPH_FILE, WEIGHTS_FILE, ModelCard

MOST_PARAMETERS = 1_900_000_000  # at a byte each, since an ONNX file ends at 2 GB


def save_encoder(network: EncoderNetwork, card: ModelCard, folder: Path) -> None:
    """Write the weights and both graphs. The card is written last, and marks the folder finished.

    `network` is left as it is, on any device. Whisper's design is stored in half precision, as Whisper itself is.
    """
    for stale in (EXACT_GRAPH_FILE, GRAPH_FILE):
        (folder / stale).unlink(missing_ok=True)
    save_weights(network, folder, half=card.architecture == "whisper")
    export_graphs(card, folder)
    card.write(folder)


def export_graphs(card: ModelCard, folder: Path, advance: Callable[[float], None] = lambda share: None) -> None:
    """Write both graphs from the folder's weights. The exact one holds none itself, but points into their file."""
    with torch.random.fork_rng(devices=[]):  # building a network draws numbers, which must not change a training run
        network = read_network(card, folder).eval().requires_grad_(False)
    assert isinstance(network, EncoderNetwork)
    if (count := sum(weight.numel() for weight in network.parameters())) > MOST_PARAMETERS:
        raise WildearError(
            f"{card.name} has {count:,} parameters, too many for an ONNX file: give a model of up to "
            f"{MOST_PARAMETERS:,}."
        )
    exact, fast = EncoderGraph(), EncoderGraph()
    exact.refer_to(folder / WEIGHTS_FILE, network)
    Topology(exact).write(network)
    exact.save(folder / EXACT_GRAPH_FILE, {})
    EightBit(fast, network, card, advance).write(network)
    fast.save(folder / GRAPH_FILE, {})
