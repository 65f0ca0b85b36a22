"""Denoise recordings of animals, and train denoisers without clean recordings."""

from importlib import import_module
from typing import TYPE_CHECKING

from wildear.errors import WildearError, WildearWarning
from wildear.version import __version__

if TYPE_CHECKING:
    from wildear.workflows.adapt import adapt
    from wildear.workflows.benchmark import benchmark_denoise
    from wildear.workflows.datasets import cut_dataset, get_dataset, list_datasets, mix_dataset
    from wildear.workflows.denoise import denoise
    from wildear.workflows.denoise_files import denoise_files
    from wildear.workflows.info import info
    from wildear.workflows.loading import load_denoiser
    from wildear.workflows.models import list_models
    from wildear.workflows.playback import denoise_selections
    from wildear.workflows.report.figure import plot_denoising

__all__ = [
    "WildearError",
    "WildearWarning",
    "__version__",
    "adapt",
    "benchmark_denoise",
    "cut_dataset",
    "denoise",
    "denoise_files",
    "denoise_selections",
    "get_dataset",
    "info",
    "list_datasets",
    "list_models",
    "load_denoiser",
    "mix_dataset",
    "plot_denoising",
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
}


def __getattr__(name: str) -> object:
    if name not in _WORKFLOWS:
        raise AttributeError(f"module 'wildear' has no attribute {name!r}")
    return getattr(import_module(f"wildear.workflows.{_WORKFLOWS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
