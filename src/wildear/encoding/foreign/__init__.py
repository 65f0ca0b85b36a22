"""Encoders that were made elsewhere: a user's ONNX file, or BirdNET's TFLite file."""

import hashlib
import os
import re
from pathlib import Path

from wildear.encoding.encoder import Encoder
from wildear.encoding.foreign.onnx_file import open_onnx
from wildear.encoding.foreign.tflite_file import open_tflite
from wildear.encoding.pooling import Pooling
from wildear.errors import WildearError

__all__ = ["open_foreign"]


def open_foreign(spec: str, *, pooling: Pooling = "layers", device: str = "auto") -> Encoder:
    """`spec` is a path, followed by the model's rate unless that can be recognised: `model.onnx@16000`."""
    name, given_rate = (spec, None) if Path(spec).suffix.lower() in (".onnx", ".tflite") else spec.rsplit("@", 1)
    if given_rate is not None and not re.fullmatch(r"[1-9]\d{2,5}", given_rate):
        raise WildearError(f"A rate of {given_rate!r} is not possible: give hertz, as in {name}@16000.")
    # Not resolved: a download cache links each name to a file that has none.
    path, rate = Path(os.path.abspath(name)), int(given_rate) if given_rate else None  # noqa: PTH100
    if not path.is_file():
        raise WildearError(f"The encoder {name} does not exist: check the path.")
    if path.suffix.lower() == ".tflite":
        return open_tflite(path, rate, _digest(path), device=device)
    return open_onnx(path, rate, _digest(path), pooling=pooling, device=device)


def _digest(path: Path) -> str:
    """Of every byte, since fine-tuning may change few. A large ONNX model keeps its weights in a second file."""
    digest = hashlib.sha256()
    for part in filter(Path.is_file, (path.with_name(path.name + ending) for ending in ("", ".data", "_data"))):
        with part.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
