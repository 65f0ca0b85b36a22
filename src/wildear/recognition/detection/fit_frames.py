"""Fitting the model of onsets and offsets. Its time scales follow from the annotated calls' own durations."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildear.annotations.event import Event
from wildear.cores import in_order
from wildear.dsp.types import Floats
from wildear.encoding.encoder import Encoder
from wildear.recognition.detection.descent import CROP, LANES, Course, Lesson
from wildear.recognition.detection.features import Features, levelled, principal_axes
from wildear.recognition.detection.frames import FrameModel, score_steps
from wildear.recognition.detection.held_out import Trial, best_f1, best_thresholds, estimate, measurable_classes
from wildear.recognition.detection.matching import overlap
from wildear.recognition.detection.network import Network
from wildear.recognition.detection.peaks import RIVAL_OVERLAP, Decoding
from wildear.recognition.detection.takes import Take, scaled_calls, scaled_spans

STEPS_A_CALL = 8  # for the short calls of the briefest class, if the encoder's frames are as fine
DEPTHS = (4, 6)
AXES_WINDOWS = 60
UPDATES = (200, 1500)
PASSES = 10
MEMBERS = 2
WAYS = ((1, 0.6), (0, 0.6), (0, 0.85), (1, 0.3), (3, 0.3), (8, 0.1))  # smoothing and dip


def fit_features(encoder: Encoder, takes: Sequence[Take], length: int, threads: int) -> Features:
    durations = defaultdict(list)
    for call in (call for take in takes for call in take.calls):
        durations[call.label].append(call.duration)
    short = min(float(np.quantile(each, 0.25)) for each in durations.values())
    finest = round(length / encoder.rate * encoder.frame_rate)
    steps = int(np.clip(round(length / encoder.rate * STEPS_A_CALL / max(short, 1e-3)), 2, finest))

    # Windows with calls come first, since it is calls that the axes must tell apart.
    places = [
        (
            not any(
                each.start * encoder.rate < start + length and start <= each.end * encoder.rate for each in take.calls
            ),
            index,
            start,
        )
        for index, take in enumerate(takes)
        for start in range(0, len(take.stored), length)
    ]
    shuffled = sorted(
        (places[each] for each in np.random.default_rng(0).permutation(len(places))), key=lambda it: it[0]
    )
    chosen = dict.fromkeys([*shuffled[: AXES_WINDOWS * 3 // 4], *shuffled[-AXES_WINDOWS // 4 :]])
    windows = (levelled(takes[index].samples[start : start + length]) for _, index, start in chosen)
    frames = np.concatenate(list(in_order(encoder.encode, windows, threads)))
    return Features(encoder.rate, length, steps, *principal_axes(frames))


@dataclass(frozen=True)
class FrameFit:
    takes: Sequence[Take]
    rows: Sequence[NDArray[np.float16]]
    """The features of each take."""
    folds: NDArray[np.intp]
    classes: Sequence[str]
    features: Features

    def fit(self, threads: int, advance: Callable[[float], None]) -> tuple[FrameModel, dict[str, Any]]:
        """The model of all takes, and the estimate from models of all folds but one."""
        per_second = 1 / self.features.step
        lessons = [
            Lesson(rows, scaled_calls(take.calls, per_second), scaled_spans(take.unknown, per_second))
            for take, rows in zip(self.takes, self.rows, strict=True)
        ]
        long = np.quantile([call.duration for lesson in lessons for call in lesson.calls], 0.95)
        course = Course(lessons, self.classes, int(np.clip(math.ceil(math.log2(0.75 * long + 1)), *DEPTHS)))
        updates = int(np.clip(PASSES * sum(map(len, self.rows)) / (LANES * CROP), *UPDATES))
        folds = np.unique(self.folds).tolist()
        jobs = [*folds, *[-1] * MEMBERS]

        def train(job: int) -> Network:
            network = course.train(self.folds != jobs[job], updates, seed=job)
            advance(1 / len(jobs))
            return network

        networks = list(in_order(train, range(len(jobs)), threads))
        exclusive = not any(_has_rivals(take.calls) for take in self.takes)
        decodings = [Decoding(smoothing, dip, exclusive) for smoothing, dip in WAYS]
        ways: list[list[Trial]] = [[] for _ in decodings]
        for take, lesson, fold in zip(self.takes, lessons, self.folds.tolist(), strict=True):
            if not take.is_copy:
                padded = np.pad(lesson.features.astype(np.float32), ((course.reach, course.reach), (0, 0)))
                scores = score_steps([networks[folds.index(fold)]], padded[:, None])[:, 0]
                for decoding, trials in zip(decodings, ways, strict=True):
                    trials.append(
                        Trial(take.excerpt, fold, self._found(decoding, scores), lesson.calls, lesson.unknown)
                    )

        measurable = measurable_classes(ways[0])
        best = max(range(len(ways)), key=lambda way: best_f1(ways[way], measurable))
        thresholds = tuple(best_thresholds(ways[best], self.classes, measurable).values())
        model = FrameModel(self.features, tuple(networks[len(folds) :]), decodings[best], thresholds)
        return model, estimate(ways, self.classes)

    def _found(self, decoding: Decoding, scores: Floats) -> list[Event]:
        peaks = decoding.peaks(scores)
        return [Event(peak.start, peak.end, self.classes[peak.number], score=peak.score) for peak in peaks]


def _has_rivals(calls: Sequence[Event]) -> bool:
    """Whether two classes were ever marked at much the same time."""
    for index, call in enumerate(calls):
        for other in calls[index + 1 :]:
            if other.start >= call.end:
                break
            if other.label != call.label and overlap(call, other) > RIVAL_OVERLAP:
                return True
    return False
