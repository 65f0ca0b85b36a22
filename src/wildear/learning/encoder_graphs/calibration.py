"""What each layer of an encoder receives when it hears made-up sound."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
import soxr
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from wildear.dsp.synthetic_calls import synthetic_call
from wildear.dsp.synthetic_noise import synthetic_noise
from wildear.dsp.types import Floats
from wildear.encoding.front_ends import ONE_FRAME, RATE, network_input
from wildear.learning.networks.encoder import EncoderNetwork
from wildear.models.card import ModelCard

CLIPS, SECONDS = 40, 1
ROWS_A_CLIP = 100
SYNTHESIS_RATE = 32_000


@dataclass(frozen=True)
class Heard:
    examples: Tensor
    """`(examples, places in the kernel, channels)`"""
    silence: Tensor
    """`(channels,)`"""


def listen(network: EncoderNetwork, card: ModelCard, layers: list[nn.Linear | nn.Conv1d]) -> dict[nn.Module, Heard]:
    received: dict[nn.Module, list[Tensor]] = defaultdict(list)

    def keep(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        # Silence comes first and must be exact. The rest take a gigabyte in a large network, so they are halved.
        dtype = torch.bfloat16 if received[layer] else torch.float
        received[layer].append(_rows(layer, inputs[0][0]).to(dtype, copy=True))

    hooks = [layer.register_forward_pre_hook(keep) for layer in layers]
    for samples in (np.zeros(10 * ONE_FRAME, np.float32), *_clips()):
        network(torch.from_numpy(network_input(card.architecture, card.dimensions, samples))[None])
    for hook in hooks:
        hook.remove()
    heard: dict[nn.Module, Heard] = {}
    for layer in layers:
        silence, *examples = received.pop(layer)
        heard[layer] = Heard(torch.cat(examples), silence[len(silence) // 2, 0])
    return heard


def _rows(layer: nn.Module, inputs: Tensor) -> Tensor:
    if isinstance(layer, nn.Conv1d):
        padded = F.pad(inputs, (int(layer.padding[0]),) * 2)
        rows = padded.unfold(1, layer.kernel_size[0], layer.stride[0]).permute(1, 2, 0)
    else:
        rows = inputs[:, None]
    return rows[:: max(len(rows) // ROWS_A_CLIP, 1)]


@cache
def _clips() -> list[Floats]:
    """Calls in faint to overwhelming noise, at many levels."""
    random, frames = np.random.default_rng(0), SECONDS * SYNTHESIS_RATE
    clips = []
    for _ in range(CLIPS):
        call, noise = (make(frames, SYNTHESIS_RATE, random) for make in (synthetic_call, synthetic_noise))
        mixture = (call + 10 ** random.uniform(-3, 0.5) * noise) * 10 ** random.uniform(-2, -0.3)
        clips.append(soxr.resample(mixture.astype(np.float32), SYNTHESIS_RATE, RATE))
    return clips
