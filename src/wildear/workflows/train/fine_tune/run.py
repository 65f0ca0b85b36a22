"""Fine-tuning, start to finish."""

from dataclasses import replace
from pathlib import Path

from wildear.cores import count_workers
from wildear.encoding.network import NetworkEncoder
from wildear.encoding.pooling import Pooling
from wildear.encoding.settings import EncoderRecord
from wildear.files import sweeping
from wildear.learning.encoder_export import save_encoder
from wildear.learning.hardware import training_on
from wildear.learning.transfer.batches import Lessons
from wildear.learning.transfer.objective import Supervised
from wildear.learning.transfer.probe import start_from_probe
from wildear.learning.transfer.sweep import seeded, sweep
from wildear.learning.transfer.tagger import Tagger, open_encoder
from wildear.models.card import WORK_FOLDER, read_card
from wildear.recognition.classifier import OWN_ENCODER, Classifier
from wildear.recognition.detection.detector import Detector
from wildear.recognition.labels import Labels, Source
from wildear.survey.outputs import make_folder
from wildear.workflows.recognisers import Recogniser, load_model
from wildear.workflows.train.fine_tune import scoring
from wildear.workflows.train.fine_tune.choices import Request
from wildear.workflows.train.fine_tune.folder import EXAMPLES_FILE, claim, finish, tidying
from wildear.workflows.train.fine_tune.material import Material, clip_material
from wildear.workflows.train.fine_tune.windows import window_material
from wildear.workflows.train.folder import origin_of, run_fingerprint, with_sources
from wildear.workflows.train.pitches import with_pitches


def fine_tune_into(
    folder: Path,
    source: Source,
    labels: Labels,
    encoder: NetworkEncoder,
    request: Request,
    *,
    device: str,
    overwrite: bool,
    workers: int | None,
) -> Recogniser:
    """The same call resumes an interrupted run, and returns a finished one at once."""
    if device == "cuda":  # that speaks of PyTorch, and ONNX Runtime may be a build without CUDA
        encoder = replace(encoder, device="auto")
    settings = encoder.fingerprint, encoder.precision, request
    marks = {"labels": origin_of(source, labels), "fingerprint": run_fingerprint(labels, (), settings)}
    with training_on(device):
        make_folder(folder)
        with sweeping([folder]), tidying(folder):
            if not claim(folder, encoder.folder, marks, overwrite=overwrite):
                file = folder / WORK_FOLDER / EXAMPLES_FILE
                if labels.clips:
                    material = clip_material(labels, encoder, request, file, workers)
                else:
                    material = window_material(labels, encoder, request, file)
                model = _trained(folder, material, encoder, request, count_workers(workers))
                model = with_pitches(model, labels, encoder, request.time_expansion)
                finish(replace(model, training=with_sources(model.training | marks, labels)), folder)
    return load_model(folder, device=encoder.device)


def _trained(
    folder: Path, material: Material, start: NetworkEncoder, request: Request, threads: int
) -> Classifier | Detector:
    work, name, is_detector = folder / WORK_FOLDER, folder.resolve().name, material.train.multi_label
    with seeded(request.tuning.seed):
        body, hearing = open_encoder(start.folder)
        tagger = Tagger(body, len(material.classes))
        start_from_probe(tagger, material.train, hearing)
        lessons = Lessons(material.train, hearing, request.tuning)
        swept = sweep(tagger, lessons, Supervised(material.valid, hearing, material.halves), work, "Fine-tuning")
    card = replace(read_card(start.folder), name=f"{name} encoder", training={"fine_tuned_from": start.name})
    save_encoder(body.encoder, card, work / OWN_ENCODER)

    def opened(place: Path, pooling: Pooling, precision: str) -> NetworkEncoder:
        return NetworkEncoder.open(place, source=OWN_ENCODER, pooling=pooling, precision=precision, device=start.device)

    head, trained = tagger.head(multi_label=is_detector), tagger.vectors(material.valid, hearing).numpy()
    for precision in dict.fromkeys([start.precision, "exact"]):
        vectors = scoring.vectors_of(material.valid, encoder := opened(work / OWN_ENCODER, "last", precision), threads)
        if scoring.agrees(head, vectors, trained):
            break
    if is_detector:
        head, thresholds, figures = scoring.measure_detector(head, vectors, material)
    else:
        head, thresholds, figures = scoring.measure_classifier(head, vectors, material, swept.optimism)
        figures["probe_accuracy"] = scoring.probe_accuracy(material, opened(start.folder, "layers", "fast"), threads)
    kept = ("learning_rate", "epoch", "loss", "held_out_loss", "figure")
    tuned = {
        "from": start.name,
        "learning_rate": swept.best["learning_rate"],
        "epoch": swept.best["epoch"],
        "epochs": request.tuning.epochs,
        "mixup": request.tuning.mixup,
        "spec_augment": request.tuning.spec_augment,
        "validations": [{key: row[key] for key in kept} for row in swept.history],
    }
    classifier = Classifier(
        encoder=EncoderRecord.of(encoder),
        views=(material.view,),
        window=material.window,
        classes=material.classes,
        thresholds=thresholds,
        head=head,
        longest=material.longest,
    )
    model = Detector(windows=classifier) if is_detector else classifier
    return replace(model, name=name, terms=start.terms, training=material.facts | figures | {"fine_tuning": tuned})
