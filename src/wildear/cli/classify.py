"""`wildear classify`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wildear.cli import options
from wildear.cli.output import Inputs, Json, Overwrite, finish_job

ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A folder from `wildear train`.", show_default=False)]


def classify(
    model: ModelFolder,
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="TABLE.csv", help="The table to write.")],
    selections: Annotated[
        bool, Option("--selections", help="One row for each call in the tables beside the recordings.")
    ] = False,
    encoder: options.MovedEncoder = None,
    time_expansion: options.TimeExpansion = None,
    device: options.Device = "auto",
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Give each recording, or each annotated call, its likeliest label.

    Running it again classifies only new or changed recordings. To find calls in long recordings, use `wildear detect`.

    \b
    Examples:
      wildear classify model clips/ -o labels-found.csv
      wildear classify callers annotated/ -o callers.csv --selections
    """
    from wildear.workflows.classify import classify_rows
    from wildear.workflows.clips import Job
    from wildear.workflows.recognisers import load_model

    loaded, job = load_model(model, encoder=encoder, device=device), Job(time_expansion, workers, cluster)
    found = classify_rows(loaded, inputs, output, job, selections=selections, overwrite=overwrite)
    count = sum(not row["problem"] for row in found.rows)
    finish_job(found.recordings, f"{count} label(s) in {output}" if count else "nothing written", as_json=as_json)
