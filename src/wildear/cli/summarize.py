"""`wildear summarize`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wildear.cli import options
from wildear.cli.output import Json, Overwrite, print_rows


def summarize(
    detections: Annotated[Path, Argument(metavar="DETECTIONS", help="A folder that `wildear detect` wrote.")],
    by: Annotated[
        str, Option(metavar="A,B", help="Any of site, day, hour, week, month, recording, or a column of --sites.")
    ] = "site,day",
    sites: options.Sites = None,
    timezone: options.Timezone = None,
    day_starts: options.DayStarts = "00:00",
    recorder_timezone: options.RecorderTimezone = None,
    dead_below: Annotated[float, Option(metavar="DB", help="The level of a dead microphone, in dBFS.")] = -90.0,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="TABLE.csv", help="Write the table in place of printing it.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Make a table of presence and effort from detections.

    Every class has a row in every cell. Its status is confirmed, unreviewed, not detected, or NA where nothing was
    analysed. Confirm and reject detections with `wildear explore`.

    \b
    Examples:
      wildear summarize results --by site,day
      wildear summarize results --timezone Europe/Lisbon --day-starts 12:00 -o nights.csv
      wildear summarize results --sites sites.csv --by habitat,week
    """
    from wildear.workflows import summarize as workflow

    table = workflow.summarize(
        detections,
        output,
        by=by,
        sites=sites,
        timezone=timezone,
        day_starts=day_starts,
        recorder_timezone=recorder_timezone,
        dead_below=dead_below,
        overwrite=overwrite,
    )
    if as_json or not output:
        print_rows(workflow.plain_rows(table), as_json=as_json)
    if output:
        print(f"{len(table)} row(s) written to {output}", file=sys.stderr)
