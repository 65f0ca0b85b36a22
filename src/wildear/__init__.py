"""Denoise recordings of animals, and train denoisers without clean recordings."""

from importlib import import_module
from typing import TYPE_CHECKING

from wildear.errors import WildearError, WildearWarning
from wildear.version import __version__

if TYPE_CHECKING:
    from wildear.workflows.adapt import adapt
    from wildear.workflows.denoise import denoise
    from wildear.workflows.denoise_files import denoise_files
    from wildear.workflows.info import info
    from wildear.workflows.loading import load_denoiser
    from wildear.workflows.models import list_models

__all__ = [
    "WildearError",
    "WildearWarning",
    "__version__",
    "adapt",
    "denoise",
    "denoise_files",
    "info",
    "list_models",
    "load_denoiser",
]

# Imported on first use, so that the command starts quickly.
_WORKFLOWS = {
    "adapt": "adapt",
    "denoise": "denoise",
    "denoise_files": "denoise_files",
    "info": "info",
    "list_models": "models",
    "load_denoiser": "loading",
}


def __getattr__(name: str) -> object:
    if name not in _WORKFLOWS:
        raise AttributeError(f"module 'wildear' has no attribute {name!r}")
    return getattr(import_module(f"wildear.workflows.{_WORKFLOWS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
