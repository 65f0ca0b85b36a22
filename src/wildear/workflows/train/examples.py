"""Which clips a classifier learns from, and whether they are enough."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from wildear.errors import WildearError, warn
from wildear.recognition.groups import RECORDING, measurable, number
from wildear.recognition.labels.records import BACKGROUND, Clip
from wildear.recognition.labels.wording import some
from wildear.recognition.validation import Validation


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


def _natural(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))]
