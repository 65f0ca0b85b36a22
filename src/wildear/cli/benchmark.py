"""`wildear benchmark`"""

import sys
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from wildear.cli import options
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
    Examples:
      wildear benchmark denoise benchmark/
      wildear benchmark beans data/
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
    workers: options.Workers = None,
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


@benchmark.command()
def beans(
    data: Annotated[
        list[Path], typer.Argument(metavar="DATA", help="BEANS's data folder, or labelled folders with a test split.")
    ],
    encoders: Annotated[
        list[str] | None, typer.Option("--encoder", metavar="E", help="Repeat for more. Default: the shipped one.")
    ] = None,
    fine_tune: Annotated[bool, typer.Option("--fine-tune", help="Train the encoders, in place of probing.")] = False,
    baselines: Annotated[
        list[str] | None,
        typer.Option(
            "--baseline",
            metavar="NAME",
            help="logistic, svm, tree, boosting, xgboost, or classical for all five; vggish; resnet18, 50 or 152, "
            "with p for ImageNet's weights. Add -s for supervised pretraining. Repeat for more.",
        ),
    ] = None,
    sets: Annotated[list[str] | None, typer.Option("--set", metavar="NAME", help="Only this. Repeat for more.")] = None,
    results: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FOLDER", help="Keeps results. Default: the cache.")
    ] = None,
    epochs: Annotated[int, typer.Option(metavar="N", help="Of each network, at each learning rate.")] = 50,
    learning_rates: Annotated[str, typer.Option(metavar="LIST", help="To choose from.")] = "1e-5,5e-5,1e-4",
    pretraining: Annotated[Path | None, typer.Option(metavar="FOLDER", help="FSD50K and AudioSet, for -s.")] = None,
    pretraining_epochs: Annotated[int, typer.Option(metavar="N", help="On that folder.")] = 10,
    hard_predictions: Annotated[
        bool, typer.Option("--hard-predictions", help="Score classical detectors on 0 or 1, as the paper did.")
    ] = False,
    pooling: options.PoolingName = "layers",
    window: Annotated[float | None, typer.Option(metavar="S", help="The clip or window of your own folders.")] = None,
    label_column: options.LabelColumn = None,
    device: options.Device = "auto",
    workers: options.Workers = None,
    as_json: Json = False,
) -> None:
    """Print each model's test accuracy or mean average precision on each set, and T-scores.

    Run it again to resume: finished results are kept.

    \b
    Examples:
      wildear benchmark beans beans/data --encoder aves-bio --fine-tune
      wildear benchmark beans labelled/ --encoder default --baseline classical
    """
    from wildear.workflows.beans import benchmark_beans

    tables = benchmark_beans(
        data,
        encoders=encoders or (),
        fine_tune=fine_tune,
        baselines=baselines or (),
        sets=sets or (),
        results=results,
        epochs=epochs,
        learning_rates=learning_rates,
        pretraining=pretraining,
        pretraining_epochs=pretraining_epochs,
        hard_predictions=hard_predictions,
        pooling=cast(Any, pooling),
        window=window,
        label_column=label_column,
        device=device,
        workers=workers,
        on_result=lambda row: print(f"{row.model} on {row.set}: {row.metric} {row.test:.3f}", file=sys.stderr),
    )
    if as_json:
        both = {"scores": tables.scores, "t_scores": tables.t_scores}
        print_rows(({"table": name, **row} for name in both for row in both[name].to_dict("records")), as_json=True)
        return
    wide = tables.scores.pivot_table(index="model", columns="set", values="test", sort=False)
    print_rows({"model": model, **row.round(3).to_dict()} for model, row in wide.iterrows())
    if len(tables.t_scores):
        sys.stdout.flush()
        print("\nT-scores among these models: mean 50, deviation 10", file=sys.stderr, flush=True)
        print_rows(tables.t_scores.round(1).to_dict("records"))
