"""Which device, precision, cores and processes training gets."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from accelerate import Accelerator, PartialState
from accelerate.state import AcceleratorState

from wildear.cores import available_cores
from wildear.errors import WildearError
from wildear.models.session import check_device

MOST_WORKERS = 12
_device = ContextVar("device", default="auto")


@contextmanager
def training_on(device: str) -> Iterator[None]:
    """All training inside the block runs on `device`: auto, cpu or cuda."""
    check_device(device)
    if device == "cuda" and not torch.cuda.is_available():
        raise WildearError(
            "PyTorch cannot use a GPU here: install its CUDA build from pytorch.org, or give --device cpu."
        )
    token = _device.set(device)
    try:
        yield
    finally:
        _device.reset(token)


def uses_gpu() -> bool:
    return _device.get() != "cpu" and torch.cuda.is_available()


def processes() -> PartialState:
    """The processes that train together: one, unless `torchrun` started more."""
    if (PartialState(cpu=not uses_gpu()).device.type == "cuda") != uses_gpu():
        AcceleratorState._reset_state(reset_partial_state=True)  # it keeps the device of a process's first run
    return PartialState(cpu=not uses_gpu())


def make_accelerator() -> Accelerator:
    """The chosen device, and bfloat16 where the hardware has it."""
    if on_gpu := processes().device.type == "cuda":
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    return Accelerator(cpu=not on_gpu, mixed_precision="bf16" if has_bfloat16 else "no")


@contextmanager
def shared_cores(accelerator: Accelerator, workers: int | None) -> Iterator[int]:
    """Split this process's cores between making batches and training on them. Yield the number of workers."""
    cores = max(available_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)
    if workers is None:
        workers = min(cores // 2 if accelerator.device.type == "cpu" else cores - 1, MOST_WORKERS)
    threads = torch.get_num_threads()
    torch.set_num_threads(min(max(cores - workers, 1), threads))
    torch.set_flush_denormal(True)  # masks near zero would otherwise slow a CPU many times over
    try:
        yield workers
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
