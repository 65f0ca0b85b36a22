"""`wildear benchmark`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wildear.cli.datasets import Seed, Sets
from wildear.cli.output import Json, print_rows

benchmark = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

CAPTIONS = {
    "scores": "Median SI-SDR in dB, with its median absolute deviation and 95% interval",
    "measurements": "Measured minus true, in seconds and hertz: signed median (bias) and median absolute (error)",
    "noise_alone": "Call-like sounds in noise alone",
}


@benchmark.callback()
def group() -> None:
    """Score models by a published protocol.

    \b
    Example:
      wildear benchmark denoise benchmark/
    """


@benchmark.command()
def denoise(
    folder: Annotated[Path, typer.Argument(help="Mixed sets, or clean/ and noise/ to mix in memory.")],
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="A model, noisereduce, or NAME=A,B,C for seeds of one condition. Repeat for more.",
        ),
    ] = None,
    sets: Sets = None,
    rate: Annotated[int | None, typer.Option(metavar="HZ", help="16000 or 48000; by default the lowest there.")] = None,
    seed: Seed = 42,
    against: Annotated[str | None, typer.Option(metavar="NAME", help="Add paired differences from this model.")] = None,
    measurements: Annotated[
        bool, typer.Option("--measurements", help="Add errors in duration and frequency, and calls made of noise.")
    ] = False,
    threshold_db: Annotated[
        float, typer.Option(metavar="DB", help="Measure calls down to this below their peak.")
    ] = 30,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Threads; by default one a core.")] = None,
    as_json: Json = False,
) -> None:
    """Print median SI-SDR and SI-SDRi by set and scene, beside the untouched mixtures ("noisy").

    \b
    Example:
      wildear benchmark denoise benchmark/ --model gate --model noisereduce --set small
      wildear benchmark denoise benchmark/ --model one=a0,a1,a2 --model two=b0,b1,b2 --against one
    """
    from wildear.workflows.benchmark import benchmark_denoise

    tables = benchmark_denoise(
        folder,
        models or (),
        sets=sets or (),
        rate=rate,
        seed=seed,
        against=against,
        measurements=measurements,
        threshold_db=threshold_db,
        workers=workers,
    ).tables()
    if as_json:
        rows = ({"table": name, **row} for name, table in tables.items() for row in table.to_dict("records"))
        print_rows(rows, as_json=True)
        return
    for name, table in tables.items():
        print(f"\n{CAPTIONS[name]}", file=sys.stderr, flush=True)
        print_rows((table.round(2) if name == "scores" else table).to_dict("records"))
        sys.stdout.flush()
