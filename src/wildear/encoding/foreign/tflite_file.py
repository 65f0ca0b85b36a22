"""BirdNET's own file, through LiteRT."""

import struct
import threading
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from wildear.dsp.types import Floats
from wildear.encoding.foreign.encoder import BIRDNET_2, ForeignEncoder, described
from wildear.errors import WildearError, require_extra
from wildear.models.session import check_device

_OPERATORS_FIELD = 10  # its place in a SubGraph's table
_opening = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class TfliteEncoder(ForeignEncoder):
    def run(self, samples: Floats) -> Floats:
        with _opening:
            network = _network(self.path, self.fingerprint.split("-")[0])
        return network.run(samples)


def open_tflite(path: Path, rate: int | None, digest: str, *, device: str) -> TfliteEncoder:
    require_extra("birdnet", "ai_edge_litert", "A .tflite encoder")
    if device == "cuda":
        raise WildearError(f"{path} runs only on the processor: leave out --device.")
    check_device(device)
    with _opening:
        network = _network(path, digest)
    conventions = BIRDNET_2
    if network.samples != BIRDNET_2.samples or rate not in (None, BIRDNET_2.rate):
        raise WildearError(f"{path} does not take BirdNET's 3 s at 48 kHz: give BirdNET's audio model, or ONNX.")
    if network.width != BIRDNET_2.width:
        conventions = replace(BIRDNET_2, name=path.stem, width=network.width)
    return TfliteEncoder(
        **described(path, digest, conventions),
        frame_rate=BIRDNET_2.rate / network.samples,
        frame_width=network.width,
        statistics=("mean",),
        pooling="last",
        shortest=network.samples,
        gives_frames=False,
    )


class _Network:
    """A model without its classifier. An interpreter serves one thread at a time, and waits here between turns."""

    def __init__(self, path: Path) -> None:
        try:
            self._content, self.samples, self.width = without_classifier(bytearray(path.read_bytes()))
            self._idle = [self._interpreter()]
        except (ValueError, TypeError, LookupError, AttributeError, RuntimeError, struct.error) as error:
            raise WildearError(
                f"{path} is damaged, or is not BirdNET's audio model: give BirdNET_GLOBAL_6K_V2.4_Model_FP32.tflite."
            ) from error

    def run(self, samples: Floats) -> Floats:
        try:
            interpreter, source, result = held = self._idle.pop()
        except IndexError:
            interpreter, source, result = held = self._interpreter()
        interpreter.set_tensor(source, samples[None])
        interpreter.invoke()
        embedding: Floats = interpreter.get_tensor(result)
        self._idle.append(held)
        return embedding.reshape(1, -1)

    def _interpreter(self) -> tuple[Any, int, int]:
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_content=self._content, num_threads=1)
        interpreter.allocate_tensors()
        return interpreter, interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]


@lru_cache(2)
def _network(path: Path, _digest: str) -> _Network:
    return _Network(path)


def without_classifier(content: bytearray) -> tuple[bytes, int, int]:
    """A model that ends where its classifier began, with the sizes of its input and its new output.

    The classifier begins at the first dense layer after the last convolution, also in one that a user has trained.
    """
    from ai_edge_litert.schema_py_generated import BuiltinOperator, Model

    model = Model.GetRootAs(content, 0)
    graph = model.Subgraphs(0)
    operators = [graph.Operators(index) for index in range(graph.OperatorsLength())]
    codes = [model.OperatorCodes(operator.OpcodeIndex()).DeprecatedBuiltinCode() for operator in operators]
    after_convolutions = len(codes) - codes[::-1].index(BuiltinOperator.CONV_2D)
    embedding = operators[codes.index(BuiltinOperator.FULLY_CONNECTED, after_convolutions)].Inputs(0)
    kept = 1 + [operator.Outputs(0) for operator in operators].index(embedding)

    # Rewriting two numbers in place is much quicker than unpacking and packing all the weights.
    graph.OutputsAsNumpy()[:] = embedding
    struct.pack_into("<I", content, graph._tab.Vector(graph._tab.Offset(_OPERATORS_FIELD)) - 4, kept)
    samples, width = (int(graph.Tensors(index).ShapeAsNumpy()[-1]) for index in (graph.Inputs(0), embedding))
    return bytes(content), samples, width
