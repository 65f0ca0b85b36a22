"""Which clips a classifier learns from, and whether they are enough."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from wildear.errors import WildearError, warn
from wildear.recognition.groups import RECORDING, marks_of, measurable, number
from wildear.recognition.labels.records import BACKGROUND, Annotated, Clip, Labels
from wildear.recognition.labels.wording import some
from wildear.recognition.validation import Validation

Example = TypeVar("Example", Clip, Annotated)


def without_test_copies(labels: Labels) -> Labels:
    """A copy of test sound, under whatever name, is marked `test` too."""
    examples: list[Clip | Annotated] = [*labels.clips, *labels.recordings]
    if all(each.split != "test" for each in examples):
        return labels
    marks = marks_of(each.path for each in examples)
    tested = defaultdict(list)
    for each in examples:
        if each.split == "test":
            tested[marks[each.path]].append(_span(each))
    copies: list[Path] = []

    def marked(example: Example) -> Example:
        start, end = _span(example)
        if example.split == "test" or not any(a < end and start < b for a, b in tested.get(marks[example.path], ())):
            return example
        copies.append(example.path)
        return replace(example, split="test")

    labels = replace(labels, clips=list(map(marked, labels.clips)), recordings=list(map(marked, labels.recordings)))
    if copies:
        warn(f"{len(set(copies))} recording(s) are copies of ones marked test, and are left out ({some(copies)}).")
    return labels


def training_clips(clips: Sequence[Clip]) -> list[Clip]:
    """All but those marked `test`, in the order of their names, so that the order of a table's rows changes nothing."""
    kept = list(dict.fromkeys(clip for clip in clips if clip.split != "test"))
    if not kept:
        raise WildearError(f"All {len(clips)} clip(s) are marked test: mark some as train, or leave their split empty.")
    if unheard := Counter(clip.label for clip in clips).keys() - {clip.label for clip in kept}:
        warn(
            f"{len(unheard)} class(es) have only test clips, so the model will not know them ({some(sorted(unheard))})."
        )
    names = {path: _natural(str(path)) for path in {clip.path for clip in kept}}
    return sorted(kept, key=lambda clip: (names[clip.path], clip.path, clip.start, clip.label))


def check_classes(labels: Sequence[str], *, has_field: bool) -> None:
    counts = Counter(labels)
    if set(counts) == {BACKGROUND}:
        raise WildearError(f"All {len(labels)} example(s) are background: add examples of a class.")
    if len(counts) == 1 and not has_field:
        raise WildearError(
            f"All {len(labels)} example(s) are of the one class {labels[0]!r}: add examples of another class or of "
            f"{BACKGROUND}, or give --background with a folder of field recordings."
        )


def report_unmeasured(labels: Sequence[str], unit: str, plan: Validation) -> list[str]:
    """Warn of the classes that validation cannot score, and return them."""
    counts = Counter(labels)
    names = sorted(set(np.asarray(labels)[~measurable(number(labels), plan.folds)].tolist()))
    if single := [name for name in names if counts[name] == 1]:
        warn(
            f"{len(single)} of {len(counts)} classes have 1 example ({some(single)}): "
            "they are learned but cannot be checked, so add more."
        )
    if others := [f"{name} with {counts[name]} examples" for name in names if counts[name] > 1]:
        finer = "" if unit == RECORDING else f", or give --group-by {RECORDING}"
        warn(
            f"{len(others)} of {len(counts)} classes lie in one {unit} or validation fold ({some(others)}): "
            f"they are learned but cannot be checked, so add examples from another {unit}{finer}."
        )
    return names


def _span(example: Clip | Annotated) -> tuple[float, float]:
    if isinstance(example, Annotated):
        return 0.0, math.inf
    return example.start, math.inf if example.end is None else example.end


def _natural(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))]
