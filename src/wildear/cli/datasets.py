"""`wildear datasets`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wildear.cli.output import Json, Overwrite, exit_status, print_rows

datasets = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

Output = Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write.", show_default=False)]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="SET", help="small, large, -5, 0, 5, 10, or fixed for those four. Repeat for more."),
]
Seed = Annotated[int, typer.Option(metavar="N", help="Draws the ratios and the noise excerpts.")]


@datasets.callback()
def group() -> None:
    """Fetch data sets, cut training sets and mix benchmarks.

    \b
    Example:
      wildear datasets list
    """


@datasets.command("list")
def list_(as_json: Json = False) -> None:
    """Show the data sets that can be downloaded.

    \b
    Example:
      wildear datasets list
    """
    from wildear.workflows.datasets import list_datasets

    print_rows(list_datasets().to_dict("records"), as_json=as_json)


@datasets.command()
def get(
    name: Annotated[str, typer.Argument(help="A name from `wildear datasets list`.", show_default=False)],
    output: Output = Path(),
) -> None:
    """Download, check and unpack a data set, and print its folder. Run it again to resume.

    \b
    Example:
      wildear datasets get biodenoising-validation -o data/
    """
    from wildear.workflows.datasets import get_dataset

    print(get_dataset(name, output))


@datasets.command()
def cut(
    sources: Annotated[list[Path], typer.Argument(metavar="SOURCE", help="Folders of recordings and their tables.")],
    output: Output,
    noise: Annotated[list[Path] | None, typer.Option(metavar="FOLDER", help="A source of nothing but noise.")] = None,
    unlabelled_species: Annotated[
        list[Path] | None,
        typer.Option(metavar="SOURCE", help="A source whose gaps may hold animals, and so give no noise."),
    ] = None,
    rate: Annotated[int, typer.Option(metavar="HZ", help="16000 or 48000.")] = 16000,
    label_column: Annotated[str | None, typer.Option(metavar="NAME", help="The tables' column of labels.")] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Cut annotated spans into calls/ and the gaps between them into noise/.

    Raven and Audacity tables are read. A recording without a table goes to calls/ whole, and gives no noise.

    \b
    Example:
      wildear datasets cut marsh/ forest/ --unlabelled-species forest -o training/
      wildear adapt training/calls --noise training/noise -o my-model
    """
    from wildear.workflows.datasets import cut_dataset

    result = cut_dataset(
        sources,
        output,
        noise=noise or (),
        unlabelled_species=unlabelled_species or (),
        rate=rate,
        label_column=label_column,
        overwrite=overwrite,
    )
    print_rows(result.sources.to_dict("records"), as_json=as_json)
    for problem in result.problems:
        print(f"error: {problem}", file=sys.stderr)
    failed = len(result.problems)
    raise typer.Exit(exit_status(failed=failed, total=failed + result.sources["recordings"].sum()))


@datasets.command()
def mix(
    folder: Annotated[Path, typer.Argument(help="Holds clean/ and noise/, with a subfolder a scene.")],
    output: Output,
    sets: Sets = None,
    rates: Annotated[list[int] | None, typer.Option("--rate", metavar="HZ", help="16000 or 48000.")] = None,
    seed: Seed = 42,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Mix clean calls with noise into the Biodenoising benchmark's sets: by default all, at both rates.

    \b
    Example:
      wildear datasets mix sources/ -o benchmark/ --set small --rate 16000
    """
    from wildear.workflows.datasets import mix_dataset

    made = mix_dataset(folder, output, sets=sets or (), rates=rates or (), seed=seed, overwrite=overwrite)
    print_rows(made.to_dict("records"), as_json=as_json)
