"""A network that gives one vector a sound, under a linear layer."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import send_to_device
from torch import Tensor, nn

from wildear.encoding.front_ends import RATE, network_input
from wildear.encoding.network import LONGEST
from wildear.learning.hardware import processes
from wildear.learning.networks.encoder import EncoderNetwork
from wildear.learning.networks.registry import load_network
from wildear.learning.transfer.batches import Hearing
from wildear.learning.transfer.examples import Examples
from wildear.models.card import read_card
from wildear.recognition.head import Head


class MeanOfLast(nn.Module):
    """The paper's pooling of an encoder. Its convolutions stay as they are."""

    def __init__(self, encoder: EncoderNetwork) -> None:
        super().__init__()
        self.encoder, self.width = encoder, encoder.width
        encoder.front_end.requires_grad_(False)

    def forward(self, inputs: Tensor) -> Tensor:
        last: Tensor = self.encoder(inputs)[-1]
        return last.float().mean(dim=1)


def open_encoder(folder: Path) -> tuple[MeanOfLast, Hearing]:
    card, network = read_card(folder), load_network(folder, kind="encoder")
    assert isinstance(network, EncoderNetwork)
    front_end = partial(network_input, card.architecture, card.dimensions)
    return MeanOfLast(network), Hearing(RATE, front_end, round(card.settings.get("longest", LONGEST) * RATE))


class Tagger(nn.Module):
    """`body` takes a stack of inputs, and gives vectors of its `width`."""

    centre: Tensor
    scale: Tensor

    def __init__(self, body: Any, classes: int) -> None:
        super().__init__()
        self.body, self.linear = body, nn.Linear(body.width, classes)
        self.register_buffer("centre", torch.zeros(body.width))
        self.register_buffer("scale", torch.ones(body.width))

    def pool(self, inputs: Mapping[str, Any]) -> Tensor:
        vectors = torch.cat([self.body(stack) for stack in inputs["stacks"]]).float()
        with torch.autocast(vectors.device.type, enabled=False):
            return torch.mm(inputs["shares"], vectors)

    def forward(self, inputs: Mapping[str, Any]) -> Tensor:
        vectors = self.pool(inputs)
        with torch.autocast(vectors.device.type, enabled=False):
            logits: Tensor = self.linear((vectors - self.centre) / self.scale)
        return logits

    def head(self, *, multi_label: bool) -> Head:
        """The standardisation and the linear layer as one."""
        weights = self.linear.weight / self.scale
        bias = self.linear.bias - weights @ self.centre
        return Head(weights=weights.T.numpy(force=True), bias=bias.numpy(force=True), multi_label=multi_label)

    def logits(self, examples: Examples, hearing: Hearing) -> Tensor:
        return self._applied(self, examples, hearing)

    def vectors(self, examples: Examples, hearing: Hearing) -> Tensor:
        return self._applied(self.pool, examples, hearing)

    @torch.no_grad()
    def _applied(self, function: Callable[[Any], Tensor], examples: Examples, hearing: Hearing) -> Tensor:
        self.eval().to(device := processes().device)
        results = torch.cat([function(send_to_device(each, device)).cpu() for each in hearing.in_turn(examples)])
        self.cpu()
        return results
