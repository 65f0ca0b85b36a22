"""Labelling: from what a key means to verdicts on disk."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from wildear.annotations.formats.raven import NO_CALL, NOT_HEARD
from wildear.errors import WildearError
from wildear.recognition.labels.explored import Judged, by_spot
from wildear.recognition.labels.records import BACKGROUND
from wildear.recognition.verdicts import Change, Spot, Verdict, read_verdicts, save_verdicts
from wildear.workflows.explore.catalogue import Catalogue

Answer = Literal["yes", "no", "background", "clear"]
LONGEST_NAME = 80
_READ_AS_EMPTY = ("NA", "NaN", "nan", "#N/A")
_RESERVED = (BACKGROUND, NO_CALL, NOT_HEARD, "unk")


class Notebook:
    """It keeps nothing in memory, so every tab and every server sees the same."""

    def __init__(self, folder: Path, catalogue: Catalogue, given_classes: Sequence[str] = ()) -> None:
        self._folder, self._catalogue, self._given = folder, catalogue, given_classes

    def verdicts(self) -> list[Verdict]:
        return read_verdicts(self._folder, self._catalogue.entries)

    def classes(self, verdicts: Sequence[Verdict]) -> list[str]:
        """The model's own, and then the user's in order of name."""
        own = {each.label for each in verdicts} - {BACKGROUND, *self._given}
        return [*self._given, *sorted(own, key=str.casefold)]

    def spelling(self, name: str) -> str:
        return spelled(name, self.classes(self.verdicts()))

    def answer(self, spots: Sequence[Spot], answer: Answer, label: str = "", *, instead_of: str = "") -> int:
        """Say whether `label` is in each spot. The result is for `undo`.

        `background` says that no class is there, and `clear` takes back all that was said.
        `instead_of` makes a `yes` the spot's only one, and rejects the class that the spot was offered as.
        """
        verdicts = self.verdicts()
        classes, standing = self.classes(verdicts), by_spot(verdicts)
        label = spelled(label, classes) if label or answer in ("yes", "no") else ""
        wrong = spelled(instead_of, classes) if instead_of else ""
        changes: list[Change] = []
        for spot in spots:
            self._catalogue.number_of(spot)
            said = _said(standing.get(spot, Judged()), answer, label, wrong)
            changes += [(spot, name, confirmed) for name, confirmed in said.items() if name]
        return save_verdicts(self._folder, changes)

    def rename(self, old: str, new: str) -> tuple[int, str]:
        """Taking another class's name merges the two. The result is the action, and the name as it is spelled."""
        if old in self._given:
            raise WildearError(f"{old} is a class of the model, and keeps its name.")
        verdicts = self.verdicts()
        new = spelled(new, [name for name in self.classes(verdicts) if name != old])
        found = {each.spot for each in verdicts if each.label == new and each.confirmed}
        moved = [each for each in verdicts if each.label == old]
        changes: list[Change] = [(each.spot, old, None) for each in moved]
        changes += [(each.spot, new, each.confirmed or each.spot in found) for each in moved]
        return save_verdicts(self._folder, changes), new


def spelled(name: str, classes: Sequence[str]) -> str:
    """As an existing class spells it, since `train` refuses names that differ only in case or spacing."""
    if name in classes:
        return name
    tidy = " ".join(unicodedata.normalize("NFC", name).split())
    if not tidy or len(tidy) > LONGEST_NAME or not tidy.isprintable():
        raise WildearError(f"A class needs a name of 1 to {LONGEST_NAME} printable characters.")
    if tidy.casefold() in _RESERVED or tidy in _READ_AS_EMPTY:
        raise WildearError(f"In a table of labels, {tidy} does not name a class: choose another name.")
    return next((each for each in classes if each.casefold() == tidy.casefold()), tidy)


def _said(before: Judged, answer: Answer, label: str, wrong: str) -> dict[str, bool | None]:
    if answer == "clear":
        return dict.fromkeys([*before.present, *before.absent])
    if answer == "background":
        return {**dict.fromkeys([*before.present, label], False), BACKGROUND: True}
    if answer == "no":
        return {label: False}
    replaced = [name for name in before.present if wrong or name == BACKGROUND]
    return {**dict.fromkeys(replaced), wrong: False, label: True}
