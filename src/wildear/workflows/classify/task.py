"""Classifying one recording, or its annotated calls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from wildear.recognition.hearing import Cut, Sound
from wildear.recognition.pitch import check_rate
from wildear.recognition.scorer import Scorer
from wildear.survey.outputs import Stamp
from wildear.workflows.classify.journal import Entry, Journal
from wildear.workflows.clips import ClipsTask


def answer(scorer: Scorer, name: object, sound: Sound, cut: Cut, *, time_expansion: float, threads: int) -> list[Any]:
    """The label, its score, and the channel counted from 1."""
    model = scorer.model
    check_rate(model, scorer.encoder, name, sound.audio.rate * time_expansion)
    verdict = scorer.score(sound, cut, time_expansion=time_expansion, threads=threads)
    best = int(verdict.probabilities.argmax())
    channel = None if verdict.channel is None else verdict.channel + 1
    return [model.classes[best], round(float(verdict.probabilities[best]), 4), channel]


@dataclass
class ClassifyTask:
    path: Path
    name: str
    cuts: list[Cut]
    scorer: Scorer
    fingerprint: str
    time_expansion: float | None
    journal: Journal | None
    earlier: Entry | None

    @cached_property
    def stamp(self) -> Stamp:
        return Stamp.of(self.path, f"{self.fingerprint} {self.time_expansion} {self.cuts}")

    def is_up_to_date(self) -> bool:
        if self.earlier is None or self.journal is None:
            return False
        return self.stamp.is_current(self.journal.table, self.earlier.stamp, overwrite=True)

    def run(self, *, threads: int, advance: Callable[[float], None]) -> Entry:
        stamp, label = str(self.stamp) if self.journal else "", partial(answer, self.scorer, self.path)
        clips = ClipsTask(self.path, self.cuts, label, self.scorer.model.views, self.time_expansion)
        entry = Entry(self.name, stamp, clips.run(threads=threads, advance=advance))
        if self.journal:
            self.journal.add(entry)
        return entry
