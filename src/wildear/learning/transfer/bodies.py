"""The networks of the neural baselines, and their weights between runs."""

from functools import partial
from pathlib import Path

import safetensors.torch
from torch import nn

from wildear.learning.networks import vggish
from wildear.learning.networks.registry import load_strictly
from wildear.learning.networks.resnet import ResNet, resnet_input
from wildear.learning.transfer.batches import Hearing
from wildear.models.card import WEIGHTS_FILE


def open_baseline(name: str, rate: int, *, weights: Path | None = None) -> tuple[nn.Module, Hearing]:
    """`vggish`, `resnet18` or, from ImageNet, `resnet18p`. `weights` is a folder that `save_weights` wrote to."""
    body: vggish.VGGish | ResNet
    if name == "vggish":
        body, hearing = vggish.VGGish(), Hearing(vggish.RATE, vggish.vggish_input)
    else:
        body = ResNet(int(name.removeprefix("resnet").removesuffix("p")))
        hearing = Hearing(rate, partial(resnet_input, rate=rate))
    if weights:
        load_strictly(body, safetensors.torch.load_file(weights / WEIGHTS_FILE), source=weights)
    elif isinstance(body, vggish.VGGish):
        body.load_published()
    elif name.endswith("p"):
        body.load_imagenet()
    return body, hearing
