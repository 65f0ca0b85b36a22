"""From a trained mask network to an int8 ONNX graph."""

import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import torch
from onnxruntime import quantization
from torch import Tensor, nn

from wildear.dsp.types import Floats
from wildear.files import atomic
from wildear.learning.networks.mask_net import to_masks
from wildear.models.card import GRAPH_FILE

LOGIT_RANGE = 9  # beyond it a mask is as good as 0 or 1, so the eight bits are spent within it


class WithMasks(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor) -> Tensor:
        return to_masks(self.network(features).clamp(-LOGIT_RANGE, LOGIT_RANGE))


class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, features: Iterable[Floats]) -> None:
        self.features = iter(features)

    def get_next(self) -> dict[str, Floats] | None:
        features = next(self.features, None)
        return None if features is None else {"features": features}


def export_mask(network: nn.Module, folder: Path, features: list[Floats]) -> None:
    """Write the graph, with scales fixed from these batches of features so that no input changes another's result."""
    with tempfile.TemporaryDirectory() as scratch, atomic(folder / GRAPH_FILE) as partial, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exact = Path(scratch) / GRAPH_FILE
        torch.onnx.export(
            WithMasks(network).eval(),
            (torch.from_numpy(features[0][:1]),),
            exact,
            input_names=["features"],
            output_names=["masks"],
            dynamic_axes={"features": {0: "batch", 1: "cells", 2: "rows"}},
            opset_version=17,
            dynamo=False,
        )
        quantization.quant_pre_process(exact, exact, skip_symbolic_shape=True)
        quantization.quantize_static(
            exact,
            partial,
            Calibration(features),
            per_channel=True,
            reduce_range=True,  # seven-bit weights cannot overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            op_types_to_quantize=["Conv", "Relu", "Clip", "Add", "Resize", "Concat"],
            nodes_to_exclude=["/Concat"],
        )
