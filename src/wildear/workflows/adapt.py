"""Training a denoiser on noisy recordings alone."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wildear.errors import WildearError, require_training, warn
from wildear.files import atomic, write_text
from wildear.models.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE, ModelCard, read_card
from wildear.recordings.find import find_recordings
from wildear.workflows.loading import load_denoiser, model_folder

if TYPE_CHECKING:
    from wildear.learning.denoiser.material import Material
    from wildear.learning.denoiser.pieces import Piece
    from wildear.learning.denoiser.recipe import Recipe, Source
    from wildear.learning.denoiser.targets import Teacher

PathLike = str | os.PathLike[str]

WORK_FOLDER = "unfinished-training"
LEAST_SECONDS = 60
HOURS_A_MINUTE = 0.1


@dataclass(frozen=True)
class Adapted:
    """A trained model, and its median SI-SDR on remixes of calls and noise that training did not see."""

    model: Path
    noisy_db: float
    before_db: float | None
    """None if training began from random weights."""
    after_db: float
    helped: bool | None
    """If False, the folder holds the model that training started from."""


def adapt(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    noise: PathLike | None = None,
    noise_from_gaps: bool | None = None,
    impulses: PathLike | None = None,
    teacher: PathLike | None = None,
    time_scaled_teacher: bool | None = None,
    architecture: str | None = None,
    start_from: PathLike | None = None,
    rate: int | None = None,
    rounds: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    recipe: PathLike | None = None,
    overwrite: bool = False,
) -> Adapted:
    """Train a denoiser for the site of these recordings, and save it as the model folder `output`.

    An option that is not given comes from the TOML file `recipe`, or else has the default of `wildear adapt --help`.
    Calling again with the same arguments resumes an interrupted run, and returns a finished one at once.
    Training spawns worker processes, so a script must call this under `if __name__ == "__main__":`.
    """
    require_training("Adapting")
    from wildear.learning.hardware import once, processes

    options = {
        "noise_from_gaps": noise_from_gaps,
        "teacher": teacher and str(teacher),
        "time_scaled_teacher": time_scaled_teacher,
        "architecture": architecture,
        "start_from": start_from and str(start_from),
        "rates": None if rate is None else {rate: 1.0},
        "rounds": rounds,
        "minutes": minutes,
        "seed": seed,
    }
    settings, start = _settle(Path(recipe) if recipe else None, options)
    paths = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [Path(each) for each in inputs]
    folder = Path(output)
    material = _gather(paths, noise, impulses, settings, folder / WORK_FOLDER)
    fingerprint = _fingerprint(material, start)
    with processes().main_process_first():
        is_finished = _claim(folder, fingerprint, overwrite=overwrite)
    if not is_finished:
        from wildear.learning.denoiser.rounds import Run

        # Only a teacher that is the starting model can be taught the noise first.
        noise_first = bool(material.noise and settings.synthetic_calls and not settings.calls)
        noise_first &= settings.teacher == settings.start_from and not settings.time_scaled_teacher
        first_teacher = _teacher(settings.teacher, settings.time_scaled_teacher)
        student, record = Run(material, start).train(first_teacher, noise_first=noise_first)
        once(lambda: _publish(student, folder, material, start, record | {"fingerprint": fingerprint}))
    result = Adapted(folder, **read_card(folder).training["held_out"])
    if result.helped is False:
        warn(
            f"Adapting did not help ({result.before_db:.1f} dB before, {result.after_db:.1f} dB after), so {folder} "
            "holds the model that it started from: try more recordings, --noise or more --minutes."
        )
    return result


def _settle(recipe_file: Path | None, options: dict[str, Any]) -> tuple[Recipe, Path | None]:
    """The recipe with every choice made, and the folder of the model to start from."""
    from wildear.learning.denoiser.recipe import Recipe, defaults_for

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
        if card.rate:
            given.setdefault("rates", {card.rate: 1.0})
    if asked.teacher == "noisereduce":  # it turns the clearest calls down too, which would make them look murky
        given.setdefault("select_clear", False)
    recipe = Recipe.model_validate(defaults_for(given.get("architecture", asked.architecture)) | given)
    if recipe.architecture != "mask" and set(recipe.rates) not in ({16000}, {48000}):
        raise WildearError(f"{recipe.architecture} is trained at one rate: give --rate 16000 or --rate 48000.")
    return recipe, start


def _teacher(name: str, time_scaled: bool) -> Teacher:
    from wildear.denoising.noisereduce import NoiseReduce
    from wildear.learning.denoiser import targets

    if name == "none":
        return targets.no_teacher
    teacher = targets.plain(NoiseReduce() if name == "noisereduce" else load_denoiser(name))
    return targets.time_scaled(teacher) if time_scaled else teacher


def _gather(
    inputs: list[Path], noise: PathLike | None, impulses: PathLike | None, recipe: Recipe, work: Path
) -> Material:
    from wildear.learning.denoiser.material import Material
    from wildear.learning.denoiser.pieces import list_pieces, recordings_of
    from wildear.learning.denoiser.recipe import Source

    hours = recipe.hours or (float("inf") if recipe.steps else HOURS_A_MINUTE * max(recipe.minutes, 1))

    def pieces(sources: list[Source], given: list[Path], *, gaps_only: bool = False) -> list[Piece]:
        if given:
            return list_pieces(Source(path="."), find_recordings(given), hours=hours, gaps_only=gaps_only)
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
            raise WildearError(
                "No gaps between annotations were found: put a.txt, a Raven or Audacity table, by a.wav."
            )
    else:
        noises = pieces(recipe.noise, [Path(noise)] if noise else [])
        if noise and not noises:
            raise WildearError(f"No recording in {noise} could be read: give other noise.")
        if noise:  # the noise folder may lie among the recordings
            noise_files = {piece.path.resolve() for piece in noises}
            calls = [piece for piece in calls if piece.path.resolve() not in noise_files]
    _check_calls(calls, noises, recipe)
    return Material(work, recipe, calls, noises, pieces(recipe.impulses, [Path(impulses)] if impulses else []))


def _check_calls(calls: list[Piece], noises: list[Piece], recipe: Recipe) -> None:
    from wildear.denoising.grid import apparent_rate

    seconds = sum(piece.seconds * max(piece.rate / apparent_rate(piece.rate), 1) for piece in calls)
    if seconds < LEAST_SECONDS:
        raise WildearError(
            f"There is only {sum(piece.seconds for piece in calls):.1f} s of readable audio to learn from: "
            "give at least a minute, or use the default model."
        )
    rates = Counter(piece.rate for piece in calls + noises)
    if len(rates) > 1 and not recipe.rates:
        warn(
            f"The recordings have mixed rates ({', '.join(f'{rate} Hz' for rate in sorted(rates))}), so one model "
            "learns them all: if they come from different recorders, adapt to each on its own."
        )


def _fingerprint(material: Material, start: Path | None) -> str:
    """Changes with all that would change the result."""
    from wildear.models.download import file_digest

    files = {
        f"{kind} {piece.source.name} {piece.name} {piece.start} {piece.end}": piece.path.stat().st_size
        for kind, pieces in enumerate((material.calls, material.noise, material.impulses))
        for piece in pieces
    }
    facts = [material.recipe.model_dump(exclude={"workers"}), files, start and file_digest(start / GRAPH_FILE)]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]


def _claim(folder: Path, fingerprint: str, *, overwrite: bool) -> bool:
    """Make the folder ready for this run, and return whether it already holds its result."""
    work = folder / WORK_FOLDER
    marker = work / "fingerprint.txt"
    if folder.exists() and not folder.is_dir():
        raise WildearError(f"{folder} is a file: give a folder for the model.")
    if marker.is_file() and marker.read_text(encoding="utf-8") == fingerprint:
        return False
    if not overwrite:
        if (folder / CARD_FILE).exists() and read_card(folder).training.get("fingerprint") == fingerprint:
            return True
        if any((folder / name).exists() for name in (CARD_FILE, GRAPH_FILE, WEIGHTS_FILE)):
            raise WildearError(f"{folder} holds another model: choose another folder, or add --overwrite.")
        if any(work.glob("*.safetensors")):
            raise WildearError(
                f"{folder} holds an unfinished run with other recordings or settings: "
                "repeat its command to resume it, or add --overwrite."
            )
    if marker.is_file():
        shutil.rmtree(work)
    write_text(marker, fingerprint)
    return False


def _publish(student: Path, folder: Path, material: Material, start: Path | None, record: dict[str, Any]) -> None:
    recipe = material.recipe
    chosen = start if start and record["held_out"]["helped"] is False else student
    inherited = read_card(start).terms if start else ""
    card: ModelCard = replace(
        read_card(chosen),
        name=recipe.name or folder.resolve().name,
        terms=recipe.terms or f"Those of the recordings that it learned from. {inherited}".strip(),
        training={"recipe": recipe.model_dump(mode="json"), **record},
    )
    contents = {name: (chosen / name).read_bytes() for name in (GRAPH_FILE, WEIGHTS_FILE)}
    for name, content in contents.items():
        with atomic(folder / name) as partial:
            partial.write_bytes(content)
    card.write(folder)
    shutil.rmtree(material.folder)
