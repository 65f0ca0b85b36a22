"""The clean calls and the noises that a benchmark is mixed from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wildear.annotations.sheet import Sheet
from wildear.dsp.mixing import peak_normalise
from wildear.dsp.resampling import fit_length, resample
from wildear.dsp.types import Floats
from wildear.errors import WildearError, warn
from wildear.models.download import file_digest
from wildear.recognition.labels.clip_tables import locate
from wildear.recordings.find import find_recordings
from wildear.recordings.reader import Recording, open_recording

ONLY_SCENE = "all"


@dataclass(frozen=True)
class Source:
    name: str
    """Its path below `clean/` or `noise/`."""
    scene: str
    recording: Recording
    is_noise: bool

    def frames(self, rate: int) -> int:
        return max(self.recording.frames * rate // self._played_at(rate), 1)

    def load(self, rate: int) -> Floats:
        """The first channel at a peak of one, resampled."""
        samples = self.recording.read()[:, 0]
        if not samples.any():
            raise WildearError(f"{self.recording.path} is silent, so it has no signal-to-noise ratio: remove it.")
        return fit_length(resample(peak_normalise(samples), self._played_at(rate), rate), self.frames(rate))

    @cached_property
    def digest(self) -> str:
        return file_digest(self.recording.path)

    def _played_at(self, rate: int) -> int:
        # Noise of a lower rate is played faster, so that it covers the whole band.
        return max(self.recording.rate, rate) if self.is_noise else self.recording.rate


def holds_sources(folder: Path) -> bool:
    return (folder / "clean").is_dir() and (folder / "noise").is_dir()


def find_sources(folder: Path) -> tuple[list[Source], list[Source]]:
    """The calls and the noises. Scenes come from `clean.csv` and `noise.csv`, or else from subfolders."""
    if not holds_sources(folder):
        raise WildearError(f"{folder} has no clean/ and noise/ folders: put calls in the one and noise in the other.")
    calls, noises = _list(folder, "clean"), _list(folder, "noise")
    if bare := {call.scene for call in calls} - {noise.scene for noise in noises}:
        raise WildearError(
            f"{folder} has calls but no noise for the scene {min(bare)!r}: "
            "give clean/ and noise/ the same subfolders, or none."
        )
    if unused := {noise.scene for noise in noises} - {call.scene for call in calls}:
        warn(f"{folder} has noise but no calls for the scene {min(unused)!r}, so that noise is not used.")
    if wide := [each for each in calls + noises if each.recording.channels > 1]:
        warn(f"{len(wide)} source(s), such as {wide[0].recording.path}, have several channels: the first is used.")
    return calls, noises


def _list(folder: Path, kind: str) -> list[Source]:
    listing = folder / f"{kind}.csv"
    if listing.is_file():
        sheet = Sheet.with_columns(listing, "filename", "type")
        names, scenes = [name.replace("\\", "/") for name in sheet.column("filename")], sheet.column("type")
        if not names or not all([*names, *scenes]):
            raise WildearError(f"{listing} lacks a filename or a type in some row: fill both columns, or remove it.")
        if odd := [scene for scene in scenes if not scene.replace("-", "_").replace(" ", "_").isidentifier()]:
            raise WildearError(f"{listing} has the type {odd[0]!r}, which goes into file names: use a plain word.")
        paths = locate(listing, (f"{kind}/{name}" for name in names))
        rows = {name: (scene, paths[f"{kind}/{name}"]) for name, scene in zip(names, scenes, strict=True)}
    else:
        rows = {
            str(each.relative): (each.relative.parts[0] if each.relative.parent.parts else ONLY_SCENE, each.path)
            for each in find_recordings([folder / kind])
        }
    return [Source(name, scene, open_recording(path), kind == "noise") for name, (scene, path) in rows.items()]
