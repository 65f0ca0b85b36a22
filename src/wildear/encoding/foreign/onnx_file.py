"""A user's ONNX file, recognised by what it takes and what it gives for a trial sound."""

from __future__ import annotations

import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wildear.dsp.types import Floats
from wildear.encoding.foreign.encoder import (
    AVES,
    BIRDNET_2,
    BIRDNET_3,
    PERCH_2,
    Conventions,
    ForeignEncoder,
    described,
    faint_noise,
)
from wildear.encoding.pooling import Pooling
from wildear.errors import WildearError, require_extra
from wildear.models.session import open_session, resolve_device, shared_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

TRIAL_LENGTHS = (400, 1600, 6400, 16_000, 48_000, 96_000)  # the first that works is taken as the shortest
AVES_SHAPES = ((49, 768), (49, 1024))  # for one second
BIRDNET_2_CLASSES = 6522
Shapes = dict[str, tuple[int, ...]]


@dataclass(frozen=True, kw_only=True)
class OnnxEncoder(ForeignEncoder):
    output: str
    is_inner: bool
    """Whether the embedding had to be made an output."""
    device: str

    def run(self, samples: Floats) -> Floats:
        if self.is_inner:
            session = _with_inner_output(self.path, self.path.stat().st_mtime_ns, self.device)
        else:
            session = shared_session(self.path, device=self.device)
        return _run(session, samples, [self.output])[0].reshape(-1, self.frame_width)


def open_onnx(path: Path, rate: int | None, digest: str, *, pooling: Pooling, device: str) -> OnnxEncoder:
    device = resolve_device(device)
    session = shared_session(path, device=device)
    fixed = _fixed_length(path, session)
    shortest, shapes = _first_that_runs(path, session, (fixed,) if fixed else TRIAL_LENGTHS)
    if is_inner := fixed == BIRDNET_2.samples and list(shapes.values()) == [(BIRDNET_2_CLASSES,)]:
        session = _with_inner_output(path, path.stat().st_mtime_ns, device)
    tried = fixed or max(shortest, AVES.rate)
    if is_inner or tried != shortest:
        _, shapes = _first_that_runs(path, session, (tried,))

    conventions, output = _recognise(shapes, fixed, rate) or _unknown(path, shapes, fixed, rate, tried)
    *frames, width = shapes[output]
    shortest = conventions.samples or shortest
    return OnnxEncoder(
        **described(path, digest, conventions),
        frame_rate=frames[0] * conventions.rate / tried
        if frames
        else conventions.rate / (conventions.samples or tried),
        frame_width=width,
        statistics=("mean", "deviation") if frames and pooling == "layers" else ("mean",),
        pooling=pooling if frames else "last",
        shortest=shortest,
        gives_frames=bool(frames),
        output=output,
        is_inner=is_inner,
        device=device,
    )


def _recognise(shapes: Shapes, fixed: int | None, rate: int | None) -> tuple[Conventions, str] | None:
    """By shapes alone, since names and order differ between exports."""
    for known in (PERCH_2, BIRDNET_2, BIRDNET_3):
        takes_any = known is BIRDNET_3 and not fixed and [len(shape) for shape in shapes.values()] == [1, 1]
        outputs = [name for name, shape in shapes.items() if shape == (known.width,)]
        if (fixed == known.samples or takes_any) and outputs and rate in (None, known.rate):
            return known, outputs[0]
    first = next(iter(shapes))
    return (AVES, first) if not fixed and shapes[first] in AVES_SHAPES and rate in (None, AVES.rate) else None


def _unknown(path: Path, shapes: Shapes, fixed: int | None, rate: int | None, tried: int) -> tuple[Conventions, str]:
    if rate is None:
        raise WildearError(f"The rate of {path} is not known: give it in hertz, as in {path}@16000.")
    usable = [name for name, shape in shapes.items() if len(shape) in (1, 2) and 1 < shape[-1] < tried]
    named = [name for name in usable if re.search("embed|last_hidden", name, re.IGNORECASE)]
    if len(chosen := named or usable) != 1:
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise WildearError(
            f"It is not clear which output of {path} is its embedding, among {listed}: "
            "export it with one output named `embedding`, as (batch, width) or (batch, frames, width)."
        )
    return Conventions(path.stem, rate, fixed), chosen[0]


def _fixed_length(path: Path, session: InferenceSession) -> int | None:
    first, *others = session.get_inputs()
    if others or first.type != "tensor(float)" or any(isinstance(size, int) and size > 1 for size in first.shape[:-1]):
        listed = ", ".join(f"{each.name} {each.shape}" for each in session.get_inputs())
        raise WildearError(f"{path} takes {listed}: export it to take only float32 sound, as (batch, samples).")
    return first.shape[-1] if first.shape and isinstance(first.shape[-1], int) else None


def _first_that_runs(path: Path, session: InferenceSession, lengths: tuple[int, ...]) -> tuple[int, Shapes]:
    """The length, and each output's shape for it, less the batch."""
    names = [output.name for output in session.get_outputs()]
    for length in lengths:
        with suppress(Exception):  # ONNX Runtime's errors share no base class
            outputs = _run(session, faint_noise(length, 0.1), names)
            shapes = [each.shape[1:] if each.shape[:1] == (1,) else each.shape for each in outputs]
            if all(each.size for each in outputs):
                return length, dict(zip(names, shapes, strict=True))
    raise WildearError(f"{path} does not run on sound: export it to take a waveform, as (batch, samples).")


def _run(session: InferenceSession, samples: Floats, outputs: list[str]) -> list[Floats]:
    import onnxruntime

    options = onnxruntime.RunOptions()
    options.log_severity_level = 4  # a failure is raised, and need not be printed too
    source = session.get_inputs()[0]
    batch = samples.reshape(*[1] * ((len(source.shape) or 2) - 1), -1)
    return [np.asarray(each, np.float32) for each in session.run(outputs, {source.name: batch}, options)]


@lru_cache(1)
def _with_inner_output(path: Path, _modified: int, device: str) -> InferenceSession:
    """A session that gives what goes into the last dense layer, in place of the scores."""
    require_extra("train", "onnx", f"Reaching the embedding inside {path}")
    import onnx

    model = onnx.load(path)
    dense = [index for index, node in enumerate(model.graph.node) if node.op_type in ("Gemm", "MatMul")]
    if not dense:
        raise WildearError(f"{path} gives only scores: export it with its embedding, or give BirdNET's .tflite file.")
    embedding = model.graph.node[dense[-1]].input[0]
    del model.graph.node[dense[-1] :], model.graph.output[:]
    model.graph.output.add().name = embedding
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, Path(folder, path.name))
        return open_session(Path(folder, path.name), device=device)
