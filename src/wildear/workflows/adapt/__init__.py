"""Training a denoiser on noisy recordings alone."""

import os
from dataclasses import dataclass
from pathlib import Path

from wildear.errors import require_training, warn
from wildear.models.card import WORK_FOLDER, read_card
from wildear.recordings.find import Inputs, as_paths

PathLike = str | os.PathLike[str]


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
    inputs: Inputs,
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
    device: str = "auto",
    overwrite: bool = False,
) -> Adapted:
    """Train a denoiser for the site of these recordings, and save it as the model folder `output`.

    An option that is not given comes from the TOML file `recipe`, or else has the default of `wildear adapt --help`.
    Calling again with the same arguments resumes an interrupted run, and returns a finished one at once.
    Training spawns worker processes, so a script must call this under `if __name__ == "__main__":`.
    """
    require_training("Adapting")
    from wildear.learning.denoiser.rounds import FIT_TO_TEACH_DB, Run
    from wildear.learning.hardware import training_on
    from wildear.learning.together import by_first
    from wildear.workflows.adapt.choices import load_teacher, settle
    from wildear.workflows.adapt.folder import adapt_fingerprint, publish
    from wildear.workflows.adapt.gathering import gather
    from wildear.workflows.training_folder import claim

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
    folder = Path(output)
    with training_on(device):
        settings, start = settle(Path(recipe) if recipe else None, options)
        material = gather(as_paths(inputs), noise, impulses, settings, folder / WORK_FOLDER)
        fingerprint = adapt_fingerprint(material, start)
        if not by_first(lambda: claim(folder, fingerprint, overwrite=overwrite)):
            # Only a teacher that is the starting model can be taught the noise first.
            noise_first = bool(material.noise and settings.synthetic_calls and not settings.calls)
            noise_first &= settings.teacher == settings.start_from and not settings.time_scaled_teacher
            first_teacher = load_teacher(settings.teacher, settings.time_scaled_teacher)
            student, record = Run(material, start).train(first_teacher, noise_first=noise_first)
            by_first(lambda: publish(student, folder, material, start, record | {"fingerprint": fingerprint}))
    result = Adapted(folder, **read_card(folder).training["held_out"])
    if result.helped is False:
        warn(
            f"Adapting did not help, or drifted from the first targets, so {folder} "
            "holds the model that it started from: try more recordings, --noise or more --minutes."
        )
    elif result.after_db < result.noisy_db + FIT_TO_TEACH_DB:
        warn(
            f"The model has not learned to denoise ({result.noisy_db:.1f} dB noisy, {result.after_db:.1f} dB after): "
            "train for longer, or give --start-from a trained model."
        )
    return result
