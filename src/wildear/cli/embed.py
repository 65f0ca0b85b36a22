"""`wildear embed`"""

from pathlib import Path
from typing import Annotated, Any, cast

from typer import Option

from wildear.cli import options
from wildear.cli.output import Inputs, Json, finish_job


def embed(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="STORE", help="The folder for the vectors.")],
    encoder: options.EncoderName = "default",
    window: Annotated[float | None, Option(metavar="S", help="Seconds a vector. Default: the encoder's own.")] = None,
    hop: Annotated[float | None, Option(metavar="S", help="Seconds between windows. Default: the window.")] = None,
    selections: Annotated[
        bool, Option("--selections", help="One vector for each call in the tables beside the recordings.")
    ] = False,
    label_column: options.LabelColumn = None,
    slow: options.Slow = None,
    speed_up: options.SpeedUp = None,
    denoise: Annotated[bool, Option("--denoise", help="Remove the noise first.")] = False,
    time_expansion: options.TimeExpansion = None,
    pooling: options.PoolingName = "layers",
    precision: options.Precision = "fast",
    device: options.Device = "auto",
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace vectors of other settings or recordings.")] = False,
    as_json: Json = False,
) -> None:
    """Turn recordings into vectors, to search, explore or train on.

    Running it again embeds only new or changed recordings. pandas and R open STORE/vectors as Parquet.

    \b
    Examples:
      wildear embed recordings/ -o store
      wildear embed bats/ -o bat-store --slow 10
    """
    from wildear.workflows.embed import embed_rows
    from wildear.workflows.encoders import load_encoder

    loaded = load_encoder(encoder, pooling=cast(Any, pooling), precision=precision, device=device)
    rows = embed_rows(
        inputs,
        output,
        loaded,
        window=window,
        hop=hop,
        selections=selections,
        label_column=label_column,
        slow=slow,
        speed_up=speed_up,
        denoise=denoise,
        time_expansion=time_expansion,
        overwrite=overwrite,
        workers=workers,
        cluster=cluster,
    )
    finish_job(rows, f"encoder {loaded.name}; vectors in {output}", as_json=as_json)
