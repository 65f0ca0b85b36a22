"""Typed settings, read from a recipe and saved with each run. Nothing here imports PyTorch."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, ValidationError

from wildear.errors import WildearError

Share = Annotated[float, Field(ge=0, le=1)]
Speed = Annotated[float, Field(ge=1, le=8)]
# Left out of a saved recipe while unset, so that runs which never had the setting keep their fingerprints.
UNSET: Any = Field(None, exclude_if=lambda value: value is None)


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


class Source(Settings):
    """Recordings that are sampled as one group. Paths are relative to the command's input folder."""

    path: str
    """A folder, a recording, or a CSV with a `path` column."""
    where: dict[str, list[str]] = {}
    """Keeps the CSV's rows that have one of these values in each of these columns."""
    weight: PositiveFloat = 1.0
    lowest_hz: NonNegativeFloat = 0.0
    """No call lies below this, so rumble there is cut before the teacher can mistake it for one."""

    @property
    def name(self) -> str:
        return f"{self.path} {self.where}"


class Optimiser(Settings):
    name: Literal["muon", "adam"] = "muon"
    learning_rate: PositiveFloat = 7e-4
    schedule: Literal["trapezoid", "cyclic", "triangle", "constant"] = "trapezoid"
    weight_decay: NonNegativeFloat = 0.2
    """Muon's weights grow until decay holds them. With much less, deep units of the mask network die in a long run."""
    clip_norm: PositiveFloat = 1.0
    clip_value: PositiveFloat | None = None
    warm_up: Annotated[float, Field(gt=0, lt=1)] | None = UNSET
    """The share of the run over which the triangle schedule rises. It falls to zero over the rest."""
    betas: tuple[Share, Share] | None = UNSET
    eps: PositiveFloat | None = UNSET
