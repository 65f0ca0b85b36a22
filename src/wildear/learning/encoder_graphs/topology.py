"""The steps of each encoder, on `(frames, channels)` matrices, so that a convolution is one matrix product.

Two axes also keep ONNX Runtime from fusing a sum and a layer norm into a kernel that is several times slower.
"""

from collections.abc import Sequence

import torch
from onnx import TensorProto
from torch import nn

from wildear.learning.encoder_graphs.graph import RUNTIME, EncoderGraph
from wildear.learning.networks.encoder import EncoderNetwork
from wildear.learning.networks.hubert import Convolution, Hubert, Positions
from wildear.learning.networks.transformer import Block
from wildear.learning.networks.whisper import Whisper

Layer = nn.Linear | nn.Conv1d


class Topology:
    """Writes a network into `graph` in single precision. A subclass may compute `product` in another way."""

    def __init__(self, graph: EncoderGraph) -> None:
        self.graph = graph

    def write(self, network: EncoderNetwork) -> None:
        assert isinstance(network, Hubert | Whisper)
        layers = self._hubert(network) if isinstance(network, Hubert) else self._whisper(network)
        for index, layer in enumerate(layers):
            self.graph.output(f"layer_{index}", (1, "frames", network.width), self.graph("Unsqueeze", layer, [0]))

    def product(self, frames: str, *layers: Layer) -> str:
        """The outputs of layers that share an input, side by side."""
        graph, first = self.graph, layers[0]
        weight = self._joined([layer.weight for layer in layers])
        if isinstance(first, nn.Conv1d):
            frames = self.patches(self.padded(frames, first), first)
            weight = graph("Flatten", graph("Transpose", weight, perm=[0, 2, 1]))
        bias = [] if first.bias is None else [self._joined([layer.bias for layer in layers])]
        return graph("Gemm", frames, weight, *bias, transB=1)

    def padded(self, frames: str, convolution: nn.Conv1d) -> str:
        padding = int(convolution.padding[0])
        return self.graph("Pad", frames, [padding, 0, padding, 0]) if padding else frames

    def patches(self, frames: str, convolution: nn.Conv1d) -> str:
        """One row for each place of the kernel, with its frames end to end."""
        graph, kernel = self.graph, convolution.kernel_size[0]
        count = graph("Squeeze", graph("Shape", frames, end=1))
        starts = graph("Range", 0, graph("Sub", count, kernel - 1), convolution.stride[0])
        places = graph("Add", graph("Unsqueeze", starts, [1]), list(range(kernel)))
        return graph("Reshape", graph("Gather", frames, places), [-1, kernel * convolution.in_channels])

    def _joined(self, tensors: Sequence[torch.Tensor | None]) -> str | torch.Tensor:
        given = [tensor for tensor in tensors if tensor is not None]
        return given[0] if len(given) == 1 else self.graph("Concat", *given, axis=0)

    def _hubert(self, network: Hubert) -> list[str]:
        graph = self.graph
        frames = graph("Reshape", graph.input("inputs", (1, "length")), [-1, 1])
        for step in network.convolutions:
            assert isinstance(step, Convolution)
            if isinstance(step.layer_norm, nn.GroupNorm):
                frames = self._gelu(self._standardised_convolution(frames, step.conv, step.layer_norm))
            else:
                frames = self._gelu(self._norm(self.product(frames, step.conv), step.layer_norm))
        frames = self.product(self._norm(frames, network.projection_norm), network.projection)
        frames = graph("Add", frames, self._gelu(self._positions(frames, network.positions)))
        layers = [frames if network.norm_first else self._norm(frames, network.layer_norm)]
        layers += self._blocks(layers[0], network.layers)
        return [*layers[:-1], self._norm(layers[-1], network.layer_norm)] if network.norm_first else layers

    def _whisper(self, network: Whisper) -> list[str]:
        graph = self.graph
        convolutions = [step for step in network.convolutions if isinstance(step, nn.Conv1d)]
        frames = graph("Squeeze", graph.input("inputs", (1, "length", convolutions[0].in_channels)), [0])
        for convolution in convolutions:
            frames = self._gelu(self.product(frames, convolution))
        positions = graph("Slice", self.table(network.positions), [0], graph("Shape", frames, end=1), [0])
        layers = [frames, *self._blocks(graph("Add", frames, positions), network.layers)]
        return [*layers[:-1], self._norm(layers[-1], network.layer_norm)]

    def table(self, positions: torch.Tensor) -> torch.Tensor:
        """As much of Whisper's table of positions as the graph keeps."""
        return positions

    def _standardised_convolution(self, samples: str, convolution: nn.Conv1d, norm: nn.GroupNorm) -> str:
        """Each channel's variance follows from the patches' small covariance, so the norm folds into the weights."""
        graph = self.graph
        # Doubles, since a filter may reject nearly all of the power.
        patches = graph("Cast", self.patches(samples, convolution), to=TensorProto.DOUBLE)
        centred = graph("Sub", patches, graph("ReduceMean", patches, [0]))
        weight = graph("Transpose", graph("Flatten", convolution.weight))
        doubles = graph("Cast", weight, to=TensorProto.DOUBLE)
        scatter = graph("MatMul", graph("Gemm", centred, centred, transA=1), doubles)
        squares = graph("Cast", graph("ReduceSum", graph("Mul", scatter, doubles), [0]), to=TensorProto.FLOAT)
        variance = graph("Div", squares, graph("Cast", graph("Shape", centred, end=1), to=TensorProto.FLOAT))
        gain = graph("Div", norm.weight, graph("Sqrt", graph("Add", variance, torch.tensor(norm.eps))))
        return graph("Gemm", graph("Cast", centred, to=TensorProto.FLOAT), graph("Mul", weight, gain), norm.bias)

    def _positions(self, frames: str, positions: Positions) -> str:
        graph, kernel = self.graph, positions.kernel
        directions = graph("Identity", positions.weight_v)  # named once, so stored once
        weight = graph("Mul", directions, graph("Div", positions.weight_g, graph("ReduceL2", directions, [0, 1])))
        channels = graph("Unsqueeze", graph("Transpose", frames), [0])
        pads = [kernel // 2, (kernel - 1) // 2]
        mixed = graph("Conv", channels, weight, positions.bias, group=positions.groups, pads=pads)
        return graph("Transpose", graph("Squeeze", mixed, [0]))

    def _blocks(self, frames: str, blocks: nn.ModuleList) -> list[str]:
        layers = []
        for block in blocks:
            assert isinstance(block, Block)
            for step, norm in ((self._attend, block.layer_norm), (self._feed_forward, block.final_layer_norm)):
                if block.norm_first:
                    frames = self.graph("Add", frames, step(self._norm(frames, norm), block))
                else:
                    frames = self._norm(self.graph("Add", frames, step(frames, block)), norm)
            layers.append(frames)
        return layers

    def _attend(self, frames: str, block: Block) -> str:
        graph, attention = self.graph, block.attention
        packed = self.product(frames, attention.q_proj, attention.k_proj, attention.v_proj)
        query, key, value = graph.several(3, "Split", graph("Unsqueeze", packed, [0]), axis=2, num_outputs=3)
        mixed = graph("MultiHeadAttention", query, key, value, num_heads=attention.heads, domain=RUNTIME)
        return self.product(graph("Squeeze", mixed, [0]), attention.out_proj)

    def _feed_forward(self, frames: str, block: Block) -> str:
        inner = self._gelu(self.product(frames, block.feed_forward.intermediate_dense))
        return self.product(inner, block.feed_forward.output_dense)

    def _norm(self, frames: str, norm: nn.Module) -> str:
        if not isinstance(norm, nn.LayerNorm):
            return frames
        return self.graph("LayerNormalization", frames, norm.weight, norm.bias, epsilon=norm.eps)

    def _gelu(self, frames: str) -> str:
        return self.graph("Gelu", frames, domain=RUNTIME)
