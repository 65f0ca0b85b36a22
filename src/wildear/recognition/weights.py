"""A trained model's weights. Its card goes last and names them, so an interrupted save is never taken for a model."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load

from wildear.errors import WildearError
from wildear.files import atomic
from wildear.models.card import CARD_FILE, WEIGHTS_FILE, ModelCard


def write_weights(folder: Path, weights: bytes) -> str:
    """Returns the digest that the card's settings must hold as `weights`."""
    with atomic(folder / WEIGHTS_FILE) as partial:
        partial.write_bytes(weights)
    return hashlib.sha256(weights).hexdigest()


@contextmanager
def reading_weights(folder: Path, card: ModelCard) -> Iterator[dict[str, Any]]:
    """Yield the tensors. If they or the card do not fit together in the block, the model is reported as damaged."""
    try:
        weights = (folder / WEIGHTS_FILE).read_bytes()
        if hashlib.sha256(weights).hexdigest() != card.settings["weights"]:
            raise ValueError(f"{WEIGHTS_FILE} does not belong to {CARD_FILE}")
        yield load(weights)
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise WildearError(f"The model {folder} is damaged ({error}): copy it again, or train it again.") from error
