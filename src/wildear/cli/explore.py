"""`wildear explore`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wildear.cli import options
from wildear.cli.output import Overwrite
from wildear.errors import WildearError


def explore(
    source: Annotated[
        Path, Argument(metavar="STORE|DETECTIONS", help="A folder that `wildear embed` or `wildear detect` wrote.")
    ],
    port: Annotated[int | None, Option(metavar="N", help="Default: 8741, or any free one.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
    recordings: options.MovedRecordings = None,
    encoder: options.MovedEncoder = None,
    sites: options.Sites = None,
    timezone: options.Timezone = None,
    day_starts: options.DayStarts = "00:00",
    recorder_timezone: options.RecorderTimezone = None,
    png: Annotated[Path | None, Option(metavar="FILE", help="Write a store's map as a figure, and stop.")] = None,
    colour: Annotated[
        str | None, Option("--colour", "--color", metavar="BY", help="With --png: label, recording or hour.")
    ] = None,
    labels: Annotated[
        Path | None, Option("--labels", metavar="LABELS", help="With --png: colour by these, as `train` reads them.")
    ] = None,
    label_column: options.LabelColumn = None,
    overwrite: Overwrite = False,
) -> None:
    """Open a page to look, listen, search, label and train, or to verify detections.

    The page is served to this computer alone, and needs no internet. Every label is saved in the folder at once.

    \b
    Examples:
      wildear explore store
      wildear explore detections --timezone Europe/Lisbon --day-starts 12:00
      wildear explore store --png map.png --colour hour
    """
    if png:
        from wildear.workflows.sound_map import write_map

        zones = {"timezone": timezone, "recorder_timezone": recorder_timezone}
        write_map(png, source, overwrite=overwrite, colour=colour, labels=labels, label_column=label_column, **zones)
        print(f"Map written to {png}", file=sys.stderr)
        return
    if colour or labels or label_column:
        raise WildearError(
            "--colour, --labels and --label-column apply to a figure: add --png FILE, or leave them out."
        )

    from wildear.explore.server import address_of, listen, serve
    from wildear.recognition.sites import Clock
    from wildear.workflows.explore.opening import open_session

    clock = Clock.of(timezone, day_starts, recorder_timezone)
    given = {
        "--sites": sites and sites.absolute(),
        "--timezone": timezone,
        "--day-starts": clock.day_starts and day_starts,
        "--recorder-timezone": recorder_timezone,
    }
    survey_options = [f"{name}={value}" for name, value in given.items() if value]
    with listen(port) as listener:
        session = open_session(source, recordings=recordings, encoder=encoder, sites=sites, clock=clock)
        print(address_of(listener), flush=True)
        print("Open that address in a browser. Labels are saved as you give them; Ctrl+C stops.", file=sys.stderr)
        serve(session, listener, browser=not no_browser, survey_options=survey_options)
