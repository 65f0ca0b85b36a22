"""The events of one recording or array, without writing anything."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from wildear.annotations.event import Event
from wildear.cores import count_workers, single_threaded_blas
from wildear.dsp.arrays import as_audio
from wildear.dsp.types import Audio
from wildear.errors import WildearError
from wildear.recognition.detection.found import as_events
from wildear.recognition.detection.scanner import Scanner
from wildear.recognition.labels import read_class_list
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import check_time_expansion, expansion_of

if TYPE_CHECKING:
    from wildear.workflows.recognisers import Recogniser

Species = str | os.PathLike[str] | Collection[str]


def find_events(
    model: "Recogniser",
    audio: str | os.PathLike[str] | ArrayLike,
    rate: float | None = None,
    *,
    threshold: float | None = None,
    species: Species | None = None,
    hop: float | None = None,
    windows: bool = False,
    time_expansion: float | None = None,
    workers: int | None = None,
    check_rate: bool = False,
) -> list[Event]:
    """The events in one recording, or in samples of this `rate`, in order of time and with channels from 0.

    For a detector with onsets, a `threshold` of 0 gives every candidate, and a higher one only leaves some out.
    Without `check_rate`, calls that lie above the sound's band are simply missed, as an evaluation should count them.
    """
    check_time_expansion(time_expansion)
    wanted = wanted_classes(species, model.classes)
    scanner = Scanner.of(model.model, model.encoder, threshold=threshold, classes=wanted, hop=hop, windows=windows)
    sound: Audio
    if isinstance(audio, str | os.PathLike):
        sound = recording = open_recording(Path(audio))
        time_expansion = expansion_of(recording, time_expansion)
    elif rate is None:
        raise WildearError("Samples need their rate: give it too, such as 48000.")
    else:
        sound = as_audio(audio, rate)
    if check_rate:
        scanner.check_rate("The sound", sound.rate * (time_expansion or 1.0))
    with single_threaded_blas():
        findings = scanner.scan(sound, time_expansion=time_expansion or 1.0, threads=count_workers(workers))
    return list(as_events(findings.detected, scanner.classes))


def wanted_classes(species: Species | None, classes: list[str]) -> list[str] | None:
    """From a file with a name a line, a class's name, or several."""
    if not isinstance(species, str | os.PathLike):
        return None if species is None else list(species)
    if species in classes and not Path(species).is_file():
        return [str(species)]
    if not Path(species).is_file():
        raise WildearError(f"There is no species list {species}: give a text file with one class a line.")
    return read_class_list(species, classes)
