"""`wildear denoise`"""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from wildear.cli.output import Inputs, Json, Overwrite, exit_status, print_rows


def denoise(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where the same layout is written.")],
    model: Annotated[str, Option(metavar="M", help="A name from `wildear models`, or a model's path.")] = "default",
    strength: Annotated[float, Option(metavar="S", help="The share of the noise to remove, 0 to 1.")] = 1.0,
    max_attenuation: Annotated[float | None, Option(metavar="DB", help="Turn nothing down by more.")] = None,
    residual: Annotated[bool, Option("--residual", help="Also write what was removed, as a.residual.wav.")] = False,
    workers: Annotated[int | None, Option(metavar="N", help="Cores to use. Default: all.")] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Remove noise from recordings. Every animal is kept; none is picked out.

    Names, formats, rates, channels, lengths and metadata stay as they are; lossy audio becomes FLAC.
    Running it again does only what is missing or out of date.

    \b
    Example:
      wildear denoise recordings/ -o clean/
    """
    from wildear.workflows.denoise_files import Job, run_job

    job = Job.of(
        model, output, strength=strength, max_attenuation=max_attenuation, residual=residual, overwrite=overwrite
    )
    rows = run_job(job, inputs, workers=workers)
    for row in rows:
        if row["problem"]:
            print(f"error: {row['problem']}", file=sys.stderr)
    counts = Counter(row["status"] for row in rows)
    if as_json:
        print_rows(rows, as_json=True)
    else:
        tally = ", ".join(f"{count} {status}" for status, count in sorted(counts.items(), key=str))
        print(f"{tally}; model {job.denoiser.name}; results in {output}")
    raise typer.Exit(exit_status(failed=counts["failed"], total=len(rows)))
