"""`wildear adapt`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from wildear.cli.options import Device
from wildear.cli.output import Inputs, Json, print_training


def adapt(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The folder for the model.")],
    noise: Annotated[
        Path | None, Option(metavar="FOLDER", help="The site without animals. Default: the stretches between calls.")
    ] = None,
    noise_from_gaps: Annotated[
        bool | None, Option("--noise-from-gaps", help="Take noise from between the calls that tables annotate.")
    ] = None,
    impulses: Annotated[
        Path | None, Option(metavar="FOLDER", help="Impulse responses. Default: no reverberation.")
    ] = None,
    minutes: Annotated[float | None, Option(metavar="N", help="How long to train. Default: 10.")] = None,
    rounds: Annotated[int | None, Option(metavar="N", help="Each student teaches the next. Default: 3.")] = None,
    teacher: Annotated[
        str | None, Option(metavar="T", help="A model, gate, noisereduce or none. Default: the shipped model.")
    ] = None,
    time_scaled_teacher: Annotated[
        bool | None, Option("--time-scaled-teacher", help="Average the teacher over sound slowed 2, 3 and 4 times.")
    ] = None,
    architecture: Annotated[str | None, Option(metavar="A", help="mask (default), dns48, dns64 or cleanunet.")] = None,
    start_from: Annotated[str | None, Option(metavar="M", help="A model, or random. Default: the shipped one.")] = None,
    rate: Annotated[int | None, Option(metavar="HZ", help="Train at this rate, and not the recordings' own.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Default: 0.")] = None,
    recipe: Annotated[Path | None, Option(metavar="TOML", help="All settings; these options override it.")] = None,
    device: Device = "auto",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a model or run that is in the folder.")] = False,
    as_json: Json = False,
) -> None:
    """Train a denoiser for your own site, from noisy recordings alone.

    It prints the median SI-SDR of held-out remixes before and after. Run the same command again to resume.

    \b
    Example:
      wildear adapt recordings/ -o my-site
      wildear denoise recordings/ -o clean/ --model my-site
    """
    from wildear.workflows.adapt import adapt

    result = adapt(
        inputs,
        output,
        noise=noise,
        noise_from_gaps=noise_from_gaps,
        impulses=impulses,
        teacher=teacher,
        time_scaled_teacher=time_scaled_teacher,
        architecture=architecture,
        start_from=start_from,
        rate=rate,
        rounds=rounds,
        minutes=minutes,
        seed=seed,
        recipe=recipe,
        device=device,
        overwrite=overwrite,
    )
    print_training([asdict(result)], as_json=as_json)
