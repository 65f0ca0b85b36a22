"""Labels and models, taken out of the page."""

import re
import shlex
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from itertools import count
from pathlib import Path

from wildear.annotations import Event, SequenceFile, write_csv, write_raven_sequence
from wildear.errors import WildearError
from wildear.recognition.classifier import Classifier
from wildear.recognition.detection.results import printable
from wildear.recognition.labels.explored import by_spot, confirmed_classes
from wildear.recognition.labels.records import BACKGROUND
from wildear.workflows.explore.catalogue import Entry
from wildear.workflows.explore.session import Session
from wildear.workflows.explore.sound import MissingRecordingError

MODELS_FOLDER = "models"
COLUMNS = ("path", "start", "end", "channel", "label", "rejected")


def write_labels_csv(session: Session, table: Path) -> None:
    """A list of clips for `train`. A clip that may still hold another class has an empty label, and so is left out."""
    verdicts = session.notebook.verdicts()
    classes, spots = confirmed_classes(verdicts), sorted(by_spot(verdicts).items())
    paths = {entry: _whereabouts(session, entry) for entry in {session.catalogue.entry_of(spot) for spot, _ in spots}}
    rows = (
        spot._asdict()
        | {"path": paths[session.catalogue.entry_of(spot)], "label": label, "rejected": "; ".join(judged.absent)}
        for spot, judged in spots
        for label in judged.labels(classes) or [""]
    )
    write_csv(table, rows, columns=COLUMNS)


def write_labels_raven(session: Session, table: Path) -> None:
    """The confirmed calls, for their recordings opened as one sequence."""
    events: dict[Entry, list[Event]] = defaultdict(list)
    for each in sorted(session.notebook.verdicts(), key=lambda each: (each.path.split("/"), each.start)):
        if each.confirmed and each.label != BACKGROUND:
            event = Event(each.start, each.end, each.label, each.channel - 1)
            events[session.catalogue.entry_of(each.spot)].append(event)
    files = (
        SequenceFile(Path(_whereabouts(session, entry)), round(entry.duration * entry.rate), entry.rate, own)
        for entry, own in events.items()
    )
    write_raven_sequence(table, files)


def save_model(folder: Path, model: Classifier) -> Path:
    """Under a new name each time, since results may have been made with an earlier one."""
    classes = [name for name in model.classes if name != BACKGROUND]
    stem = re.sub(r"\W+", "-", classes[0].lower())[:40].strip("-") if len(classes) == 1 else ""
    try:
        for number in count(1):
            place = folder.resolve() / MODELS_FOLDER / f"{stem or 'model'}-{number}"
            if not place.exists():
                break
        place.mkdir(parents=True)
        replace(model, name=place.name).save(place)
    except OSError as error:
        raise WildearError(f"The model cannot be saved in {folder} ({error.strerror}): make room there.") from error
    return place


def command(*words: object) -> str:
    """To be pasted into this system's terminal."""
    texts = ["wildear", *(printable(str(word)) or "" for word in words)]
    return subprocess.list2cmdline(texts) if sys.platform == "win32" else shlex.join(texts)


def _whereabouts(session: Session, entry: Entry) -> str:
    """Labels can be exported while the disk of recordings is unplugged."""
    try:
        return printable(str(session.reader.path(entry))) or ""
    except MissingRecordingError:
        return entry.origin
