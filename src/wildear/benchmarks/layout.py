"""Benchmark sets on disk, in the layout of the published generator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from wildear.annotations.sheet import Sheet
from wildear.annotations.spreadsheet import write_csv
from wildear.benchmarks.mixtures import RATES, SETS, Mixture, Recipe, Sounds, plan_mixtures
from wildear.benchmarks.outputs import MANIFEST, OutputFolder, read_manifest
from wildear.benchmarks.sources import ONLY_SCENE, find_sources, holds_sources
from wildear.errors import WildearError
from wildear.recordings.reader import open_recording
from wildear.recordings.writer import read_note, write_audio

METADATA = "metadata.csv"
COLUMNS = ("filename", "nsamples", "sample_rate", "snr", "clean_filename", "noise_filename", "type", "noise_offset")


def set_folder(root: Path, set_name: str, rate: int) -> Path:
    names = {"small": f"{rate}", "large": f"{rate}_large"}
    return root / names.get(set_name, f"{rate}_snr_experiments/{set_name}")


def sources_folder(folder: Path) -> Path:
    """Step through the lone folders that an archive wraps its contents in."""
    if not folder.is_dir():
        raise WildearError(f"{folder} is not a folder: check the path.")
    inner = folder
    while not holds_sources(inner):
        children = [path for path in inner.iterdir() if path.is_dir() and not path.name.startswith((".", "__"))]
        if len(children) != 1 or children[0].name.startswith(tuple(map(str, RATES))) or children[0].is_symlink():
            return inner if _stored_rates(inner) else folder
        inner = children[0]
    return inner


@dataclass(frozen=True)
class SetWriter:
    output: OutputFolder
    recipes: Sequence[Recipe]

    def check(self) -> None:
        self.output.check(table=self.output.path / METADATA, clips=self._clips())

    def write(self, *, seed: int, advance: Callable[[float], None]) -> None:
        """The table goes last, so that a set that was interrupted is not taken for a whole one."""
        table, first = self.output.path / METADATA, self.recipes[0]
        self.output.write_manifest({"set": first.set, "rate": first.rate, "seed": seed, "table": METADATA})
        table.unlink(missing_ok=True)
        for each in self.recipes:
            note = self.output.note(each.call.digest, each.noise.digest, each.rate, each.snr, each.noise_offset)
            paths = _paths(self.output.path, each.filename)
            if any(read_note(path) != note for path in paths):
                for path, samples in zip(paths, each.load(), strict=True):
                    write_audio(path, samples, each.rate, encoding="FLOAT", note=note)
            advance(1)
        self.output.remove_stale(self.output.path, keep=self._clips())
        write_csv(table, map(_row, self.recipes), columns=COLUMNS)

    def _clips(self) -> list[Path]:
        return [path for each in self.recipes for path in _paths(self.output.path, each.filename)]


def _row(mix: Recipe) -> dict[str, object]:
    cells = (mix.filename, mix.frames, mix.rate, mix.snr, mix.call.name, mix.noise.name, mix.scene, mix.noise_offset)
    return dict(zip(COLUMNS, cells, strict=True))


@dataclass(frozen=True)
class StoredMixture:
    folder: Path
    set: str
    scene: str
    filename: str
    rate: int

    def load(self) -> Sounds:
        recordings = [open_recording(path) for path in _paths(self.folder, self.filename)]
        for each in recordings:
            if (each.rate, each.frames) != (self.rate, recordings[0].frames):
                raise WildearError(f"{each.path} differs from its set in rate or length: mix the set again.")
        return Sounds(*(each.read()[:, 0] for each in recordings))


def find_mixtures(folder: Path, *, sets: Sequence[str], rate: int | None, seed: int) -> list[Mixture]:
    """The mixtures stored in a folder or, if there are none at this rate, those that its sources would give.

    No `sets` means all that are there. No `rate` means the lowest that is there.
    """
    root = sources_folder(folder)
    if (root / "noisy").is_dir():
        return _read_set(root, str((read_manifest(root) or {}).get("set", root.resolve().name)))
    stored_rates = _stored_rates(root)
    rate = rate or min(stored_rates or RATES)
    if rate in stored_rates:
        stored = _stored_sets(root, rate)
        if missing := [name for name in sets if name not in stored]:
            raise WildearError(f"{root} has no set {missing[0]!r} at {rate} Hz: make it with `wildear datasets mix`.")
        return [each for name in sets or stored for each in _read_set(set_folder(root, name, rate), name)]
    if not holds_sources(root):
        raise WildearError(
            f"{folder} holds no benchmark at {rate} Hz: "
            "give the output of `wildear datasets mix`, or a folder with clean/ and noise/."
        )
    recipes = plan_mixtures(*find_sources(root), seed=seed)
    return [each for name in sets or SETS for each in recipes if (each.set, each.rate) == (name, rate)]


def _stored_sets(root: Path, rate: int) -> list[str]:
    return [name for name in SETS if any((set_folder(root, name, rate) / f).is_file() for f in (METADATA, MANIFEST))]


def _stored_rates(root: Path) -> list[int]:
    return [rate for rate in RATES if _stored_sets(root, rate)]


def _paths(folder: Path, filename: str) -> list[Path]:
    return [folder / kind / filename for kind in Sounds._fields]


def _read_set(folder: Path, name: str) -> list[Mixture]:
    """Files are paired by name. The published JSON lists hold another computer's paths, and one lists the wrong set."""
    read_manifest(folder)  # refuses a later format
    table = folder / METADATA
    if not table.is_file():
        raise WildearError(f"{folder} has no {METADATA}, so it is unfinished: run `wildear datasets mix` again.")
    sheet = Sheet.with_columns(table, "filename", "sample_rate")
    files, scenes = sheet.column("filename"), sheet.column("type")
    rates = [cell.removesuffix(".0") for cell in sheet.column("sample_rate")]
    if not files or not all(files) or not all(rate.isdecimal() for rate in rates):
        raise WildearError(f"{table} does not give a filename and a sample_rate in every row: mix the set again.")
    rows = zip(files, rates, scenes, strict=True)
    return [StoredMixture(folder, name, scene or ONLY_SCENE, file, int(rate)) for file, rate, scene in rows]
