"""Telling samples from paths, for the functions that take either."""

import os
from typing import Any

from wildear.errors import WildearError


def are_samples(inputs: Any, rate: float | None) -> bool:
    """A column of a data frame may hold either."""
    if rate is not None and isinstance(inputs, str | os.PathLike):
        raise WildearError(f"{inputs} has a rate of its own: leave out {rate!r}, or give it as output={rate!r}.")
    return rate is not None or getattr(getattr(inputs, "dtype", None), "kind", "O") in "fiu"
