"""From an encoder's name or path to its model folder."""

from pathlib import Path

from wildear.errors import WildearError
from wildear.models.catalogue import DEFAULT, SHIPPED_ENCODER, SHIPPED_ENCODER_FOLDER
from wildear.workflows.loading import Model


def encoder_folder(name_or_path: Model) -> Path:
    """The folder that holds an encoder. A published one is downloaded and converted the first time."""
    if name_or_path in (DEFAULT, SHIPPED_ENCODER):
        return SHIPPED_ENCODER_FOLDER
    if Path(name_or_path).is_dir():
        return Path(name_or_path).resolve()
    raise WildearError(f"There is no encoder {str(name_or_path)!r}: give a name that `wildear models` lists.")


def encoder_source(name_or_path: Model) -> str:
    """What finds the same encoder from any working folder, and in any later release."""
    if name_or_path in (DEFAULT, SHIPPED_ENCODER):
        return SHIPPED_ENCODER
    return str(Path(name_or_path).resolve())
