"""`wildear info`"""

import sys

import typer

from wildear.cli.options import TimeExpansion
from wildear.cli.output import Inputs, Json, exit_status, print_rows


def info(
    inputs: Inputs,
    time_expansion: TimeExpansion = None,
    as_json: Json = False,
) -> None:
    """Show each recording's format, true duration and start time.

    The duration is the real time covered, after time expansion and with the gaps of a triggered recording.

    \b
    Example:
      wildear info recordings/
    """
    from wildear.workflows.info import describe

    rows = describe(inputs, time_expansion=time_expansion)
    print_rows(rows, as_json=as_json)
    problems = [row["problem"] for row in rows if row["problem"]]
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    raise typer.Exit(exit_status(failed=len(problems), total=len(rows)))
