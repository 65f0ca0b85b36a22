"""Cutting folders of recordings into a training set of calls and noise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wildear.annotations.event import Event, check_within
from wildear.annotations.matching import tables_beside
from wildear.annotations.sheet import LabelChoice
from wildear.annotations.tables import tables_in
from wildear.benchmarks.cutting import Span, call_spans, noise_spans, whole
from wildear.benchmarks.outputs import OutputFolder
from wildear.dsp.resampling import resample
from wildear.errors import WildearError, warn
from wildear.recognition.labels.annotated import Placed, place_tables
from wildear.recognition.labels.results import complete_annotations, without_combined
from wildear.recordings.find import Found, find_recordings
from wildear.recordings.reader import Recording, open_recording
from wildear.recordings.writer import read_note, write_audio

KINDS = ("calls", "noise")
TABLE = "manifest.csv"
COLUMNS = ("path", "kind", "source", "recording", "channel", "start", "end", "rate", "annotated", "labels")


@dataclass(frozen=True)
class Cuts:
    """The clips to make of one recording."""

    source: str
    found: Found
    recording: Recording
    annotated: bool
    spans: list[Span]

    def relative(self, span: Span) -> str:
        channel = f"_ch{span.channel + 1}" if self.recording.channels > 1 else ""
        return f"{span.kind}/{self.source}/{self.found.relative}_{round(span.start * 1000):09d}{channel}.wav"

    def write(self, output: OutputFolder, rate: int) -> Iterator[dict[str, Any]]:
        """Write each clip that is not up to date, and yield the rows of all. Digital silence is left out."""
        status = self.found.path.stat()
        for span in self.spans:
            path = output.path / self.relative(span)
            note = output.note(status.st_size, status.st_mtime_ns, span.channel, span.start, span.end, rate)
            if read_note(path) != note:
                samples = self.recording.read(span.start, span.end)[:, span.channel].copy()
                if not (samples := resample(samples, self.recording.rate, rate)).any():
                    continue
                write_audio(path, samples, rate, encoding="FLOAT", note=note)
            place = (self.source, str(self.found.relative), span.channel + 1, span.start, span.end)
            cells = (self.relative(span), span.kind, *place, rate, self.annotated, "; ".join(span.labels))
            yield dict(zip(COLUMNS, cells, strict=True))


@dataclass
class TrainingSource:
    """One folder of recordings, with its tables anywhere in it, or one recording with its tables beside it."""

    path: Path
    is_noise: bool = False
    has_unlabelled_species: bool = False
    problems: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def plan(self, *, rate: int, label_column: str | None, exclude: Path, noise: Sequence[Path]) -> list[Cuts]:
        """A recording that cannot be read, or whose table cannot, is left out and noted in `problems`.

        `noise` are the noise sources, which may lie within this one.
        """
        recordings = find_recordings([self.path], exclude=exclude)
        placed = Placed() if self.is_noise else self._read_tables(recordings, label_column)
        self.problems += placed.problems
        events = placed.events
        if above := sum((event.low_hz or 0) >= rate / 2 for each in events.values() for event in each):
            warn(f"{above} annotation(s) in {self.path} lie above the {rate // 2} Hz that the clips keep.")
        inner = [] if self.is_noise else [path for path in noise if path.is_relative_to(self.path.resolve())]
        cuts = []
        for found in recordings:
            if found.path in placed.spoiled or any(map(found.path.resolve().is_relative_to, inner)):
                continue
            try:
                recording = open_recording(found.path)
                spans = self._spans(recording, events.get(found.path))
                cuts.append(Cuts(self.name, found, recording, found.path in events, spans))
            except WildearError as error:
                self.problems.append(str(error))
        return cuts

    def _spans(self, recording: Recording, events: list[Event] | None) -> list[Span]:
        if events is None:  # nobody has said where its animals are not
            return whole(recording, "noise" if self.is_noise else "calls")
        check_within(events, recording.path, recording.duration, recording.channels)
        return call_spans(recording, events) + ([] if self.has_unlabelled_species else noise_spans(recording, events))

    def _read_tables(self, found: list[Found], label_column: str | None) -> Placed:
        tables = tables_in(self.path) if self.path.is_dir() else tables_beside(self.path)
        paths, labels = [each.path for each in found], LabelChoice(label_column)
        if self.has_unlabelled_species:  # its gaps are not used, so a detector's tables will do
            return place_tables(without_combined(tables), paths, labels)
        return complete_annotations(tables, paths, labels)
