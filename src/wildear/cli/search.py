"""`wildear search`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wildear.cli import options
from wildear.cli.output import Json, print_rows


def search(
    store: Annotated[Path, Argument(metavar="STORE", help="A folder that `wildear embed` wrote.")],
    query: Annotated[Path, Argument(metavar="QUERY", help="A clip of the sound, or a recording that holds it.")],
    start: Annotated[float | None, Option(metavar="S", help="Where in QUERY the sound starts, in seconds.")] = None,
    end: Annotated[float | None, Option(metavar="S", help="Where it ends.")] = None,
    channel: Annotated[int | None, Option(metavar="N", help="Its channel, from 1. Default: the loudest.")] = None,
    top: Annotated[int, Option(metavar="N", help="How many hits to give.")] = 10,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="PATH", help="Also write a .csv, a Raven .txt, or a folder of clips."),
    ] = None,
    exact: Annotated[bool, Option("--exact", help="Compare every vector, however large the store.")] = False,
    time_expansion: options.TimeExpansion = None,
    recordings: options.MovedRecordings = None,
    encoder: options.MovedEncoder = None,
    workers: options.Workers = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an edited table, or the clips of an earlier search.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Find the windows of a store that sound most like an example.

    Hits come best first, and no two overlap. A score of 1 is the same sound, and 0 is no more alike than chance.

    \b
    Examples:
      wildear search store owl.wav
      wildear search store night.wav --start 61.5 --end 64 --top 50 -o clips/
    """
    from wildear.workflows.search import Query, search_rows

    rows = search_rows(
        store,
        Query.read(query, start=start, end=end, channel=channel, time_expansion=time_expansion),
        top=top,
        output=output,
        overwrite=overwrite,
        exact=exact,
        recordings=recordings,
        encoder=encoder,
        workers=workers,
    )
    print_rows(rows, as_json=as_json)
    if output:
        print(f"{len(rows)} hit(s) written to {output}", file=sys.stderr)
