"""Noting how high each class's calls lie, so that a recording that cannot hold them does not count as their absence."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from statistics import median_low
from zlib import crc32

import numpy as np

from wildear.encoding.encoder import Encoder
from wildear.errors import WildearError
from wildear.recognition.classifier import Classifier
from wildear.recognition.detection.detector import Detector
from wildear.recognition.hearing import Cut, sounds_of
from wildear.recognition.labels import BACKGROUND, Clip, Labels
from wildear.recognition.pitch import pitch_of
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import expansion_of

EXAMPLES = 5  # of each class
MOST_SAMPLES = 1 << 20  # of each example


def with_pitches(
    model: Classifier | Detector, labels: Labels, encoder: Encoder, time_expansion: float | None
) -> Classifier | Detector:
    if isinstance(model, Detector):
        windows = with_pitches(model.windows, labels, encoder, time_expansion)
        assert isinstance(windows, Classifier)
        return replace(model, windows=windows)
    speeds = [view.speed for view in model.views]
    band = encoder.band[0] / max(speeds), encoder.band[1] / min(speeds)
    examples: dict[str, list[float]] = defaultdict(list)
    # The earliest are the quickest to reach in a lossy file, and tend to be of different recordings.
    for clip in sorted(labels.clips or labels.calls, key=lambda clip: (clip.start, crc32(os.fsencode(clip.path.name)))):
        if clip.split != "test" and clip.label != BACKGROUND and len(examples[clip.label]) < EXAMPLES:
            examples[clip.label].append(_pitch(clip, band, time_expansion))
    pitches = tuple(round(median_low(examples[name] or [0.0]), 1) for name in model.classes)
    for_stores = model.for_stores and replace(model.for_stores, pitches=pitches)
    return replace(model, pitches=pitches, for_stores=for_stores)


def _pitch(clip: Clip, band: tuple[float, float], time_expansion: float | None) -> float:
    with suppress(WildearError):  # training has named the files that cannot be read
        recording = open_recording(clip.path, quiet=True)
        rate, longest = recording.rate, MOST_SAMPLES / recording.rate
        seconds = longest if clip.end is None else min(clip.end - clip.start, longest)
        lead = min(clip.start, 2 * seconds)  # its surroundings show the noise floor
        cut = Cut(clip.start - lead, clip.start + (1 if clip.end is None else 3) * seconds)
        sound = np.concatenate(list(next(sounds_of(recording, [cut])).audio.blocks(MOST_SAMPLES)))
        samples = sound[:, sound.var(axis=0).argmax() if clip.channel is None else clip.channel]
        call = slice(round(lead * rate), round((lead + seconds) * rate))
        return pitch_of(samples, call, rate * expansion_of(recording, time_expansion), band)
    return 0.0
