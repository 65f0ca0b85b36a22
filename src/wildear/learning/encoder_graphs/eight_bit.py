"""The same steps with eight-bit products. Every scale comes from the one window that is being heard."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from wildear.encoding.front_ends import FRAME_RATE
from wildear.encoding.network import LONGEST
from wildear.learning.encoder_graphs.calibration import listen
from wildear.learning.encoder_graphs.graph import RUNTIME, EncoderGraph
from wildear.learning.encoder_graphs.rounding import LARGEST, TINY, round_weights
from wildear.learning.encoder_graphs.topology import Layer, Topology
from wildear.learning.networks.encoder import EncoderNetwork
from wildear.learning.networks.hubert import Hubert
from wildear.learning.networks.transformer import Block
from wildear.models.card import ModelCard

SHALLOW = 4  # blocks, in which errors have no time to grow
MIXED_CHANNELS = 32
ZERO = torch.tensor(128, dtype=torch.uint8)


@dataclass(frozen=True)
class Care:
    """What is done to a product's input before it is rounded. Each step costs a pass over it."""

    centre: bool = False
    """Take away its usual value."""
    mix: bool = False
    """Spread each channel over its neighbours, so that a few loud ones do not set the scale."""
    by_frame: bool = False
    """Give each frame its own scale, so that faint ones keep their detail."""


def plan(network: EncoderNetwork) -> dict[Layer, Care]:
    """The products to round. Keys and values go with their queries, and all else stays in single precision."""
    is_shallow_whisper = not isinstance(network, Hubert) and network.depth <= SHALLOW
    dense = Care() if is_shallow_whisper else Care(centre=True, by_frame=True)
    sparse = Care() if is_shallow_whisper else Care(centre=True, mix=True, by_frame=True)  # after a GELU
    convolutions = [layer for layer in network.front_end.modules() if isinstance(layer, nn.Conv1d)]
    # Three of HuBERT's convolutions do nine tenths of their work, and the others would only add errors.
    rounded = convolutions[1:4] if isinstance(network, Hubert) else convolutions[0 if is_shallow_whisper else 1 :]
    cares: dict[Layer, Care] = dict.fromkeys(rounded, sparse)
    for block in network.modules():
        if isinstance(block, Block):
            attention, feed_forward = block.attention, block.feed_forward
            cares |= dict.fromkeys((attention.q_proj, attention.out_proj, feed_forward.intermediate_dense), dense)
            cares[feed_forward.output_dense] = sparse
    return cares


class EightBit(Topology):
    """`advance` is told each share of the work as it is done."""

    def __init__(
        self, graph: EncoderGraph, network: EncoderNetwork, card: ModelCard, advance: Callable[[float], None]
    ) -> None:
        super().__init__(graph)
        self.plan, self.advance = plan(network), advance
        self.longest: float = max(card.settings.get("longest", 0), LONGEST)
        self.heard = listen(network, card, list(self.plan))

    def table(self, positions: Tensor) -> Tensor:
        return positions[: round(self.longest * FRAME_RATE) + 1]

    def product(self, frames: str, *layers: Layer) -> str:
        graph, first = self.graph, layers[0]
        if first not in self.plan:
            return super().product(frames, *layers)
        care, heard = self.plan[first], self.heard.pop(first)
        examples = heard.examples.float()
        weight = torch.cat([layer.weight for layer in layers]).reshape(-1, *examples.shape[:0:-1]).mT  # like examples
        bias = torch.cat([torch.zeros(len(each.weight)) if each.bias is None else each.bias for each in layers])
        # The product of the usual input is exact, as part of the bias. HuBERT's convolutions see levels far apart,
        # and a later norm magnifies the faintest, so there it is silence, and faint examples count as loud ones do.
        has_all_levels = isinstance(first, nn.Conv1d) and care.by_frame
        usual = heard.silence if has_all_levels else examples.mean(dim=(0, 1))
        examples, bias = examples - usual, bias + (weight @ usual).sum(dim=1)
        if has_all_levels:
            lengths = examples.norm(dim=(1, 2), keepdim=True)
            examples = examples / (lengths + 0.1 * lengths.mean() + TINY)

        if isinstance(first, nn.Conv1d):
            frames = self.padded(frames, first)
        if care.centre:
            frames, usual = graph("Sub", frames, usual), torch.zeros_like(usual)
        gains = _balance(examples + usual, weight)
        frames, weight, examples, usual = graph("Mul", frames, gains), weight / gains, examples * gains, usual * gains
        if care.mix and len(gains) % MIXED_CHANNELS == 0:
            mixed = graph("MatMul", graph("Reshape", frames, [-1, MIXED_CHANNELS]), _hadamard())
            frames = graph("Reshape", mixed, [-1, len(gains)])
            weight, examples, usual = _mixed(weight), _mixed(examples), _mixed(usual)
        if isinstance(first, nn.Conv1d):
            frames = self.patches(frames, first)

        integers, scales = round_weights(weight.flatten(1).T, examples.flatten(1))
        bias = bias - usual.repeat(weight.shape[1]) @ (integers * scales)
        self.advance(1 / len(self.plan))
        if care.by_frame:
            return graph("Add", self._by_frame(frames, integers, scales), bias)
        return graph("DynamicQuantizeMatMul", frames, integers, scales, "", bias, domain=RUNTIME)

    def _by_frame(self, frames: str, integers: Tensor, scales: Tensor) -> str:
        graph = self.graph
        highest, lowest = (graph(reduce, frames, [1], keepdims=0) for reduce in ("ReduceMax", "ReduceMin"))
        steps = graph("Div", graph("Max", highest, graph("Neg", lowest), torch.tensor(TINY)), torch.tensor(LARGEST))
        rounded = graph("QuantizeLinear", frames, steps, graph("Expand", ZERO, graph("Shape", steps)), axis=0)
        sums = graph("MatMulIntegerToFloat", rounded, integers, torch.tensor(1.0), scales, ZERO, domain=RUNTIME)
        return graph("Mul", sums, graph("Unsqueeze", steps, [1]))


def _balance(examples: Tensor, weight: Tensor) -> Tensor:
    """A gain for each channel that shares its range evenly between the input and the weights, as SmoothQuant does."""
    ranges, weights = examples.pow(4).mean(dim=(0, 1)).pow(0.25), weight.norm(dim=(0, 1))
    return torch.sqrt((weights + 1e-3 * weights.mean() + 1e-10) / (ranges + 0.05 * ranges.mean() + 1e-10))


def _hadamard() -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < MIXED_CHANNELS:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5, matrix)
    return matrix


def _mixed(values: Tensor) -> Tensor:
    return (values.reshape(-1, MIXED_CHANNELS) @ _hadamard()).reshape(values.shape)
