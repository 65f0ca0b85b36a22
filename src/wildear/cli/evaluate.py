"""`wildear evaluate`"""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from wildear.cli import options
from wildear.cli.classify import ModelFolder
from wildear.cli.output import Json, Overwrite, print_rows
from wildear.cli.train import LabelPaths


def evaluate(
    model: ModelFolder,
    labels: LabelPaths,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="PAGE.html", help="Default: MODEL-evaluation.html, here.")
    ] = None,
    selections: Annotated[bool, Option("--selections", help="Score the annotated calls as clips.")] = False,
    label_column: options.LabelColumn = None,
    group_by: Annotated[
        str | None, Option(metavar="COLUMN", help="What the interval counts as one. Default: day, or recording.")
    ] = None,
    encoder: options.MovedEncoder = None,
    time_expansion: options.TimeExpansion = None,
    device: options.Device = "auto",
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Measure a model on your labels, and write a page with its worst errors to listen to.

    Only rows marked test count, if there are any; otherwise all but the recordings that the model learned from.

    \b
    Example:
      wildear evaluate model held-out/
    """
    from wildear.workflows.evaluate import evaluate as run
    from wildear.workflows.recognisers import load_model

    result = run(
        load_model(model, encoder=encoder, device=device),
        labels,
        output or Path(f"{model.resolve().name}-evaluation.html"),
        selections=selections,
        label_column=label_column,
        group_by=group_by,
        time_expansion=time_expansion,
        overwrite=overwrite,
        workers=workers,
        cluster=cluster,
    )
    if as_json:
        print_rows([result.summary | {"by_class": result.class_rows, "page": result.page}], as_json=True)
    else:
        print_rows(result.class_rows)
        print()
        figures = result.summary.items()
        print_rows({"figure": name.replace("_", " "), "value": value} for name, value in figures if value is not None)
        print(f"\nThe page is {result.page}.")
    raise Exit(1 if result.summary["unreadable"] else 0)
