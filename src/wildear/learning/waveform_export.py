"""Demucs and CleanUNet as ONNX graphs for `wildear.denoising.waveform`.

A traced network could not carry its LSTM from piece to piece, and its convolutions would run slowly. So the graph is
written here from the network's weights, with values laid out as `(time, channels)`. Every convolution, the resampling
filters too, is then one matrix product with weights that ONNX Runtime packs once.
"""

import math
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from onnx import TensorProto
from torch import Tensor, nn

from wildear.learning.networks.cleanunet import NORM_EPSILON, Attention, CleanUNet, FeedForward
from wildear.learning.networks.demucs import LSTM_LAYERS, SINC_REACH, Demucs, double_rate, halve_rate
from wildear.learning.networks.waveform_unet import DEVIATION_FLOOR, WaveformUNet
from wildear.learning.onnx_graph import Graph
from wildear.models.card import GRAPH_FILE

Weights = Mapping[str, Tensor]


@torch.no_grad()
def export_waveform(network: nn.Module, folder: Path) -> None:
    """Write `model.onnx`, which maps one channel's padded `samples` and its `deviation` to `denoised`."""
    graph = Graph()
    samples, deviation = graph.input("samples", ["frames"]), graph.input("deviation", [1])
    floored = graph("Add", deviation, torch.tensor(DEVIATION_FLOOR))
    x = graph("Div", samples, floored)
    if isinstance(network, Demucs):
        x = _resample(graph, _resample(graph, x, double_rate), double_rate)
        x = _levels(graph, x, network, _lstm)
        x = graph("Mul", _resample(graph, _resample(graph, x, halve_rate), halve_rate), deviation)
        reach = SINC_REACH + SINC_REACH // 2  # of the two filters, in input samples
    elif isinstance(network, CleanUNet):
        x = graph("Mul", _levels(graph, x, network, _transformer), floored)
        reach = 0
    else:
        raise TypeError(f"{type(network).__name__} is not a waveform network")
    graph.output("denoised", ["frames"], x)
    graph.save(folder / GRAPH_FILE, {"hop": str(network.hop), "span": str(network.span), "reach": str(reach)})


