"""A graph that can use ONNX Runtime's own operators, and weights that lie in the file beside it."""

import json
from collections.abc import Mapping
from pathlib import Path

import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from wildear.files import atomic
from wildear.learning.onnx_graph import IR_VERSION, OPSET, Graph, Operand

RUNTIME = "com.microsoft"
_ELEMENTS = {"F32": TensorProto.FLOAT, "F16": TensorProto.FLOAT16}
_LENGTH_BYTES = 8  # a safetensors file is this, then its header, then its tensors


class EncoderGraph(Graph):
    def __init__(self) -> None:
        super().__init__()
        self._stored: dict[int, TensorProto] = {}

    def refer_to(self, weights: Path, network: nn.Module) -> None:
        """From now on, point to `network`'s tensors in the file that it was read from, and hold no copy of them."""
        with weights.open("rb") as file:
            length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
            header = json.loads(file.read(length))
        for key, tensor in network.state_dict(keep_vars=True).items():
            start, end = header[key]["data_offsets"]
            stored = TensorProto(name=key, dims=tensor.shape, data_type=_ELEMENTS[header[key]["dtype"]])
            stored.data_location = TensorProto.EXTERNAL
            place = {"location": weights.name, "offset": _LENGTH_BYTES + length + start, "length": end - start}
            for name, value in place.items():
                stored.external_data.add(key=name, value=str(value))
            self._stored[id(tensor)] = stored

    def save(self, path: Path, metadata: Mapping[str, str]) -> None:
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        helper.set_model_props(model, dict(metadata))
        with atomic(path) as partial:
            partial.write_bytes(model.SerializeToString())

    def _name(self, operand: Operand) -> str:
        if not isinstance(operand, Tensor):
            return super()._name(operand)
        if (stored := self._stored.get(id(operand))) is not None:
            if all(stored is not each for each in self._constants):
                self._constants.append(stored)
            is_single = stored.data_type == TensorProto.FLOAT
            return stored.name if is_single else self("Cast", stored.name, to=TensorProto.FLOAT)
        if operand.dtype not in (torch.int8, torch.uint8):
            return super()._name(operand)
        self._constants.append(numpy_helper.from_array(operand.numpy(), f"constant_{len(self._constants)}"))
        return self._constants[-1].name

    def several(self, count: int, operator: str, *operands: Operand, **attributes: object) -> list[str]:
        # Naming an operand can add a node, which must come before this one is numbered.
        return super().several(count, operator, *map(self._name, operands), **attributes)
