"""From excerpts to a detector."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildear.cores import in_order
from wildear.dsp.types import ArrayAudio
from wildear.encoding.encoder import Encoder
from wildear.encoding.pooling import Summary
from wildear.encoding.settings import EncoderRecord
from wildear.encoding.views import View
from wildear.progress import progress
from wildear.recognition.classifier import Classifier
from wildear.recognition.detection.detector import Detector
from wildear.recognition.detection.excerpts import Excerpt, read_excerpts
from wildear.recognition.detection.features import Features, levelled
from wildear.recognition.detection.fit_frames import FrameFit, fit_features
from wildear.recognition.detection.fit_windows import Pooled, WindowFit
from wildear.recognition.detection.material import folds_of
from wildear.recognition.detection.takes import Take, count_copies
from wildear.recordings.reader import open_recording

COARSEST_FRAME_RATE = 10
LEADS = 8  # ways to move a copy against the windows, where there are no steps to move it by


def fit_detector(
    excerpts: Sequence[Excerpt], encoder: Encoder, view: View, window: float, *, is_fixed: bool, threads: int
) -> Detector:
    """`is_fixed` says that the labels are themselves windows, of `window` real seconds."""
    classes = tuple(sorted({call.label for each in excerpts for call in each.calls}))
    length = round(window / view.speed * encoder.rate)
    takes, folds = _heard(excerpts, encoder, view, threads), folds_of(excerpts)
    has_frames = not is_fixed and encoder.frame_rate >= COARSEST_FRAME_RATE
    features = fit_features(encoder, takes, length, threads) if has_frames else None
    ignores_gain = has_frames and _ignores_gain(encoder)
    steps = features.steps if features else LEADS
    leads = [] if is_fixed else [round(step * length / steps) for step in range(steps // 4 + 1, steps)]

    field = [
        [each for each, own in zip(takes, folds, strict=True) if each.excerpt.is_field and own == fold]
        for fold in range(folds.max() + 1)
    ]
    calling = [index for index, each in enumerate(takes) if each.calls]
    seconds = sum(len(takes[index].stored) for index in calling) / encoder.rate
    sources = [*range(len(takes)), *calling * count_copies(seconds, has_field=any(field))]

    with progress("Embedding", len(sources)) as advance:

        def encode(place: int) -> tuple[Take, NDArray[np.float16], list[Pooled]]:
            take = takes[sources[place]]
            if place >= len(takes):  # in the noise of its own fold, so that none that is held out is heard
                take = take.varied(encoder.rate, leads, field[folds[sources[place]]], np.random.default_rng(place))
            encoded = _encoded(take, encoder, length, features, ignores_gain)
            advance(1)
            return take.without_sound(), *encoded

        every, rows, windows = zip(*in_order(encode, range(len(sources)), threads), strict=True)
    takes.clear()
    field.clear()

    training: dict[str, Any] = {}
    frames = None
    with progress("Training", 1.1) as advance:
        head, thresholds, training["window_f1"] = WindowFit(every, windows, folds[sources], classes).fit()
        advance(0.1)
        if features:
            frames, training["event_f1"] = FrameFit(every, rows, folds[sources], classes, features).fit(
                threads, advance
            )
    pooled = Classifier(
        encoder=EncoderRecord.of(encoder),
        views=(view,),
        window=window,
        classes=classes,
        thresholds=thresholds,
        head=head,
    )
    return Detector(windows=pooled, frames=frames, terms=encoder.terms, training=training)


def _heard(excerpts: Sequence[Excerpt], encoder: Encoder, view: View, threads: int) -> list[Take]:
    with progress("Reading", len(excerpts)) as advance:

        def read(own: list[Excerpt]) -> list[Take]:
            recording = open_recording(own[0].path)
            sounds = (ArrayAudio(each[:, None], recording.rate) for each in read_excerpts(recording, own))
            takes = [Take.of(each, sound, view, encoder.rate) for each, sound in zip(own, sounds, strict=True)]
            advance(len(own))
            return takes

        by_recording = (list(own) for _, own in groupby(excerpts, lambda each: (each.path, each.is_field)))
        return [take for takes in in_order(read, by_recording, threads) for take in takes]


def _ignores_gain(encoder: Encoder) -> bool:
    noise = np.random.default_rng(0).standard_normal(encoder.rate // 4, np.float32)
    return np.allclose(encoder.encode(np.ldexp(noise, -3)), encoder.encode(np.ldexp(noise, -9)), atol=1e-3)


def _encoded(
    take: Take, encoder: Encoder, length: int, features: Features | None, ignores_gain: bool
) -> tuple[NDArray[np.float16], list[Pooled]]:
    rows, windows = [], []
    for start, samples in take.windows(length):
        if features:
            sound = levelled(samples)
            frames = encoder.encode(sound)
            rows.append(features.of(sound, frames))
        if features and ignores_gain:  # the same frames then give the vector that a store would hold
            emphasis = encoder.emphasis(sound, frames)
            vector = Summary.of(frames, encoder.statistics, weight=len(sound), emphasis=emphasis).vector
        else:
            vector = encoder.vector(samples)
        windows.append(Pooled(start / encoder.rate, (start + len(samples)) / encoder.rate, vector))
    return np.concatenate(rows or [np.empty(0, np.float32)], dtype=np.float16), windows
