"""From options and a recipe file to every choice that a run needs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wildear.encoding.front_ends import RATE
from wildear.encoding.network import WINDOW
from wildear.errors import WildearError
from wildear.learning.encoder.recipe import MFCC_UNITS, NO_TEACHER, RANDOM, Recipe, defaults_for
from wildear.learning.networks.hubert import SIZES
from wildear.learning.networks.registry import build_network
from wildear.models.card import ModelCard, read_card
from wildear.workflows.encoder_folders import encoder_folder


def settle(recipe_file: Path | None, options: Mapping[str, Any]) -> Recipe:
    asked = Recipe.read(recipe_file, **options)
    given = asked.model_dump(exclude_unset=True)
    if asked.start_from != RANDOM and "size" in given:
        raise WildearError(f"{asked.start_from} has its own size: leave out --size, or --start-from.")
    if options["steps"] and options["minutes"]:
        raise WildearError("A run is measured in --steps or in --minutes: give one of them.")
    if options["steps"] or ("steps" in given and "minutes" not in given):
        given["minutes"] = None
    defaults = defaults_for(asked.size, start_from=asked.start_from)
    if asked.teacher != NO_TEACHER and "units" not in given:
        defaults["units"] = asked.teacher  # it runs anyway
    tables = {key: defaults[key] | value for key, value in given.items() if isinstance(defaults.get(key), dict)}
    if "optimiser" in given and "optimiser" not in defaults:
        tables["optimiser"] = Recipe().optimiser.model_dump() | given["optimiser"]
    return Recipe.model_validate(defaults | given | tables)


def find_encoders(recipe: Recipe) -> tuple[Path | None, Path | None, Path | None]:
    """The folders of the encoders to start from, to take units from, and to learn from."""
    roles = ((recipe.start_from, RANDOM), (recipe.units, MFCC_UNITS), (recipe.teacher, NO_TEACHER))
    start, units, teacher = (None if name == none else _trainable(name) for name, none in roles)
    for folder, layers in ((units, [recipe.units_layer or 0]), (teacher, recipe.teacher_layers or [])):
        if folder and max(layers, default=0) > (card := read_card(folder)).dimensions["depth"]:
            raise WildearError(f"{card.name} has no layer {max(layers)}: choose 0 to {card.dimensions['depth']}.")
    return start, units, teacher


def student_card(recipe: Recipe, start: Path | None, name: str) -> ModelCard:
    if start:
        card = read_card(start)
        architecture, dimensions = card.architecture, card.dimensions | recipe.dimensions
        if set(recipe.dimensions) - {"depth"} or dimensions["depth"] not in range(1, card.dimensions["depth"] + 1):
            raise WildearError(
                f"Only the depth of {card.name} can change: give a depth of 1 to {card.dimensions['depth']}."
            )
        if architecture == "whisper" and dimensions["depth"] < card.dimensions["depth"]:
            dimensions["final_norm"] = False  # it belongs to a block that is gone
        inherited = card.terms
    else:
        architecture, dimensions, inherited = "hubert", SIZES[recipe.size] | recipe.dimensions, ""
    if recipe.dimensions:
        build_network(architecture, dimensions)  # a mistake must show before hours go into storing the sound
    depth = dimensions["depth"]
    if (recipe.inner_layer or 0) > depth or len(recipe.teacher_layers or range(depth)) != depth:
        raise WildearError(f"The network has {depth} blocks: correct inner_layer or teacher_layers in the recipe.")
    terms = recipe.terms or f"Those of the recordings that it learned from. {inherited}".strip()
    # Whisper's design learns each position on its own, and has met only those of a crop.
    settings = {"longest": max(recipe.crop_seconds, WINDOW)} if architecture == "whisper" else {}
    return ModelCard(recipe.name or name, "encoder", architecture, RATE, dimensions, terms=terms, settings=settings)


def _trainable(name: str) -> Path:
    if name.lower().endswith((".onnx", ".tflite")) or name == MFCC_UNITS:
        raise WildearError(f"{name} has no layers to learn from: give an AVES, HuBERT, Whisper or wildear encoder.")
    folder = encoder_folder(name, graphs=False)
    if (kind := read_card(folder).kind) != "encoder":
        raise WildearError(f"{folder} holds a model of kind {kind!r}: give an encoder.")
    return folder
