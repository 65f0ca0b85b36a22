"""A list of the classes that a user wants, such as the species of a region."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from wildear.annotations.text import Text
from wildear.errors import WildearError, warn
from wildear.recognition.labels.wording import some


def read_class_list(path: str | os.PathLike[str], known: Sequence[str]) -> list[str]:
    """The `known` classes that a file names, one a line, as the model spells them.

    BirdNET's `Scientific name_Common name` stands for either half.
    """
    spellings = {_key(name): name for name in known}
    names = [name for _, (name, *_) in Text.read(Path(path)).rows() if name and not name.startswith("#")]
    matches = {
        name: next((spellings[key] for key in map(_key, (name, *name.split("_", 1))) if key in spellings), None)
        if " " in name
        else spellings.get(_key(name))
        for name in names
    }
    unknown = [name for name, match in matches.items() if match is None]
    if len(unknown) == len(matches):
        raise WildearError(f"{path} names none of the model's classes: write names such as {some(known)}, one a line.")
    if unknown:
        warn(f"{path} has {len(unknown)} name(s) that the model does not know ({some(unknown)}).")
    return list(dict.fromkeys(filter(None, matches.values())))


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
