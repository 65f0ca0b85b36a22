"""`wildear pretrain`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from wildear.cli import options
from wildear.cli.output import Inputs, Json, print_training


def pretrain(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The folder for the encoder.")],
    size: Annotated[str | None, Option(metavar="S", help="small (default), or the paper's base or large.")] = None,
    start_from: Annotated[str | None, Option(metavar="E", help="An encoder to continue. Default: random.")] = None,
    teacher: Annotated[
        str | None, Option(metavar="E", help="An encoder to regress onto, or none. Default: the one continued.")
    ] = None,
    units: Annotated[
        str | None,
        Option(metavar="E", help="What stage 1 clusters: mfcc or an encoder. Default: the teacher, or mfcc."),
    ] = None,
    units_layer: Annotated[int | None, Option(metavar="N", help="That encoder's layer. Default: the middle.")] = None,
    stages: Annotated[int | None, Option(metavar="N", help="Default: 2, or 1 with --start-from.")] = None,
    minutes: Annotated[
        float | None, Option(metavar="N", help="How long to train. Default: 30 for small, 10 with --start-from.")
    ] = None,
    steps: Annotated[
        int | None, Option(metavar="N", help="For each stage. Default: the paper's for its sizes.")
    ] = None,
    batch_seconds: Annotated[float | None, Option(metavar="S", help="Sound in a step, over all processes.")] = None,
    slow: options.Slow = None,
    speed_up: options.SpeedUp = None,
    seed: Annotated[int | None, Option(metavar="N", help="Default: 0.")] = None,
    recipe: Annotated[Path | None, Option(metavar="TOML", help="All settings; these options override it.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a model or run that is in the folder.")] = False,
    device: options.Device = "auto",
    as_json: Json = False,
) -> None:
    """Train an encoder on recordings without labels, by AVES's masked prediction.

    Run the same command again to resume. For several processes or GPUs, start it with torchrun.

    \b
    Examples:
      wildear pretrain recordings/ -o my-encoder --start-from default
      torchrun --nproc-per-node 8 -m wildear pretrain data/ -o aves-bio --recipe recipes/aves/bio.toml
    """
    from wildear.workflows.pretrain import pretrain

    result = pretrain(
        inputs,
        output,
        size=size,
        start_from=start_from,
        teacher=teacher,
        units=units,
        units_layer=units_layer,
        stages=stages,
        minutes=minutes,
        steps=steps,
        batch_seconds=batch_seconds,
        slow=slow,
        speed_up=speed_up,
        seed=seed,
        recipe=recipe,
        overwrite=overwrite,
        device=device,
    )
    print_training(result.stages, as_json=as_json)
