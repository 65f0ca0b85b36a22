"""The two passes over a recording. All calls are measured before any is written, as one may lower the whole set."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from wildear.errors import WildearError
from wildear.recordings.find import Found
from wildear.recordings.reader import open_recording
from wildear.workflows.denoise_files import Job
from wildear.workflows.playback.calls import Call, Selected
from wildear.workflows.playback.clips import Clip, denoise_clips
from wildear.workflows.playback.cuts import Cutter, contexts


@dataclass
class PlanTask:
    """Makes a clip or a problem of each call, and measures the clips if their levels are to be matched."""

    job: Job
    found: Found
    selected: Selected
    margin: float
    needs_levels: bool
    clips: list[Clip] = field(default_factory=list)
    problems: dict[Call, str] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return self.found.path

    def is_up_to_date(self) -> bool:
        return False

    def run(self, *, threads: int, advance: Callable[[float], None]) -> Self:
        recording = open_recording(self.path)
        cutter = Cutter(recording, self.selected, margin=self.margin)
        cuts = {}
        for call in self.selected.calls:
            try:
                cuts[call] = cutter.cut(call.event)
            except WildearError as error:
                self.problems[call] = str(error)
            advance(0)
        clips = [
            Clip(self.job, recording, call, cut, context, self.margin)
            for (call, cut), context in zip(cuts.items(), contexts(list(cuts.values()), recording), strict=True)
        ]
        if self.needs_levels:
            for clip in clips:
                clip.recall_levels()
            unknown = [clip for clip in clips if not clip.levels]
            for clip, sounds in denoise_clips(unknown, recording, self.job.denoiser, threads=threads):
                clip.measure(sounds)
                advance(1 / len(unknown))
            for clip in (clip for clip in clips if clip.levels and clip.levels.call == -math.inf):
                self.problems[clip.call] = (
                    f"The selection at {clip.call.event.start:.3f} s of {self.path} is silent once denoised, "
                    "so no gain brings it to the level: delete it from the table."
                )
        self.clips = [clip for clip in clips if clip.call not in self.problems]
        return self  # a worker fills in a copy


@dataclass
class WriteTask:
    plan: PlanTask
    stale: list[Clip] = field(default_factory=list)

    @property
    def path(self) -> Path:
        return self.plan.path

    def is_up_to_date(self) -> bool:
        self.stale = [clip for clip in self.plan.clips if not clip.is_up_to_date()]
        return not self.stale

    def run(self, *, threads: int, advance: Callable[[float], None]) -> None:
        for clip, sounds in denoise_clips(self.stale, self.stale[0].recording, self.plan.job.denoiser, threads=threads):
            clip.write(sounds)
            advance(1 / len(self.stale))
