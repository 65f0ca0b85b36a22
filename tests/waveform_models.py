"""Tiny waveform networks, and model folders that hold them."""

import numpy as np
import torch

from wildear.learning.networks.registry import build_network, save_weights
from wildear.learning.waveform_export import export_waveform
from wildear.models.card import ModelCard

TINY = {
    "dns48": {"hidden": 3},
    "cleanunet": {"hidden": 4, "max_hidden": 8, "width": 16, "inner": 12, "layers": 2},
}


@torch.no_grad()
def enliven(network):
    """Fresh weights pass on so little that a broken bottleneck would hide within any tolerance. These pass on a lot."""
    for name, parameter in network.named_parameters():
        if "layer_norm" in name:
            parameter += 0.2 * torch.randn_like(parameter)
        elif parameter.ndim == 1:
            parameter.normal_(0, 0.1)
        elif name.startswith("decoder") and name.endswith("2.weight"):
            parameter.normal_(0, len(parameter) ** -0.5)
        else:
            parameter.normal_(0, 1.3 * parameter[0].numel() ** -0.5)
    return network.eval()


def tiny_network(architecture, **dimensions):
    torch.manual_seed(1)
    return enliven(build_network(architecture, TINY[architecture] | dimensions))


def write_model(folder, architecture, *, rate=16_000, **dimensions):
    """Fill a model folder, and return its network."""
    network = tiny_network(architecture, **dimensions)
    save_weights(network, folder)
    export_waveform(network, folder)
    ModelCard("tiny", "denoiser", architecture, rate, TINY[architecture] | dimensions).write(folder)
    return network


def noise(*shape, seed=0):
    """With no mean to speak of, however short."""
    samples = 0.1 * np.random.default_rng(seed).standard_normal(shape, np.float32)
    return samples - samples.mean(axis=0)


@torch.no_grad()
def run_whole(network, samples):
    return network(torch.tensor(samples)[None])[0].numpy()
