"""Whose model a folder holds."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from wildear.encoding.encoder import Encoder
from wildear.encoding.network import NetworkEncoder
from wildear.errors import WildearError
from wildear.models.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE, WORK_FOLDER, read_card
from wildear.recognition.groups import HEARD, marks_of
from wildear.recognition.labels import Labels, Source
from wildear.recordings.identity import content_digest
from wildear.version import __version__
from wildear.workflows.recognisers import load_model


def origin_of(source: Source, labels: Labels) -> str:
    """Stays the same when a user adds to the same labels, or corrects them."""
    given = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    named = {os.path.realpath(each) for each in given if isinstance(each, str | os.PathLike)}
    return _hash([sorted(named or {str(clip.path.parent) for clip in labels.clips}), bool(labels.clips)])


def run_fingerprint(labels: Labels, others: Iterable[Path], settings: object) -> str:
    """Changes with all that would change the result."""
    examples = [*labels.clips, *labels.recordings]
    files = sorted({*(each.path for each in examples), *others})  # type: ignore[attr-defined]
    rows = [(each, each.columns) for each in examples]  # type: ignore[attr-defined]
    return _hash([__version__, settings, rows, list(map(_state, files))])


def with_sources(training: dict[str, Any], labels: Labels) -> dict[str, Any]:
    """Add which recordings were learned from, for `evaluate`, and count those that could not be opened."""
    used = (each.path for each in labels.clips or labels.recordings if each.split != "test")
    unreadable = training.get("unreadable", 0) + labels.unreadable
    return training | {"unreadable": unreadable, HEARD: " ".join(sorted(set(marks_of(used).values())))}


def check_probe_folder(folder: Path, encoder: Encoder, *, overwrite: bool) -> None:
    """A probe takes seconds to make again, and what it would replace here may have taken days."""
    if isinstance(encoder, NetworkEncoder) and encoder.folder.resolve() == folder.resolve():
        raise WildearError(f"{folder} holds the encoder, which is never replaced: choose another folder.")
    if not overwrite and "fine_tuning" in _training(folder):
        raise WildearError(f"{folder} holds a fine-tuned model: choose another folder, or add --overwrite.")


def claim(folder: Path, origin: str, fingerprint: str, *, overwrite: bool) -> bool:
    """Whether it already holds this run's result. Only a model of the same labels is replaced without `overwrite`."""
    if folder.exists() and not folder.is_dir():
        raise WildearError(f"{folder} is a file: give a folder for the model.")
    if overwrite or not any((folder / name).exists() for name in (CARD_FILE, GRAPH_FILE, WEIGHTS_FILE, WORK_FOLDER)):
        return False
    if _training(folder).get("labels") != origin:
        raise WildearError(f"{folder} holds another model: choose another folder, or add --overwrite.")
    with suppress(WildearError):  # a damaged one is made again
        return bool(load_model(folder).training.get("fingerprint") == fingerprint)
    return False


def _training(folder: Path) -> dict[str, Any]:
    with suppress(WildearError, OSError):
        return read_card(folder).training
    return {}


def _state(path: Path) -> object:
    with suppress(OSError):
        return content_digest(path), path.stat().st_mtime_ns
    return None


def _hash(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]
