"""The one error type, and the one warning type."""

import warnings
from importlib.util import find_spec


class WildearError(Exception):
    """Something the user can mend. The message is one sentence that names the cause and the mend."""


class WildearWarning(UserWarning):
    """The work went on, but the user should know how."""


def require_training(purpose: str) -> None:
    """Stop with the install command unless the `train` extra is there."""
    if not all(find_spec(module) for module in ("torch", "accelerate", "onnx", "noisereduce")):
        raise WildearError(f'{purpose} needs PyTorch: run `pip install ".[train]"` in your clone of wildear.')


def require_extra(extra: str, module: str, purpose: str) -> None:
    if not find_spec(module):
        raise WildearError(f'{purpose} needs {module}: run `pip install ".[{extra}]"` in your clone of wildear.')


def warn(message: str) -> None:
    warnings.warn(message, WildearWarning, stacklevel=3)
