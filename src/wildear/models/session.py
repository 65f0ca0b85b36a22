"""Running an exported network."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from wildear.errors import WildearError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def open_session(graph: Path, *, threads: int = 1) -> InferenceSession:
    """With one thread, callers can run the session from several of their own at once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # input lengths vary, and each pattern would keep its own buffer
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise WildearError(f"{graph} is missing or damaged: copy the model again.") from error
