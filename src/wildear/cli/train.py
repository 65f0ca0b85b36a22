"""`wildear train`"""

from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument, Exit, Option

from wildear.cli import options
from wildear.cli.output import Json, print_rows

LabelPaths = Annotated[
    list[Path],
    Argument(
        metavar="LABELS",
        help="A folder a class, a CSV of path,label[,start,end,split], or recordings with tables beside them.",
        show_default=False,
    ),
]


def train(
    labels: LabelPaths,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The folder for the model.")],
    encoder: options.EncoderName = "default",
    selections: Annotated[
        bool, Option("--selections", help="Classify the annotated calls, in place of finding them.")
    ] = False,
    background: Annotated[
        list[Path] | None, Option(metavar="FOLDER", help="Your field recordings, to learn what to ignore.")
    ] = None,
    group_by: Annotated[
        str | None, Option(metavar="COLUMN", help="What to hold out together. Default: day if known, else recording.")
    ] = None,
    label_column: options.LabelColumn = None,
    views: Annotated[
        str | None, Option(metavar="LIST", help="Such as plain,denoised,slow2,fast2. Default: validation chooses.")
    ] = None,
    slow: options.Slow = None,
    speed_up: options.SpeedUp = None,
    denoise: Annotated[bool, Option("--denoise", help="Remove the noise first.")] = False,
    window: Annotated[float | None, Option(metavar="S", help="Seconds that `detect` gives a classifier.")] = None,
    time_expansion: options.TimeExpansion = None,
    fine_tune: Annotated[bool, Option("--fine-tune", help="Train the encoder too. Slow, and needs PyTorch.")] = False,
    epochs: Annotated[int | None, Option(metavar="N", help="Of fine-tuning, at each rate. Default: 10.")] = None,
    learning_rates: Annotated[
        str | None, Option(metavar="LIST", help="For fine-tuning to choose from. Default: 1e-5,5e-5,1e-4.")
    ] = None,
    mixup: Annotated[bool, Option("--mixup", help="Blend examples when fine-tuning.")] = False,
    spec_augment: Annotated[bool, Option("--spec-augment", help="Mask times and bands when fine-tuning.")] = False,
    pooling: options.PoolingName = "layers",
    precision: options.Precision = "fast",
    device: options.Device = "auto",
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a model of other labels.")] = False,
    as_json: Json = False,
) -> None:
    """Train a classifier from labelled clips, or a detector from annotated recordings.

    It prints how good the model should be on recordings that it has not heard. Rows marked test are never used.

    \b
    Examples:
      wildear train labelled/ -o model
      wildear train owl-clips/ -o owl --background survey/
      wildear train annotated/ -o callers --selections --label-column Individual
      wildear train labelled/ -o tuned --fine-tune --encoder aves-bio
    """
    from wildear.recordings.metadata.note import one_line
    from wildear.workflows.encoders import load_encoder
    from wildear.workflows.train import describe
    from wildear.workflows.train import train as run

    model = run(
        labels,
        output,
        encoder=load_encoder(encoder, pooling=cast(Any, pooling), precision=precision, device=device),
        selections=selections,
        background=background,
        group_by=group_by,
        label_column=label_column,
        views=views,
        slow=slow,
        speed_up=speed_up,
        denoise=denoise,
        window=window,
        time_expansion=time_expansion,
        fine_tune=fine_tune,
        epochs=epochs,
        learning_rates=learning_rates,
        mixup=mixup,
        spec_augment=spec_augment,
        device=device,
        overwrite=overwrite,
        workers=workers,
        cluster=cluster,
    )
    if as_json:
        views_used = list(map(str, model.classifier.views))
        print_rows([{"model": output, "classes": model.classes, "views": views_used, **model.training}], as_json=True)
    else:
        print(*map(one_line, [*describe(model), f"The model is in {output}."]), sep="\n")
    raise Exit(1 if model.training.get("unreadable") else 0)
