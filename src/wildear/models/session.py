"""Running an exported network."""

from __future__ import annotations

import threading
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from wildear.errors import WildearError
from wildear.models.card import GRAPH_FILE
from wildear.models.catalogue import DEFAULT_FOLDER

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


DEVICES = ("auto", "cpu", "cuda")
CUDA = "CUDAExecutionProvider"
SESSIONS_KEPT = 4
_opening = threading.Lock()


class ModelError(WildearError):
    """The model cannot run, whatever the recording."""


def check_device(device: str) -> None:
    if device not in DEVICES:
        raise WildearError(f"There is no device {device!r}: choose from {', '.join(DEVICES)}.")


def resolve_device(device: str) -> str:
    """ "cpu" or "cuda"."""
    check_device(device)
    if device != "cpu" and _cuda_works():
        return "cuda"
    if device == "cuda":
        raise ModelError(
            "ONNX Runtime cannot use a GPU here: replace it with `pip install onnxruntime-gpu` "
            "and check the CUDA driver, or give --device cpu."
        )
    return "cpu"


@cache
def _cuda_works() -> bool:
    """A GPU build offers CUDA even where there is no GPU, and then runs on the CPU. Only opening a graph tells."""
    import onnxruntime

    if CUDA not in onnxruntime.get_available_providers():
        return False
    return CUDA in open_session(DEFAULT_FOLDER / GRAPH_FILE, device="cuda").get_providers()


def shared_session(graph: Path, *, threads: int = 1, device: str = "cpu") -> InferenceSession:
    """A session that this process opens only once, and again if the file changes."""
    try:
        status = graph.stat()
    except OSError as error:
        raise _damaged(graph) from error
    with _opening:
        return _cached_session(graph, (status.st_ino, status.st_size, status.st_mtime_ns), threads, device)


@lru_cache(SESSIONS_KEPT)
def _cached_session(graph: Path, _version: tuple[int, ...], threads: int, device: str) -> InferenceSession:
    return open_session(graph, threads=threads, device=device)


def open_session(graph: Path, *, threads: int = 1, device: str = "cpu") -> InferenceSession:
    """With one thread, callers can run the session from several of their own at once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # input lengths vary, and each pattern would keep its own buffer
    options.log_severity_level = 3
    providers = [CUDA] * (device == "cuda") + ["CPUExecutionProvider"]
    try:
        return onnxruntime.InferenceSession(graph, options, providers=providers)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise _damaged(graph) from error


def _damaged(graph: Path) -> ModelError:
    return ModelError(f"{graph} is missing or damaged: copy the model again.")
