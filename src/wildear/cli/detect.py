"""`wildear detect`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wildear.cli import options
from wildear.cli.output import Json, finish_job


def detect(
    model: Annotated[Path, Argument(metavar="MODEL", help="A detector or classifier from `wildear train`.")],
    inputs: Annotated[list[Path], Argument(metavar="INPUT", help="Recordings, folders of them, or one store.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="The folder for the tables.")],
    format: Annotated[str, Option(metavar="F", help="Each recording's table: raven, audacity or csv.")] = "raven",
    threshold: Annotated[
        float | None, Option(metavar="T", help="The lowest score to report, 0 to 1. Default: each class's own.")
    ] = None,
    species: Annotated[Path | None, Option(metavar="FILE", help="Report only these classes, one a line.")] = None,
    windows: Annotated[
        bool, Option("--windows", help="Score sliding windows, even if the model finds onsets.")
    ] = False,
    hop: Annotated[
        float | None,
        Option(metavar="S", help="Seconds between sliding windows; implies --windows. Default: the window."),
    ] = None,
    time_expansion: options.TimeExpansion = None,
    encoder: options.MovedEncoder = None,
    device: options.Device = "auto",
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace tables that wildear did not write, or that were edited since.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Find calls in recordings, and write tables that Raven opens.

    FOLDER gets a table a recording, and detections.csv and recordings.csv for them all. Running it again analyses only
    new, changed or failed recordings.

    \b
    Examples:
      wildear detect model/ recordings/ -o found
      wildear detect model/ store/ -o found --species owls.txt --threshold 0.8
    """
    from wildear.workflows.detect import Choices, detect_rows
    from wildear.workflows.recognisers import load_model

    loaded = load_model(model, encoder=encoder, device=device)
    choices = Choices(threshold=threshold, species=species, hop=hop, windows=windows, time_expansion=time_expansion)
    _, rows = detect_rows(
        loaded, inputs, output, choices, format=format, overwrite=overwrite, workers=workers, cluster=cluster
    )
    finish_job(rows, f"{sum(row['detections'] or 0 for row in rows)} detection(s) in {output}", as_json=as_json)
