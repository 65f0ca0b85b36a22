"""Typed settings, read from a recipe and saved with each run. Nothing here imports PyTorch."""

import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat, ValidationError

from wildear.errors import WildearError


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def read(cls, recipe: Path | None, **overrides: Any) -> Self:
        """The defaults, under the TOML file `recipe`, under each override that is not None."""
        try:
            fields = tomllib.loads(recipe.read_text(encoding="utf-8-sig")) if recipe else {}
            return cls.model_validate(fields | {key: value for key, value in overrides.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"])) or "recipe"
            raise WildearError(f"The setting {where} is not valid ({problem['msg']}): correct it.") from None
        except (OSError, ValueError) as error:
            raise WildearError(f"{recipe} cannot be read as TOML ({error}): correct the recipe.") from error


class Optimiser(Settings):
    name: Literal["muon", "adam"] = "muon"
    learning_rate: PositiveFloat = 7e-4
    schedule: Literal["trapezoid", "cyclic"] = "trapezoid"
    weight_decay: NonNegativeFloat = 0.2
    """Muon's weights grow until decay holds them. With much less, deep units of the mask network die in a long run."""
    clip_norm: PositiveFloat = 1.0
    clip_value: PositiveFloat | None = None