def _levels(graph: Graph, x: str, network: WaveformUNet, bottleneck: Callable[..., str]) -> str:
    skips = []
    for block in network.encoder:
        weights = block.state_dict()
        kernel = weights["0.weight"].permute(2, 1, 0).flatten(0, 1)
        rows = graph("Reshape", x, [-1, len(kernel) // 2])  # one stride a row, so a kernel covers two rows
        x = _gate(graph, graph("Relu", graph("Gemm", _pairs(graph, rows), kernel, weights["0.bias"])), weights, "2")
        skips.append(x)
    x = bottleneck(graph, x, network)
    for block in network.decoder:
        weights = block.state_dict()
        x = _gate(graph, graph("Add", x, skips.pop()), weights, "0")
        # Each stride of a transposed convolution comes from two steps: the late half of one's kernel, and the early
        # half of the next one's.
        early, late = weights["2.weight"].mT.flatten(1).chunk(2, dim=1)
        bias = weights["2.bias"]
        pairs = _pairs(graph, graph("Pad", x, [1, 0, 1, 0]))
        x = graph("Gemm", pairs, torch.cat([late, early]), bias.repeat(early.shape[1] // len(bias)))
        x = graph("Reshape", graph("Relu", x), [-1, len(bias)]) if skips else graph("Reshape", x, [-1])
    return x


def _pairs(graph: Graph, rows: str) -> str:
    """Each row joined to the next."""
    firsts = graph("Unsqueeze", _row_numbers(graph, rows, leave=1), [1])
    return graph("Flatten", graph("Gather", rows, graph("Add", firsts, [0, 1])))


def _row_numbers(graph: Graph, rows: str, *, leave: int = 0) -> str:
    return graph("Range", 0, graph("Sub", graph("Gather", graph("Shape", rows), 0), leave), 1)


def _gate(graph: Graph, x: str, weights: Weights, layer: str) -> str:
    halves = zip(weights[f"{layer}.weight"][..., 0].chunk(2), weights[f"{layer}.bias"].chunk(2), strict=True)
    value, gate = (graph("Gemm", x, weight, bias, transB=1) for weight, bias in halves)
    return graph("Mul", value, graph("Sigmoid", gate))


def _resample(graph: Graph, x: str, change_rate: Callable[[Tensor], Tensor]) -> str:
    """The filter as a matrix, read off its response to impulses, applied to half-overlapping windows."""
    row = 2 * SINC_REACH * (2 if change_rate is halve_rate else 1)
    responses = change_rate(torch.eye(2 * row))
    new_row = responses.shape[1] // 2
    frames = graph("Shape", x)
    end_padding = graph("Add", graph("Mod", graph("Neg", frames), [row]), [row // 2])
    rows = graph("Reshape", graph("Pad", x, graph("Concat", [row // 2], end_padding, axis=0)), [-1, row])
    x = graph("MatMul", _pairs(graph, rows), responses.narrow(1, new_row // 2, new_row))
    return graph("Slice", graph("Reshape", x, [-1]), [0], graph("Div", graph("Mul", frames, [new_row]), [row]))


def _lstm(graph: Graph, x: str, network: Demucs) -> str:
    """Pieces overlap, and the LSTM must see each step once.

    Its outputs for the first steps are `known` from the piece before, whose `state` it goes on from. It stops before
    step `stop`, and later steps get zeros.
    """
    weights = network.lstm["lstm"].state_dict()
    width = weights["weight_hh_l0"].shape[1]
    state_shape = [2 * LSTM_LAYERS, 1, width]
    known, stop = graph.input("known", ["known_steps", width]), graph.input("stop", [1], TensorProto.INT64)
    states = graph.several(2 * LSTM_LAYERS, "Split", graph.input("state", state_shape), num_outputs=2 * LSTM_LAYERS)
    fresh = graph("Slice", x, graph("Shape", known, end=1), stop)
    for layer in range(LSTM_LAYERS):
        inward, recurrent, *biases = (
            _in_onnx_gate_order(weights[f"{kind}_l{layer}"])
            for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        own = slice(2 * layer, 2 * layer + 2)
        operands = (graph("Reshape", fresh, [-1, 1, width]), inward, recurrent, torch.cat(biases, dim=1))
        fresh, *states[own] = graph.several(3, "LSTM", *operands, "", *states[own], hidden_size=width)
    steps = graph("Concat", known, graph("Reshape", fresh, [-1, width]), axis=0)
    graph.output("steps", ["steps_to_stop", width], steps)
    graph.output("next_state", state_shape, graph("Concat", *states, axis=0))
    missing = graph("Sub", graph("Shape", x, end=1), stop)
    return graph("Pad", steps, graph("Concat", [0, 0], missing, [0], axis=0))


def _in_onnx_gate_order(tensor: Tensor) -> Tensor:
    inward, forget, cell, outward = tensor.chunk(4)
    return torch.cat([inward, outward, forget, cell])[None]


def _transformer(graph: Graph, x: str, network: CleanUNet) -> str:
    steps = _row_numbers(graph, x)
    is_past = graph("LessOrEqual", steps, graph("Unsqueeze", steps, [1]))
    x = _norm(graph, _linear(graph, x, network.tsfm_conv1), network.tsfm_encoder.layer_norm)
    for sublayer in network.tsfm_encoder.sublayers():
        if isinstance(sublayer, Attention):
            change = _attend(graph, x, sublayer, is_past)
        else:
            assert isinstance(sublayer, FeedForward)
            change = _linear(graph, graph("Relu", _linear(graph, x, sublayer.w_1)), sublayer.w_2)
        x = _norm(graph, graph("Add", x, change), sublayer.layer_norm)
    return _linear(graph, x, network.tsfm_conv2)


def _attend(graph: Graph, x: str, attention: Attention, is_past: str) -> str:
    def by_head(projection: nn.Linear, order: list[int]) -> str:
        return graph("Transpose", graph("Reshape", _linear(graph, x, projection), [0, attention.heads, -1]), perm=order)

    scale = torch.tensor(math.sqrt(attention.heads / attention.fc.in_features))
    scores = graph(
        "Mul", graph("MatMul", by_head(attention.w_qs, [1, 0, 2]), by_head(attention.w_ks, [1, 2, 0])), scale
    )
    shares = graph("Softmax", graph("Where", is_past, scores, torch.tensor(-math.inf)))
    attended = graph("Transpose", graph("MatMul", shares, by_head(attention.w_vs, [1, 0, 2])), perm=[1, 0, 2])
    return _linear(graph, graph("Flatten", attended), attention.fc)


def _linear(graph: Graph, x: str, layer: nn.Linear | nn.Conv1d) -> str:
    return graph("Gemm", x, layer.weight.flatten(1), *([] if layer.bias is None else [layer.bias]), transB=1)


def _norm(graph: Graph, x: str, layer: nn.LayerNorm) -> str:
    return graph("LayerNormalization", x, layer.weight, layer.bias, epsilon=NORM_EPSILON)
