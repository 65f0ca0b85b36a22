"""Denoise, embed, search, classify and detect in recordings of animals."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from wildear.errors import WildearError, WildearWarning
from wildear.version import __version__

# ONNX Runtime would report its use to Microsoft. It reads this once, when it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from wildear.workflows.adapt import adapt
    from wildear.workflows.beans import benchmark_beans
    from wildear.workflows.benchmark import benchmark_denoise
    from wildear.workflows.classify import classify
    from wildear.workflows.datasets import cut_dataset, get_dataset, list_datasets, mix_dataset
    from wildear.workflows.denoise import denoise
    from wildear.workflows.denoise_files import denoise_files
    from wildear.workflows.detect import detect, open_detections
    from wildear.workflows.embed import embed, open_store
    from wildear.workflows.encoders import load_encoder
    from wildear.workflows.evaluate import evaluate
    from wildear.workflows.info import info
    from wildear.workflows.loading import load_denoiser
    from wildear.workflows.models import list_models
    from wildear.workflows.playback import denoise_selections
    from wildear.workflows.pretrain import pretrain
    from wildear.workflows.recognisers import load_model
    from wildear.workflows.report.figure import plot_denoising
    from wildear.workflows.search import open_index, search
    from wildear.workflows.sound_map import plot_map
    from wildear.workflows.summarize import summarize
    from wildear.workflows.train import train
    from wildear.workflows.transformer import EncoderTransformer

__all__ = [
    "EncoderTransformer",
    "WildearError",
    "WildearWarning",
    "__version__",
    "adapt",
    "benchmark_beans",
    "benchmark_denoise",
    "classify",
    "cut_dataset",
    "denoise",
    "denoise_files",
    "denoise_selections",
    "detect",
    "embed",
    "evaluate",
    "get_dataset",
    "info",
    "list_datasets",
    "list_models",
    "load_denoiser",
    "load_encoder",
    "load_model",
    "mix_dataset",
    "open_detections",
    "open_index",
    "open_store",
    "plot_denoising",
    "plot_map",
    "pretrain",
    "search",
    "summarize",
    "train",
]

# Imported on first use, so that the command starts quickly.
_WORKFLOWS = {
    "adapt": "adapt",
    "benchmark_denoise": "benchmark",
    "cut_dataset": "datasets",
    "denoise": "denoise",
    "denoise_files": "denoise_files",
    "denoise_selections": "playback",
    "get_dataset": "datasets",
    "info": "info",
    "list_datasets": "datasets",
    "list_models": "models",
    "load_denoiser": "loading",
    "mix_dataset": "datasets",
    "plot_denoising": "report.figure",
    "embed": "embed",
    "open_index": "search",
    "open_detections": "detect",
    "open_store": "embed",
    "load_encoder": "encoders",
    "pretrain": "pretrain",
    "train": "train",
    "load_model": "recognisers",
    "classify": "classify",
    "detect": "detect",
    "evaluate": "evaluate",
    "search": "search",
    "summarize": "summarize",
    "benchmark_beans": "beans",
    "EncoderTransformer": "transformer",
    "plot_map": "sound_map",
}


def __getattr__(name: str) -> object:
    if name not in _WORKFLOWS:
        raise AttributeError(f"module 'wildear' has no attribute {name!r}")
    return getattr(import_module(f"wildear.workflows.{_WORKFLOWS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
