"""Finding the calls, the noise and the impulse responses, and checking that they are enough."""

from pathlib import Path

from wildear.denoising.grid import apparent_rate
from wildear.errors import WildearError, warn
from wildear.learning.denoiser.material import Material
from wildear.learning.denoiser.recipe import Recipe
from wildear.learning.pieces import Piece, list_pieces, recordings_of
from wildear.learning.settings import Source
from wildear.recordings.find import Inputs, as_paths
from wildear.survey.outputs import find_originals

LEAST_SECONDS = 60
HOURS_A_MINUTE = 0.1


def gather(inputs: list[Path], noise: Inputs | None, impulses: Inputs | None, recipe: Recipe, work: Path) -> Material:
    hours = recipe.hours or (float("inf") if recipe.steps else HOURS_A_MINUTE * max(recipe.minutes, 1))

    def pieces(sources: list[Source], given: list[Path], *, gaps_only: bool = False) -> list[Piece]:
        if given:
            return list_pieces(Source(path="."), find_originals(given), hours=hours, gaps_only=gaps_only)
        share = hours / max(len(sources), 1)
        found = [(source, recordings_of(source, inputs[0])) for source in sources]
        return [piece for each in found for piece in list_pieces(*each, hours=share, gaps_only=gaps_only)]

    if (recipe.calls or recipe.noise or recipe.impulses) and not (len(inputs) == 1 and inputs[0].is_dir()):
        raise WildearError("The recipe names its own sources: give the one folder that they lie in.")
    if noise and recipe.noise_from_gaps:
        raise WildearError("Noise can come from a folder or from the gaps between annotations: choose one.")
    call_inputs = [] if recipe.calls else inputs
    calls = pieces(recipe.calls, call_inputs)
    if recipe.noise_from_gaps:
        noises = pieces(recipe.calls, call_inputs, gaps_only=True)
        if not noises:
            raise WildearError("No gaps between annotations were found: put a table, such as Raven's a.txt, by a.wav.")
    else:
        noises = pieces(recipe.noise, as_paths(noise) if noise else [])
        if noise and not noises:
            raise WildearError(f"No recording in {noise} could be read: give other noise.")
        if noise:  # the noise folder may lie among the recordings
            noise_files = {piece.path.resolve() for piece in noises}
            calls = [piece for piece in calls if piece.path.resolve() not in noise_files]
            if not calls:
                raise WildearError(
                    "The noise folder holds all the recordings: give --noise only those without animals."
                )
    _check_calls(calls, noises, recipe)
    return Material(work, recipe, calls, noises, pieces(recipe.impulses, as_paths(impulses) if impulses else []))


def _check_calls(calls: list[Piece], noises: list[Piece], recipe: Recipe) -> None:
    first_channel = [piece for piece in calls if not piece.channel]
    if sum(piece.seconds * max(piece.rate / apparent_rate(piece.rate), 1) for piece in first_channel) < LEAST_SECONDS:
        raise WildearError(
            f"There is only {sum(piece.seconds for piece in first_channel):.1f} s of readable audio to learn from: "
            "give at least a minute, or use the default model."
        )
    rates = {piece.rate for piece in calls + noises}
    if len(rates) > 1 and not recipe.rates:
        warn(
            f"The recordings have mixed rates ({', '.join(f'{rate} Hz' for rate in sorted(rates))}), so one model "
            "learns them all: if they come from different recorders, adapt to each on its own."
        )
