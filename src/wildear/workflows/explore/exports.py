"""Labels and models, taken out of the page."""

import re
import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from wildear.annotations import Event, SequenceFile, gaps, write_csv, write_raven_sequence
from wildear.annotations.formats.raven import NO_CALL, NOT_HEARD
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
STRIP = 0.02  # of the band: the height of a row that is no call, so that it hides nothing in Raven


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
    """The labelled recordings, to be opened as one sequence."""
    verdicts = session.notebook.verdicts()
    classes = confirmed_classes(verdicts)
    heard: dict[Entry, list[Event]] = defaultdict(list)
    for spot, judged in sorted(by_spot(verdicts).items(), key=lambda each: each[0].path.split("/")):
        for label in judged.labels(classes):
            heard[session.catalogue.entry_of(spot)].append(Event(spot.start, spot.end, label, spot.channel - 1))
    files = (
        SequenceFile(
            Path(_whereabouts(session, entry)), round(entry.duration * entry.rate), entry.rate, _covering(entry, own)
        )
        for entry, own in heard.items()
    )
    write_raven_sequence(table, files)


def _covering(entry: Entry, heard: Sequence[Event]) -> list[Event]:
    """Rows for every moment, since a table's gaps count as background, on all channels."""
    strip = STRIP * entry.rate / 2
    rows = [each for each in heard if each.label != BACKGROUND]
    quiet = Counter((each.start, each.end) for each in heard if each.label == BACKGROUND)
    rows += [Event(*span, NO_CALL, high_hz=strip) for span, channels in quiet.items() if channels == entry.channels]
    rows += [Event(*span, NOT_HEARD, high_hz=strip) for span in gaps(rows, entry.duration)]
    return sorted(rows, key=lambda each: each.start)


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
    return " ".join(map(_for_windows, texts)) if sys.platform == "win32" else shlex.join(texts)


def _for_windows(word: str) -> str:
    """`subprocess.list2cmdline` quotes for a program and not for a shell, which would run what follows an `&`."""
    return word if re.fullmatch(r"[\w\\/:.=+-]+", word) else '"' + re.sub(r"(\\+)$", r"\1\1", word) + '"'


def _whereabouts(session: Session, entry: Entry) -> str:
    """Labels can be exported while the disk of recordings is unplugged."""
    try:
        return printable(str(session.reader.path(entry))) or ""
    except MissingRecordingError:
        return entry.origin
