"""The sound and the files of one call."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np

from wildear.denoising.protocol import Denoiser
from wildear.dsp.metrics import decibels, energy
from wildear.dsp.mixing import fade
from wildear.dsp.types import ArrayAudio, Floats
from wildear.recordings.reader import Recording
from wildear.recordings.writer import read_note, write_audio
from wildear.survey.outputs import Stamp
from wildear.workflows.denoise_files import Job
from wildear.workflows.playback.calls import Call
from wildear.workflows.playback.cuts import Cut, read_frames

NOTE_PREFIX = "playback "
SHORTEST_FADE = 0.002
_MEASURED = re.compile(r"call at (\S+) dB, peak (\S+) dB, gain")
_ENCODINGS = {"PCM_U8": "PCM_16", "PCM_S8": "PCM_16"} | {same: same for same in ("PCM_16", "PCM_32", "FLOAT", "DOUBLE")}


@dataclass(frozen=True)
class Levels:
    """Decibels re full scale before any gain: the denoised call's RMS, and the highest peak of all its files."""

    call: float
    peak: float


@dataclass
class Clip:
    job: Job
    recording: Recording
    call: Call
    cut: Cut
    context: range
    margin: float
    levels: Levels | None = None
    gain_db: float = 0.0

    @property
    def files(self) -> dict[str, Path]:
        wanted = {"denoised": True, "raw": True, "control": self.cut.control is not None, "residual": self.job.residual}
        return {kind: self.job.folder / self.call.file(kind) for kind in wanted if wanted[kind]}

    @cached_property
    def stamp(self) -> Stamp:
        cut = self.cut
        recipe = (self.job.description, cut.call, cut.clip, cut.control, cut.channel, self.context, self.margin)
        return Stamp.of(self.recording.path, f"{recipe} {self.job.residual}")

    def is_up_to_date(self) -> bool:
        """Raises if a file that is not ours to replace is in the way."""
        current = [
            (self._current_note(path) or "").startswith(self._description(kind)) for kind, path in self.files.items()
        ]
        return all(current)

    def recall_levels(self) -> None:
        """Take the levels from an earlier run's clip, so that a rerun need not denoise to learn the set's gain."""
        if match := _MEASURED.search(self._current_note(self.files["denoised"]) or ""):
            self.levels = Levels(*map(float, match.groups()))

    def measure(self, sounds: dict[str, Floats]) -> None:
        call = sounds["denoised"][_within(self.cut.call, self.cut.clip)]
        peak = max(float(np.abs(sound).max()) for sound in sounds.values())
        level = decibels(energy(call) / call.size) if call.any() else -math.inf
        self.levels = Levels(round(level, 2), round(decibels(peak**2), 2))

    def write(self, sounds: dict[str, Floats]) -> None:
        gain = np.float32(10 ** (self.gain_db / 20))
        encoding = _ENCODINGS.get(self.recording.encoding, "PCM_24")
        for kind, path in self.files.items():
            write_audio(path, sounds[kind] * gain, self.recording.rate, encoding=encoding, note=self._note(kind))

    def sounds(self, recorded: Floats, cleaned: Floats) -> dict[str, Floats]:
        """Cut and fade each file's sound, given the context before and after denoising."""
        channels = slice(None) if self.cut.channel is None else slice(self.cut.channel, self.cut.channel + 1)
        place = _within(self.cut.clip, self.context), channels
        sounds = {"denoised": cleaned[place], "raw": recorded[place], "residual": recorded[place] - cleaned[place]}
        if self.cut.control is not None:
            sounds["control"] = read_frames(self.recording, self.cut.control, self.cut.channel)
        frames = round(max(self.margin / 2, SHORTEST_FADE) * self.recording.rate)
        return {kind: fade(sounds[kind], frames) for kind in self.files}

    def _note(self, kind: str) -> str:
        return f"{self._description(kind)} {self.stamp}"

    def _description(self, kind: str) -> str:
        measured = f"call at {self.levels.call:.2f} dB, peak {self.levels.peak:.2f} dB, " if self.levels else ""
        return f"{NOTE_PREFIX}{kind}, {self.job.description}, {measured}gain {self.gain_db:.2f} dB"

    def _current_note(self, path: Path) -> str | None:
        if not path.exists():
            return None
        note = read_note(path)
        return note if self.stamp.is_current(path, note, overwrite=self.job.overwrite) else None


def denoise_clips(
    clips: Iterable[Clip], recording: Recording, denoiser: Denoiser, *, threads: int
) -> Iterator[tuple[Clip, dict[str, Floats]]]:
    """Each clip with its sounds. A context that neighbours share is denoised once."""
    for context, neighbours in groupby(clips, lambda clip: clip.context):
        recorded = read_frames(recording, context, None)
        cleaned = np.concatenate(list(denoiser.stream(ArrayAudio(recorded, recording.rate), threads=threads)))
        yield from ((clip, clip.sounds(recorded, cleaned)) for clip in neighbours)


def _within(inner: range, outer: range) -> slice:
    return slice(inner.start - outer.start, inner.stop - outer.start)
