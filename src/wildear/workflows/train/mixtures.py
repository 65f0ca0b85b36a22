"""A user's examples as their own recorders would have caught them: fainter, and among the sounds of their sites."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wildear.dsp.excerpts import excerpt_centres, span_around
from wildear.dsp.mixing import fade
from wildear.dsp.types import ArrayAudio, Floats
from wildear.encoding.views import View
from wildear.errors import WildearError
from wildear.recognition.alterations import Overlay
from wildear.recognition.groups import Indices, number, spread_sample
from wildear.recognition.labels.records import BACKGROUND, Clip
from wildear.recognition.validation import Validation
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import expansion_of
from wildear.workflows.clips import Place, place_of

MOST_EXAMPLES, MOST_MIXTURES, MOST_AN_EXAMPLE = 300, 900, 24
DECOYS = 40
SNR_DB = (-6.0, 15.0)
LONGEST_READ = 10  # windows
FADE_SECONDS = 0.005


class Mixture(NamedTuple):
    original: int
    place: Place


def mixtures(
    examples: Sequence[Clip], field: Indices, plan: Validation, window: float, time_expansion: float | None
) -> Iterator[Mixture]:
    """Examples laid over the `field` examples of their own fold, so that no fold's sound reaches another.

    Half are denoised first, or the model could learn their own hiss. Some background is laid over background too, or
    it could learn that two sounds were mixed.
    """
    random = np.random.default_rng(0)
    is_call = np.array([each.label != BACKGROUND for each in examples])
    calls = np.flatnonzero(is_call)
    classes = number(each.label for each in examples)
    calls = calls[spread_sample(classes[calls], plan.groups[calls], MOST_EXAMPLES)]
    counts = Counter(examples[each].label for each in calls.tolist())
    for index in sorted([*calls.tolist(), *random.permutation(field)[:DECOYS].tolist()]):
        clip = examples[index]
        copies = min(MOST_MIXTURES // len(counts) // counts[clip.label], MOST_AN_EXAMPLE) if is_call[index] else 4
        hosts = field[plan.folds[field] == plan.folds[index]]
        with suppress(WildearError):  # embedding names the files that cannot be read
            sounds, rate = _excerpts(clip, window, time_expansion)
            for copy in range(max(copies, 1)):
                path, cut = place_of(examples[random.choice(hosts if len(hosts) else field)])
                overlay = Overlay(sounds[copy % 2], rate, random.uniform(*SNR_DB), random.random())
                yield Mixture(index, (path, replace(cut, alter=overlay)))


def _excerpts(clip: Clip, window: float, time_expansion: float | None) -> tuple[list[Floats], float]:
    """A window at most around the clip's loudest call, as recorded and denoised, and its true rate."""
    recording = open_recording(clip.path, quiet=True)
    factor = expansion_of(recording, time_expansion)
    limit, rate = clip.start + LONGEST_READ * window * factor, recording.rate * factor
    read = recording.read(clip.start, limit if clip.end is None else min(clip.end, limit))
    if not len(read):
        raise WildearError(f"{clip.path} has no sound at {clip.start:g} s.")
    sound = read[:, int(read.var(axis=0).argmax()) if clip.channel is None else clip.channel]
    sound = sound - sound.mean()
    cleaned = np.concatenate(list(View(denoise=True).hear(ArrayAudio(sound[:, None], recording.rate), recording.rate)))
    frames = round(window * rate)
    span = span_around(next(iter(excerpt_centres(cleaned[:, 0], frames)), 0), frames, len(sound))
    return [fade(each[span], round(FADE_SECONDS * rate)) for each in (sound, cleaned[:, 0])], rate
