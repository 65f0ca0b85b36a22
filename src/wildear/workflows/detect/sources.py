"""What a run can look in: a recording, or its vectors in a store."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from wildear.dsp.types import Audio, Floats
from wildear.encoding.store import Store, Stored, vectors_of
from wildear.recognition.classifier import Classifier
from wildear.recognition.detection.found import Findings
from wildear.recognition.detection.record import Analysed, Timed
from wildear.recognition.detection.scanner import Scanner, reported
from wildear.recognition.detection.sliding import Embedded, slide
from wildear.recognition.pitch import check_rate
from wildear.recordings.find import Found
from wildear.recordings.identity import content_digest
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import expansion_of, read_timeline
from wildear.survey.outputs import Stamp

SILENCE_DB = -200.0
SLIVER = 0.1  # of a window: a store's last vector from so little sound says nothing
Advance = Callable[[float], None]


class Source(Protocol):
    @property
    def file(self) -> Path: ...

    @property
    def named(self) -> Analysed:
        """All that is known without opening it."""
        ...

    def digest(self) -> str: ...

    def stamp(self, settings: str) -> Stamp: ...

    def analyse(self, threads: int, advance: Advance) -> tuple[Analysed, Timed]: ...


@dataclass(frozen=True)
class SoundSource:
    found: Found
    scanner: Scanner
    time_expansion: float | None

    @property
    def file(self) -> Path:
        return self.found.path

    @property
    def named(self) -> Analysed:
        return Analysed(path=str(self.found.relative), origin=str(self.file.absolute()))

    def digest(self) -> str:
        return content_digest(self.file)

    def stamp(self, settings: str) -> Stamp:
        return Stamp.of(self.file, f"{settings} {self.time_expansion}")

    def analyse(self, threads: int, advance: Advance) -> tuple[Analysed, Timed]:
        recording = open_recording(self.file)
        factor = expansion_of(recording, self.time_expansion)
        self.scanner.check_rate(self.file, recording.rate * factor)
        total = recording.rough_frames * len(self.scanner.windows.views)
        meter = Meter(recording, lambda frames: advance(frames / total))
        findings = self.scanner.scan(meter, time_expansion=factor, threads=threads)
        timeline = read_timeline(recording, time_expansion=self.time_expansion)  # by now, an MP3's length is known
        analysed = replace(
            self.named,
            rate=recording.rate,
            channels=recording.channels,
            frames=timeline.frames,
            time_expansion=factor,
            began=timeline.start.time.isoformat() if timeline.start else None,
            analysed=round(timeline.frames / timeline.true_rate, 6),
            spanned=round(timeline.duration, 6),
            levels_db=meter.levels_db,
            peak_db=meter.peak_db,
        )
        times = (timeline.elapsed(rows["start"]) for rows in (findings.detected, findings.below))
        return analysed, Timed(findings, *times)


@dataclass
class Meter:
    """`Audio` that notes its levels as it is read."""

    audio: Audio
    advance: Callable[[int], None]
    levels_db: list[float] = field(default_factory=list)
    peak_db: float | None = None

    @property
    def rate(self) -> int:
        return self.audio.rate

    @property
    def channels(self) -> int:
        return self.audio.channels

    def blocks(self, frames: int) -> Iterator[Floats]:
        energies, peak, count = np.zeros(self.channels), 0.0, 0
        for block in self.audio.blocks(frames):
            for channel, samples in enumerate(block.T):
                centred = samples - samples.mean()  # a dead microphone can sit at any offset
                energies[channel] += centred @ centred
            peak, count = max(peak, float(block.max()), -float(block.min())), count + len(block)
            self.levels_db, self.peak_db = [_decibels(each / count) for each in energies], _decibels(peak**2)
            self.advance(len(block))
            yield block


def _decibels(power: float) -> float:
    return max(round(10 * math.log10(power + 1e-30), 1), SILENCE_DB) + 0.0


@dataclass(frozen=True)
class StoreSource:
    store: Store
    stored: Stored
    model: Classifier
    thresholds: tuple[float, ...]

    @property
    def file(self) -> Path:
        return self.store.file_of(self.stored.path)

    @property
    def named(self) -> Analysed:
        return Analysed(path=self.stored.path, origin=self.stored.origin)

    def digest(self) -> str:
        return self.stored.digest

    def stamp(self, settings: str) -> Stamp:
        embedding, *recording = self.stored.stamp.strip("[]").split("-")
        content, modified, origin = recording
        both = hashlib.sha256(f"{settings} {embedding}".encode()).hexdigest()[:8]
        return Stamp(both, content, modified, origin, has_serial=True)  # the store has told edits from other cards

    def analyse(self, threads: int, advance: Advance) -> tuple[Analysed, Timed]:
        stored, settings = self.stored, self.store.settings
        assert settings.window and settings.hop
        wanted = reported(self.model.classes, self.thresholds)
        check_rate(self.model, None, stored.path, stored.rate * stored.time_expansion, wanted=wanted)
        shortest = SLIVER * settings.window * stored.time_expansion
        lags = {0.0: 0.0}  # the real seconds that a triggered recorder had left out, wherever that changes
        end = lag = 0.0

        def windows() -> Iterator[Embedded]:
            nonlocal end, lag
            for batch in self.store.batches(stored):
                columns = (batch[name].to_pylist() for name in ("start", "end", "channel", "real_start", "real_end"))
                reached = end
                for start, end, channel, real_start, real_end, vector in zip(*columns, vectors_of(batch), strict=True):
                    if (
                        abs((left_out := real_start - start / stored.time_expansion) - lags[next(reversed(lags))])
                        > 1e-4
                    ):
                        lags[start] = left_out
                    lag = real_end - end / stored.time_expansion
                    if not start or end - start >= shortest:
                        yield Embedded(start, end, channel - 1, vector)
                advance((end - reached) / stored.duration)

        candidates = slide(windows(), self.model.head, self.thresholds, settings.hop * stored.time_expansion)
        findings = Findings.of(candidates, self.thresholds)
        seconds = stored.duration / stored.time_expansion
        analysed = replace(
            self.named,
            rate=stored.rate,
            channels=stored.channels,
            frames=round(stored.duration * stored.rate),
            time_expansion=stored.time_expansion,
            began=stored.began,
            analysed=round(seconds * min(settings.window / settings.hop, 1), 6),
            spanned=round(seconds + lag, 5),
        )
        places, left_out = np.array(list(lags.items())).T
        times = (
            rows["start"] / stored.time_expansion + left_out[np.searchsorted(places, rows["start"], "right") - 1]
            for rows in (findings.detected, findings.below)
        )
        return analysed, Timed(findings, *times)
