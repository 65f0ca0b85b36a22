"""The same training on the background beside each call. If that works, a model can learn places and not animals."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from wildear.annotations.event import Event, gaps
from wildear.encoding.encoder import Encoder
from wildear.encoding.views import View
from wildear.errors import warn
from wildear.recognition.hearing import Cut
from wildear.recognition.labels.records import BACKGROUND, Clip, Labels
from wildear.recognition.probe import fit_probe
from wildear.recognition.validation import Validation
from wildear.workflows.clips import Job, embed_clips
from wildear.workflows.train.lengths import durations

MARGINS = (0.5, 0.1, 0.02)  # seconds from any call, for its echo; the widest that the recording allows is taken
SHORTEST = 0.05
CLEARLY_BETTER = 0.15  # of the way from chance to always right


def background_control(
    labels: Labels, clips: Sequence[Clip], plan: Validation, encoder: Encoder, views: Sequence[View], job: Job
) -> dict[str, Any] | None:
    """Its balanced accuracy, and that of chance. None if there is too little background to tell."""
    taken = _taken(labels)
    lengths = durations([path for path in dict.fromkeys(clip.path for clip in clips) if path in taken], job)
    free = {
        path: [np.reshape(gaps(taken[path], end, each), (-1, 2)) for each in MARGINS] for path, end in lengths.items()
    }
    cuts = {
        index: cut
        for index, clip in enumerate(clips)
        if clip.label != BACKGROUND and (cut := _beside(clip, free.get(clip.path, [])))
    }
    if len({clips[index].label for index in cuts}) < 2:
        return None
    heard = embed_clips([(clips[index].path, cut) for index, cut in cuts.items()], encoder, views, job, "The control")
    rows = np.array(list(cuts))[heard.clips]
    names = [clips[row].label for row in rows]
    probe = fit_probe(heard.vectors, names, validation=plan[rows])
    if not (estimate := probe.balanced_accuracy):
        return None
    chance = 1 / len({names[row] for row in probe.scored})
    is_telling = estimate.low > chance and estimate.value > chance + CLEARLY_BETTER * (1 - chance)
    if is_telling:
        warn(
            f"The background beside the calls alone gives their class {estimate.value:.0%} of the time, against "
            f"{chance:.0%} by chance, so the model may know the place and not the animal: record each class in "
            "several places and on several days."
        )
    return asdict(estimate) | {"chance": round(chance, 4), "above_chance": is_telling}


def _taken(labels: Labels) -> dict[Path, list[Event]]:
    return {each.path: [*each.events, *(Event(*span) for span in each.unknown)] for each in labels.recordings}


def _beside(call: Clip, free: Sequence[Any]) -> Cut | None:
    """The nearest stretch as long as the call, or else the longest that there is."""
    start, end = call.start, call.start if call.end is None else call.end
    wanted = max(end - start, SHORTEST)
    for stretches in free:
        if len(roomy := stretches[stretches[:, 1] - stretches[:, 0] >= wanted]):
            firsts = np.clip(start, roomy[:, 0], roomy[:, 1] - wanted)
            first = float(firsts[np.argmin(np.abs(firsts - start))])
            return Cut(first, first + wanted, call.channel)
    first, last = max(free[-1].tolist() if free else [], key=lambda each: each[1] - each[0], default=(0, 0))
    return Cut(first, last, call.channel) if last - first >= SHORTEST else None
