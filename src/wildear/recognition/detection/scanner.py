"""A model, its encoder and a user's choices: all that it takes to turn sound into events."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from wildear.dsp.types import Audio, Floats
from wildear.encoding.encoder import Encoder
from wildear.encoding.views import View
from wildear.errors import WildearError
from wildear.recognition.classifier import Classifier
from wildear.recognition.detection.detector import Detector
from wildear.recognition.detection.features import levelled
from wildear.recognition.detection.found import Candidate, Findings
from wildear.recognition.detection.frames import FrameModel
from wildear.recognition.detection.sliding import Embedded, slide
from wildear.recognition.labels.records import BACKGROUND
from wildear.recognition.labels.wording import some
from wildear.recognition.pitch import check_rate


def chosen_thresholds(
    classes: Collection[str], own: Iterable[float], threshold: float | None, wanted: Collection[str] | None
) -> tuple[float, ...]:
    """One a class. NaN, which no score reaches or falls short of, for a class that is not reported."""
    if threshold is not None and not 0 <= threshold <= 1:
        raise WildearError(f"A threshold of {threshold:g} is not possible: give 0 to 1, such as 0.5.")
    known = [name for name in classes if name != BACKGROUND]
    if unknown := [name for name in wanted or () if name not in known]:
        raise WildearError(f"The model does not report {some(unknown)}: choose from {some(known)}.")
    if wanted is not None and not wanted:
        raise WildearError(f"No class was asked for: choose from {some(known)}.")
    return tuple(
        float(each if threshold is None else threshold) if name in (wanted or known) else math.nan
        for name, each in zip(classes, own, strict=True)
    )


def reported(classes: Iterable[str], thresholds: Iterable[float]) -> dict[str, float]:
    """The thresholds of the classes that are looked for."""
    return {name: each for name, each in zip(classes, thresholds, strict=True) if not math.isnan(each)}


@dataclass(frozen=True, kw_only=True)
class Scanner:
    encoder: Encoder
    windows: Classifier
    frames: FrameModel | None
    """None to slide windows."""
    hop: float
    """Real seconds."""
    thresholds: tuple[float, ...]

    @staticmethod
    def of(
        model: Classifier | Detector,
        encoder: Encoder,
        *,
        threshold: float | None = None,
        classes: Collection[str] | None = None,
        hop: float | None = None,
        windows: bool = False,
    ) -> "Scanner":
        """A `hop` asks for windows too."""
        pooled = model.windows if isinstance(model, Detector) else model
        frames = model.frames if isinstance(model, Detector) and hop is None and not windows else None
        hops = [encoder.spacing(view, pooled.window, hop)[1] for view in pooled.views]
        if hops[0] > pooled.window:
            raise WildearError(f"A hop of {hop:g} s would leave sound unheard: give {pooled.window:g} or less.")
        thresholds = chosen_thresholds(pooled.classes, (frames or pooled).thresholds, threshold, classes)
        return Scanner(encoder=encoder, windows=pooled, frames=frames, hop=hops[0], thresholds=thresholds)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.windows.classes

    def check_rate(self, name: object, rate: float) -> None:
        check_rate(self.windows, self.encoder, name, rate, wanted=reported(self.classes, self.thresholds))

    def scan(self, audio: Audio, *, time_expansion: float = 1.0, threads: int = 1) -> Findings:
        if self.frames:
            candidates = self._peaks(self.frames, audio, time_expansion, threads)
        else:
            windows = self._embedded(audio, time_expansion, threads)
            candidates = slide(windows, self.windows.head, self.thresholds, self.hop * time_expansion)
        return Findings.of(candidates, self.thresholds)

    def _embedded(self, audio: Audio, time_expansion: float, threads: int) -> Iterator[Embedded]:
        def heard(view: View) -> Iterator[Embedded]:
            windows = self.encoder.windows(
                audio,
                view,
                window=self.windows.window,
                hop=self.hop,
                time_expansion=time_expansion,
                whole_last=True,
                threads=threads,
            )
            for window, vector in self.encoder.map_windows(self.encoder.vector, windows, threads):
                yield Embedded(window.start, window.end, window.channel, vector)

        # Resampling can give one view a last window for a single sample more.
        for views in zip(*map(heard, self.windows.views), strict=False):
            yield views[0]._replace(vector=np.concatenate([each.vector for each in views]))

    def _peaks(self, model: FrameModel, audio: Audio, time_expansion: float, threads: int) -> Iterator[Candidate]:
        encoder, view, features = self.encoder, self.windows.views[0], model.features
        duration = 0.0

        def encode(samples: Floats) -> Floats:
            sound = levelled(samples)
            return features.of(sound, encoder.encode(sound))

        def rows() -> Iterator[Floats]:
            nonlocal duration
            windows = encoder.windows(
                audio, view, window=self.windows.window, time_expansion=time_expansion, threads=threads
            )
            heard = encoder.map_windows(encode, windows, threads)
            while channels := list(islice(heard, audio.channels)):
                duration = channels[0][0].end
                yield np.stack([each for _, each in channels], axis=1)

        step = features.step * view.speed * time_expansion
        decimals = min(math.ceil(-math.log10(step / 10)), 6)
        for channel, (first, last, number, score) in model.decoding.stream(model.scores(rows())):
            start, end = (min(round(each * step, decimals), duration) for each in (first, last))
            if start < end:
                yield Candidate(start, end, channel, number, round(score, 4))
