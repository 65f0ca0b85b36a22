"""Fetching data sets, cutting training sets and mixing benchmarks."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from wildear.annotations.spreadsheet import read_csv, write_csv
from wildear.benchmarks import training_set
from wildear.benchmarks.archives import unpack
from wildear.benchmarks.catalogue import DATASETS, find_dataset
from wildear.benchmarks.layout import SetWriter, set_folder, sources_folder
from wildear.benchmarks.mixtures import RATES, SEED, SETS, check_rate, choose_sets, plan_mixtures
from wildear.benchmarks.outputs import OutputFolder, check_apart, read_manifest
from wildear.benchmarks.sources import find_sources
from wildear.benchmarks.training_set import KINDS, Cuts, TrainingSource
from wildear.errors import WildearError
from wildear.models.download import download
from wildear.progress import progress
from wildear.recordings.find import as_paths, disk_key

AnyPath = str | os.PathLike[str]


def list_datasets() -> pd.DataFrame:
    """The data sets that `get_dataset` can fetch."""
    return pd.DataFrame(
        {"name": each.name, "role": each.role, "archives": len(each.archives), "description": each.description}
        for each in DATASETS.values()
    )


def get_dataset(name: str, output: AnyPath) -> Path:
    """Download, check and unpack a data set as `output/name`, a folder an archive. A rerun goes on where it stopped."""
    dataset = find_dataset(name)
    folder = Path(output) / name
    for archive in dataset.archives:
        unpacked = folder / archive.name.removesuffix(".zip").removesuffix(".tar.gz")
        if not unpacked.exists():
            packed = folder / archive.name
            was_there = packed.exists()
            unpack(download(archive.url, packed, checksum=f"md5:{archive.md5}"), unpacked)
            if not was_there:  # one that the user fetched by hand is theirs
                packed.unlink()
    return folder


def mix_dataset(
    folder: AnyPath,
    output: AnyPath,
    *,
    sets: Iterable[str | int] = SETS,
    rates: Iterable[int] = RATES,
    seed: int = SEED,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Mix the `clean/` and `noise/` of a folder into benchmark sets, and return a row for each set."""
    names, chosen_rates = choose_sets(sets) or SETS, sorted(set(rates)) or RATES
    for rate in chosen_rates:
        check_rate(rate)
    root = sources_folder(Path(folder))
    check_apart([Path(output)], [root / "clean", root / "noise"])
    recipes = plan_mixtures(*find_sources(root), seed=seed)
    writers = [
        SetWriter(
            OutputFolder(set_folder(Path(output), name, rate), "datasets mix", overwrite),
            [each for each in recipes if (each.set, each.rate) == (name, rate)],
        )
        for rate in chosen_rates
        for name in names
    ]
    check_apart([root], [writer.output.path for writer in writers])
    for writer in writers:
        writer.check()
    with progress("Mixing", sum(len(writer.recipes) for writer in writers)) as advance:
        for writer in writers:
            writer.write(seed=seed, advance=advance)
    return pd.DataFrame(
        {
            "set": writer.recipes[0].set,
            "rate": writer.recipes[0].rate,
            "mixtures": len(writer.recipes),
            "seconds": sum(each.frames / each.rate for each in writer.recipes),
            "folder": str(writer.output.path),
        }
        for writer in writers
    )


@dataclass(frozen=True)
class CutResult:
    sources: pd.DataFrame
    """A row a source: its recordings, how many had no table, and the clips and seconds of calls and of noise."""
    problems: list[str]
    """Why each recording or table that failed did."""


def cut_dataset(
    sources: Iterable[AnyPath],
    output: AnyPath,
    *,
    noise: Iterable[AnyPath] = (),
    unlabelled_species: Iterable[AnyPath] = (),
    rate: int = RATES[0],
    label_column: str | None = None,
    overwrite: bool = False,
) -> CutResult:
    """Cut each source folder into `output/calls/<source>` and `output/noise/<source>`.

    Annotated spans become calls and the gaps noise, except that the sources in `unlabelled_species` give no noise.
    A recording without a table goes to the calls whole. The `noise` folders hold nothing but noise.
    """
    check_rate(rate)
    folder = OutputFolder(Path(output), "datasets cut", overwrite)
    chosen = _choose_sources(as_paths(sources), as_paths(noise), as_paths(unlabelled_species))
    check_apart([source.path for source in chosen], [folder.path / kind for kind in KINDS])
    if any(source.path.resolve() == folder.path.resolve() for source in chosen):
        raise WildearError(f"{folder.path} is both a source and the output: choose another output folder.")
    noises = [source.path.resolve() for source in chosen if source.is_noise]
    plans = [source.plan(rate=rate, label_column=label_column, exclude=folder.path, noise=noises) for source in chosen]
    clips = [folder.path / cuts.relative(span) for plan in plans for cuts in plan for span in cuts.spans]
    if not clips:
        reasons = [problem for source in chosen for problem in source.problems]
        raise WildearError(reasons[0] if reasons else f"{chosen[0].path} has no annotations to cut: check its tables.")
    table = folder.path / training_set.TABLE
    folder.check(table=table, clips=clips)

    earlier = read_csv(table) if table.exists() and read_manifest(folder.path) else []
    rows: list[dict[str, Any]] = [row for row in earlier if row.get("source") not in {each.name for each in chosen}]
    folder.write_manifest({"table": training_set.TABLE})
    summaries = []
    with progress("Cutting", len(clips)) as advance:
        for source, plan in zip(chosen, plans, strict=True):
            written: list[dict[str, Any]] = []
            done = []
            for cuts in plan:
                try:
                    written += list(cuts.write(folder, rate))
                    done.append(cuts)
                except WildearError as error:
                    source.problems.append(str(error))
                advance(len(cuts.spans))
            for kind in KINDS:
                folder.remove_stale(folder.path / kind / source.name, keep=(folder.path / r["path"] for r in written))
            rows += written
            summaries.append(_summary(source, done, written))
    write_csv(table, rows, columns=training_set.COLUMNS)
    return CutResult(pd.DataFrame(summaries), [problem for source in chosen for problem in source.problems])


def _choose_sources(paths: list[Path], noise: list[Path], marked: list[Path]) -> list[TrainingSource]:
    sources = [TrainingSource(path) for path in paths] + [TrainingSource(path, is_noise=True) for path in noise]
    if not sources:
        raise WildearError("No sources were given: name at least one folder of recordings.")
    names: dict[str, TrainingSource] = {}
    for source in sources:
        if (other := names.setdefault(disk_key(source.name), source)) is not source:
            raise WildearError(f"{other.path} and {source.path} are sources of one name: rename or leave out one.")
    for mark in marked:
        if not (named := names.get(disk_key(mark.resolve().name))):
            choices = ", ".join(source.name for source in sources)
            raise WildearError(
                f"{mark} is marked as holding unlabelled species but is no source: choose from {choices}."
            )
        named.has_unlabelled_species = True
    return sources


def _summary(source: TrainingSource, done: list[Cuts], rows: list[dict[str, Any]]) -> dict[str, Any]:
    summary: dict[str, Any] = {
        "source": source.name,
        "recordings": len(done),
        "without_table": sum(not cuts.annotated for cuts in done),
        "problems": len(source.problems),
    }
    for kind in KINDS:
        lengths = [row["end"] - row["start"] for row in rows if row["kind"] == kind]
        summary |= {f"{kind}_clips": len(lengths), f"{kind}_seconds": float(sum(lengths))}
    return summary
