"""From labels to examples on disk, as the encoder hears them, and which of them are held out."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wildear.dsp.types import Floats
from wildear.dsp.windows import cut_windows
from wildear.encoding.encoder import Encoder
from wildear.encoding.views import View
from wildear.errors import WildearError, warn
from wildear.learning.transfer.examples import Examples
from wildear.progress import progress
from wildear.recognition import hearing
from wildear.recognition.detection.excerpts import Excerpt
from wildear.recognition.groups import Indices, group_examples, number
from wildear.recognition.labels import Clip, Labels
from wildear.recognition.labels.wording import some
from wildear.recognition.validation import Mask, Validation
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import expansion_of
from wildear.workflows.clips import Job, by_recording, place_of, report_problems
from wildear.workflows.train.control import background_control
from wildear.workflows.train.examples import check_classes, training_clips
from wildear.workflows.train.fine_tune.choices import Request
from wildear.workflows.train.views import candidate_views

LONGEST_EXAMPLE = 30  # seconds; a longer clip makes several
MUCH_SHORTER = 4


@dataclass(frozen=True)
class Material:
    train: Examples
    valid: Examples
    groups: Indices
    """Of each validation example."""
    classes: tuple[str, ...]
    view: View
    window: float
    facts: dict[str, Any]
    longest: float | None = None
    excerpts: Sequence[Excerpt] = ()
    """For a detector, the one that each validation window was cut from."""

    @property
    def halves(self) -> list[int]:
        """0 or 1 for each validation example, by group where there are several."""
        units = self.groups if len(set(self.groups)) > 1 else number(self.excerpts or range(len(self.groups)))
        return [int(each) % 2 for each in number(units)]


def hold_out(folds: Indices, groups: Indices, labels: Sequence[Collection[str]], *, classes: int, unit: str) -> Mask:
    """The first fold with so many classes, less its groups that hold all there is of some class."""
    for fold in np.unique(folds):
        held: Mask = folds == fold
        learned = {name for row in np.flatnonzero(~held).tolist() for name in labels[row]}
        held &= ~np.isin(
            groups, [groups[row] for row in np.flatnonzero(held).tolist() if not learned.issuperset(labels[row])]
        )
        if len({name for row in np.flatnonzero(held).tolist() for name in labels[row]}) >= classes:
            return held
    raise WildearError(
        f"Fine-tuning chooses its epoch on held-out labels, and too few classes span two {unit}s: "
        f"add examples from another {unit}, change --group-by, or leave out --fine-tune."
    )


def clip_material(labels: Labels, encoder: Encoder, request: Request, file: Path, workers: int | None) -> Material:
    clips = training_clips(labels.clips)
    names = [clip.label for clip in clips]
    check_classes(names, has_field=False)
    classes, groups = tuple(sorted(set(names))), group_examples(clips, request.group_by)
    plan = Validation.plan(names, groups.numbers, valid=[clip.split == "valid" for clip in clips])
    view = request.view or candidate_views(encoder, clips, request.time_expansion)[0]
    window, _ = encoder.spacing(view, request.window, None)

    owners: list[int] = []
    problems: list[str] = []

    def sounds() -> Iterator[tuple[Floats, tuple[int, ...]]]:
        with progress("Reading", len(clips)) as advance:
            for positions in by_recording(list(map(place_of, clips))).values():
                try:
                    for place, samples in _heard([clips[each] for each in positions], view, encoder.rate, request):
                        owners.append(positions[place])
                        yield samples, (classes.index(names[owners[-1]]),)
                except WildearError as error:
                    problems.append(str(error))
                advance(len(positions))

    examples = Examples.write(file, sounds(), rate=encoder.rate, classes=len(classes), multi_label=False)
    report_problems(problems)
    counts = Counter(names[each] for each in set(owners))
    if lost := [name for name in classes if name not in counts]:
        raise WildearError(
            f"No clip of {len(lost)} class(es) can be read ({some(lost)}): mend them, or leave them out."
        )
    own = plan[np.array(owners)]
    held = hold_out(own.folds, own.groups, [[names[each]] for each in owners], classes=2, unit=groups.unit)
    if unmeasured := sorted(counts.keys() - {names[owners[row]] for row in np.flatnonzero(held)}):
        warn(
            f"{len(unmeasured)} of {len(classes)} classes are learned but not held out ({some(unmeasured)}): add more."
        )

    seconds = [row.frames / encoder.rate * view.speed for row in examples.rows]
    if not request.window and np.median(seconds) * MUCH_SHORTER < window:
        window = float(f"{max(np.quantile(seconds, 0.9), window / 100):.2g}")
    facts = {
        "examples": dict(sorted(counts.items())),
        "unreadable": len(set(problems)),
        "test_examples": sum(clip.split == "test" for clip in labels.clips),
        "grouped_by": groups.unit,
        "validated_on": "valid" if own.valid[held].all() else "a fold",
        "unmeasured": unmeasured,
    }
    if request.selections:
        job = Job(request.time_expansion, workers)
        facts["control"] = background_control(labels, clips, plan, encoder, (view,), job)
    train, valid = examples.take(np.flatnonzero(~held)), examples.take(np.flatnonzero(held))
    longest = round(max(float(np.quantile(seconds, 0.95)), window), 3)
    return Material(train, valid, own.groups[held], classes, view, window, facts, longest)


def _heard(clips: Sequence[Clip], view: View, rate: int, request: Request) -> Iterator[tuple[int, Floats]]:
    """Each live channel of one recording's clips, with the clip's position."""
    recording, cuts = open_recording(clips[0].path), [place_of(clip)[1] for clip in clips]
    expansion, size = expansion_of(recording, request.time_expansion), LONGEST_EXAMPLE * rate
    for place, sound in enumerate(hearing.sounds_of(recording, cuts, context=view.denoise)):
        channel = cuts[place].channel
        channels = hearing.Meter(sound.audio).live_channels() if channel is None else [channel]
        cleaned = hearing.denoised(sound) if view.denoise else None
        audio, way = (cleaned, View(view.speed)) if cleaned else (sound.audio, view)
        for _, part in cut_windows(way.hear(audio, rate, time_expansion=expansion), size, size, whole_last=True):
            yield from ((place, part[:, each]) for each in channels)
