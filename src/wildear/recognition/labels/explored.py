"""Clips from the verdicts that `wildear explore` keeps in a store or a folder of detections."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wildear.encoding.store import MANIFEST_FILE, VECTORS_FOLDER, Store
from wildear.errors import WildearError, warn
from wildear.recognition.detection.results import Detections
from wildear.recognition.labels.records import BACKGROUND, Clip
from wildear.recognition.labels.wording import some
from wildear.recognition.verdicts import Spot, Verdict, has_verdicts, read_verdicts


@dataclass
class Judged:
    """All that was said of one spot."""

    present: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)

    def labels(self, classes: Sequence[str]) -> list[str]:
        """What it is an example of. "No" to one class leaves the others open, so background takes "no" to all."""
        return self.present or ([BACKGROUND] if set(classes) <= set(self.absent) else [])


def by_spot(verdicts: Iterable[Verdict]) -> dict[Spot, Judged]:
    spots: dict[Spot, Judged] = {}
    for verdict in verdicts:
        judged = spots.setdefault(verdict.spot, Judged())
        (judged.present if verdict.confirmed else judged.absent).append(verdict.label)
    return spots


def confirmed_classes(verdicts: Iterable[Verdict]) -> list[str]:
    """Those that a model can learn, in order of first use."""
    return list(dict.fromkeys(each.label for each in verdicts if each.confirmed and each.label != BACKGROUND))


def is_store(folder: Path) -> bool:
    return (folder / MANIFEST_FILE).is_file() and (folder / VECTORS_FOLDER).is_dir()


def is_explored(folder: Path) -> bool:
    """A store has no other labels. The tables that `detect` wrote may have been corrected by hand instead."""
    return is_store(folder) or (Detections.is_at(folder) and has_verdicts(folder))


def explored_clips(folder: Path) -> list[Clip]:
    holder: Any = Store.open(folder) if is_store(folder) else Detections.open(folder)
    verdicts = read_verdicts(folder, holder.recordings)
    if not (classes := confirmed_classes(verdicts)):
        raise WildearError(f"No call has been confirmed in {folder}: label some with `wildear explore` first.")
    if lost := {(each.path, each.digest) for each in read_verdicts(folder)}:
        digests = {each.digest for each in holder.recordings}
        if names := sorted(path for path, digest in lost if digest not in digests):
            warn(f"{len(names)} labelled recording(s) are no longer in {folder} and are left out ({some(names)}).")
    paths = _locate(holder, {each.path for each in verdicts})
    spots = by_spot(verdicts)
    if undecided := sum(not judged.labels(classes) for judged in spots.values()):
        warn(
            f"{undecided} clip(s) were rejected for one class but may hold another, and are left out: "
            "give each a class or mark it as background in `wildear explore`."
        )
    return [
        Clip(paths[spot.path], label, spot.start, spot.end, spot.channel - 1)
        for spot, judged in spots.items()
        for label in judged.labels(classes)
    ]


def _locate(holder: Any, names: set[str]) -> dict[str, Path]:
    paths = {}
    for recording in (each for each in holder.recordings if each.path in names):
        try:
            paths[recording.path] = holder.locate(recording)
        except WildearError:
            raise WildearError(
                f"The labelled recording {recording.path} has moved or changed: "
                "give its new place to `wildear explore` with --recordings, then train again."
            ) from None
    return paths
