"""`wildear denoise`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from wildear.cli.options import Cluster, Device, LabelColumn, Workers
from wildear.cli.output import Inputs, Json, Overwrite, finish_job
from wildear.errors import WildearError


def denoise(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where the same layout is written.")],
    model: Annotated[str, Option(metavar="M", help="A name from `wildear models`, or a model's path.")] = "default",
    strength: Annotated[float, Option(metavar="S", help="The share of the noise to remove, 0 to 1.")] = 1.0,
    max_attenuation: Annotated[float | None, Option(metavar="DB", help="Turn nothing down by more.")] = None,
    residual: Annotated[bool, Option("--residual", help="Also write what was removed, as a.residual.wav.")] = False,
    report: Annotated[bool, Option("--report", help="Also write report.html, to look at and listen to.")] = False,
    selections: Annotated[
        list[Path] | None,
        Option(
            metavar="TABLE",
            help="Write each call of an annotation table as a clip, with a raw twin and a noise-only control. "
            "May be repeated, or be a folder of tables.",
        ),
    ] = None,
    level: Annotated[float | None, Option(metavar="DB", help="Bring each call to this RMS, such as -26 dBFS.")] = None,
    margin: Annotated[float | None, Option(metavar="S", help="Seconds kept around each call. Default: 0.05.")] = None,
    label_column: LabelColumn = None,
    workers: Workers = None,
    cluster: Cluster = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Remove noise from recordings. Every animal is kept; none is picked out.

    Names, formats, rates, channels, lengths and metadata stay as they are; lossy audio becomes FLAC.
    Running it again does only what is missing or out of date.

    \b
    Examples:
      wildear denoise recordings/ -o clean/ --report
      wildear denoise dawn.wav -o stimuli/ --selections dawn.txt --level -26
    """
    from wildear.workflows.denoise_files import Job, run_job

    if not selections and (level, margin, label_column) != (None, None, None):
        raise WildearError("--level, --margin and --label-column apply to annotated calls: add --selections TABLE.")
    job = Job.of(
        model,
        output,
        strength=strength,
        max_attenuation=max_attenuation,
        residual=residual,
        report=report,
        overwrite=overwrite,
        device=device,
    )
    if selections:
        from wildear.workflows.playback import run_selections

        rows = run_selections(
            job,
            inputs,
            selections,
            level=level,
            margin=margin,
            label_column=label_column,
            workers=workers,
            cluster=cluster,
        )
    else:
        rows = run_job(job, inputs, workers=workers, cluster=cluster)
    summary = f"model {job.denoiser.name}; results in {output}"
    if report:
        from wildear.workflows.report.page import REPORT_FILE

        summary += f"\nTo look and listen, open {output / REPORT_FILE}"
    finish_job(rows, summary, as_json=as_json)
