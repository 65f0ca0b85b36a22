"""Finding the sound to learn from, and checking that it is enough."""

import math
from dataclasses import replace
from pathlib import Path

from wildear.encoding.band import check_band
from wildear.encoding.mfcc import MfccEncoder
from wildear.encoding.network import BAND
from wildear.encoding.views import View
from wildear.errors import WildearError
from wildear.learning.encoder.collections import is_segment_list, segments_on_disk
from wildear.learning.encoder.material import Material
from wildear.learning.encoder.recipe import Recipe, Sound
from wildear.learning.pieces import Piece, list_pieces, recordings_of
from wildear.learning.settings import Source
from wildear.recordings.find import Found
from wildear.survey.outputs import find_originals

LEAST_SECONDS = 60
HOURS_A_MINUTE = 0.1


def gather(inputs: list[Path], recipe: Recipe, work: Path, *, slow: float | None, speed_up: float | None) -> Material:
    speed = View.of(slow=slow, speed_up=speed_up).speed
    if (recipe.sounds or recipe.noise) and not (len(inputs) == 1 and inputs[0].is_dir()):
        raise WildearError("The recipe names its own sources: give the one folder that they lie in.")
    if recipe.sounds and speed != 1:
        raise WildearError("The recipe names its own sources: give each a `speed` there, not --slow or --speed-up.")
    hours = recipe.hours or (HOURS_A_MINUTE * max(recipe.minutes, 1) if recipe.minutes else math.inf)
    chosen = [(sound, _recordings(sound, inputs[0])) for sound in recipe.sounds]
    chosen = chosen or [(Sound(path=".", speed=speed), find_originals(inputs))]
    sounds: list[Piece] = []
    for sound, found in chosen:
        sounds += list_pieces(sound, found, hours=hours * sound.speed / len(chosen))
    seconds = sum(piece.seconds / getattr(piece.source, "speed", 1) for piece in sounds)
    if seconds < LEAST_SECONDS:
        raise WildearError(f"There is only {seconds:.1f} s of readable audio to learn from: give at least a minute.")
    if not any(piece.held_out for piece in sounds):
        raise WildearError(f"{sounds[0].path} is too short to set some of it aside for checking: give more recordings.")
    if not recipe.sounds and 1 not in (slow, speed_up):
        # Only the band of an encoder matters here.
        paths = [found.path for found in chosen[0][1]]
        check_band(replace(MfccEncoder.at(), band=BAND), View(speed), paths)
    noise = [piece for each in recipe.noise for piece in list_pieces(each, _recordings(each, inputs[0]), hours=hours)]
    return Material(work, recipe, sounds, noise)


def _recordings(source: Source, root: Path) -> list[Found]:
    is_listing = isinstance(source, Sound) and is_segment_list(root / source.path)
    given = source.model_dump(exclude_defaults=True)
    for setting in ("lowest_hz", "where" if is_listing else "select"):
        if setting in given:
            raise WildearError(f"The setting {setting} has no effect on {source.path}: take it out of the recipe.")
    if isinstance(source, Sound) and is_listing:
        return segments_on_disk(source, root / source.path)
    return recordings_of(source, root)
