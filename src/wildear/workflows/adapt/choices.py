"""From options and a recipe file to every choice that a run needs."""

from pathlib import Path
from typing import Any

from wildear.denoising.noisereduce import NoiseReduce
from wildear.errors import WildearError
from wildear.learning.denoiser import targets
from wildear.learning.denoiser.recipe import ADAPTING_DEFAULTS, Recipe, defaults_for
from wildear.learning.denoiser.targets import Teacher
from wildear.models.card import read_card
from wildear.workflows.loading import load_denoiser, model_fingerprint, model_folder


def settle(recipe_file: Path | None, options: dict[str, Any]) -> tuple[Recipe, Path | None]:
    """The recipe with every choice made, and the folder of the model to start from."""
    asked = Recipe.read(recipe_file, **options)
    given = asked.model_dump(exclude_unset=True)
    if asked.steps and (options["minutes"] or options["rounds"]):
        del given["steps"]
    start_from = given.get("start_from", defaults_for(asked.architecture).get("start_from", asked.start_from))
    start = None if start_from == "random" else model_folder(start_from)
    if start:
        card = read_card(start)
        if card.kind != "denoiser" or given.setdefault("architecture", card.architecture) != card.architecture:
            raise WildearError(
                f"{start_from} is a {card.architecture} {card.kind}, so a {asked.architecture} denoiser cannot start "
                "from it: give --start-from a model of that architecture, or random."
            )
        given["dimensions"] = card.dimensions
        given.setdefault("teacher", start_from if card.architecture == "mask" else asked.teacher)
        teaches_itself = card.architecture == "mask" and given["teacher"] == start_from
        if teaches_itself and asked.loss == "snr" and "faint_weight" not in given:
            given = ADAPTING_DEFAULTS | given
        if card.rate:
            given.setdefault("rates", {card.rate: 1.0})
    if asked.teacher == "noisereduce":  # it turns the clearest calls down too, which would make them look murky
        given.setdefault("select_clear", False)
    recipe = Recipe.model_validate(defaults_for(given.get("architecture", asked.architecture)) | given)
    if recipe.architecture != "mask" and set(recipe.rates) not in ({16000}, {48000}):
        raise WildearError(f"{recipe.architecture} is trained at one rate: give --rate 16000 or --rate 48000.")
    return recipe, start


def load_teacher(name: str, time_scaled: bool) -> Teacher:
    if name == "none":
        return targets.no_teacher
    teacher = targets.plain(NoiseReduce() if name == "noisereduce" else load_denoiser(name, device="cpu"))
    return targets.time_scaled(teacher) if time_scaled else teacher


def teacher_fingerprint(name: str) -> str:
    return name if name in ("none", "noisereduce") else model_fingerprint(name)
