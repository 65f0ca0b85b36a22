"""Reading the labels, choosing what to train, and saving it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wildear.cores import count_workers
from wildear.encoding.encoder import Encoder
from wildear.encoding.settings import EncoderRecord
from wildear.errors import WildearError
from wildear.files import sweeping
from wildear.learning.transfer.tuning import Rates
from wildear.models.catalogue import DEFAULT
from wildear.recognition.classifier import Classifier
from wildear.recognition.detection.detector import Detector
from wildear.recognition.labels import Source, read_labels
from wildear.recordings.find import Inputs
from wildear.recordings.timeline import check_time_expansion
from wildear.survey.outputs import make_folder
from wildear.workflows.clips import Job
from wildear.workflows.encoders import as_encoder
from wildear.workflows.loading import Model
from wildear.workflows.recognisers import Recogniser, load_model
from wildear.workflows.train.classifier import Choices, train_classifier
from wildear.workflows.train.examples import without_test_copies
from wildear.workflows.train.field import field_recordings
from wildear.workflows.train.fine_tune.choices import Request, check_options, tunable, tuning_of
from wildear.workflows.train.folder import check_probe_folder, claim, origin_of, run_fingerprint, with_sources
from wildear.workflows.train.pitches import with_pitches
from wildear.workflows.train.views import check_view, fixed_views


def train(
    labels: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    encoder: Model | Encoder = DEFAULT,
    selections: bool = False,
    background: Inputs | None = None,
    group_by: str | None = None,
    label_column: str | None = None,
    views: str | Sequence[str] | None = None,
    slow: float | None = None,
    speed_up: float | None = None,
    denoise: bool = False,
    window: float | None = None,
    time_expansion: float | None = None,
    fine_tune: bool = False,
    epochs: int | None = None,
    learning_rates: Rates | None = None,
    mixup: bool = False,
    spec_augment: bool = False,
    device: str = "auto",
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
) -> Recogniser:
    """Train a classifier from labelled clips, or a detector from annotated recordings, as `wildear train` does.

    Parameters
    ----------
    labels
        A folder with a subfolder a class; a CSV or data frame with `path`, `label` and perhaps `start`, `end` and
        `split`; or recordings with annotation tables beside them. Rows marked `test` are never used.
    output
        The folder to save the model in. Without it, the result's `save` can do that later.
    encoder
        A name, a path, or the result of `load_encoder`, which also sets the pooling, precision and device.
    selections
        Classify the annotated calls, in place of finding them.
    background
        Field recordings in which the classes are rare.
    group_by
        A column, `recording`, `day` or `folder`: what validation holds out together.
    views, slow, speed_up, denoise
        Fix how the sound is heard, as in `views=["plain", "slow2"]`. By default validation chooses.
    window
        Seconds that `detect` gives a classifier at a time.
    fine_tune, epochs, learning_rates, mixup, spec_augment
        Train the encoder too. This needs PyTorch and an `output`, and the same call resumes it.
    """
    check_time_expansion(time_expansion)
    count_workers(workers)
    fixed, loaded = (
        fixed_views(views, slow=slow, speed_up=speed_up, denoise=denoise),
        as_encoder(encoder, device=device),
    )
    tuning = tuning_of(fine_tune, epochs=epochs, learning_rates=learning_rates, mixup=mixup, spec_augment=spec_augment)
    read = read_labels(labels, label_column=label_column, selections=selections, one_class=background is not None)
    read = without_test_copies(read)
    if not read.clips and not tuning and (views or window or cluster):
        raise WildearError("--views, --window and --cluster apply to classifiers, and these labels make a detector.")
    if read.clips and fixed and views in (None, "auto") and 1 not in (slow, speed_up):
        check_view(loaded, fixed[0], [clip for clip in read.clips if clip.split != "test"], time_expansion)
    if tuning:
        start, into = tunable(loaded), check_options(output, fixed, background, cluster)
        from wildear.workflows.train.fine_tune.run import fine_tune_into

        request = Request(tuning, fixed[0] if fixed else None, window, group_by, selections, time_expansion)
        return fine_tune_into(into, labels, read, start, request, device=device, overwrite=overwrite, workers=workers)
    recordings = () if background is None else tuple(field_recordings(background, read))

    def trained() -> Classifier | Detector:
        if read.clips:
            choices = Choices(fixed, window, group_by, selections, recordings)
            return train_classifier(read, loaded, choices, Job(time_expansion, workers, cluster))
        from wildear.workflows.train.detector import train_detector

        return train_detector(
            read,
            loaded,
            background=recordings,
            group_by=group_by,
            slow=slow,
            speed_up=speed_up,
            denoise=denoise,
            time_expansion=time_expansion,
            workers=workers,
        )

    def finished(**marks: str) -> Classifier | Detector:
        model = with_pitches(trained(), read, loaded, time_expansion)
        name = model.name if output is None else Path(output).resolve().name
        return replace(
            model, name=name, terms=model.terms or loaded.terms, training=with_sources(model.training | marks, read)
        )

    if output is None:
        return Recogniser(finished(), moved_to=loaded)
    folder = Path(output).absolute()
    check_probe_folder(folder, loaded, overwrite=overwrite)
    settings = EncoderRecord.of(loaded), fixed, window, group_by, selections, time_expansion
    marks = {"labels": origin_of(labels, read), "fingerprint": run_fingerprint(read, recordings, settings)}
    if claim(folder, marks["labels"], marks["fingerprint"], overwrite=overwrite):
        return load_model(folder, encoder=loaded)
    model = finished(**marks)
    make_folder(folder)
    with sweeping([folder]):
        claim(folder, marks["labels"], marks["fingerprint"], overwrite=overwrite)  # another run may have been quicker
        model.save(folder)
    return Recogniser(model, folder, loaded)
