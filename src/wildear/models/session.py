"""Running an exported network."""

from __future__ import annotations

import threading
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from wildear.errors import WildearError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


DEVICES = ("auto", "cpu", "cuda")
SESSIONS_KEPT = 4
_opening = threading.Lock()


def resolve_device(device: str) -> str:
    """ "cpu" or "cuda"."""
    if device not in DEVICES:
        raise WildearError(f"There is no device {device!r}: choose from {', '.join(DEVICES)}.")
    if device == "cpu":
        return device
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        return "cuda"
    if device == "cuda":
        raise WildearError("ONNX Runtime cannot use a GPU here: replace it with `pip install onnxruntime-gpu`.")
    return "cpu"


def shared_session(graph: Path, *, device: str = "cpu") -> InferenceSession:
    """A one-thread session that this process opens only once, and again if the file changes."""
    with _opening:
        return _cached_session(graph, graph.stat().st_mtime_ns, device)


@lru_cache(SESSIONS_KEPT)
def _cached_session(graph: Path, _modified: int, device: str) -> InferenceSession:
    return open_session(graph, device=device)


def open_session(graph: Path, *, threads: int = 1, device: str = "cpu") -> InferenceSession:
    """With one thread, callers can run the session from several of their own at once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # input lengths vary, and each pattern would keep its own buffer
    options.log_severity_level = 3
    providers = ["CUDAExecutionProvider"] * (device == "cuda") + ["CPUExecutionProvider"]
    try:
        return onnxruntime.InferenceSession(graph, options, providers=providers)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise WildearError(f"{graph} is missing or damaged: copy the model again.") from error
