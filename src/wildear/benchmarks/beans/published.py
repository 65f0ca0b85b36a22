"""The twelve data sets of BEANS, in the layout that its download scripts leave."""

import csv
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from wildear.annotations.event import Event
from wildear.annotations.tables import read_events
from wildear.benchmarks.beans.data import SPLITS, DataSet, Item, Kind, windows
from wildear.errors import WildearError, warn
from wildear.recognition.labels.clip_tables import locate

SECONDS_READ = 60  # of a recording, for detection
_ENABIRDS = (
    "AMCR AMGO AMRE AMRO BAWW BCCH BGGN BHCO BHVI BLJA BTNW BWWA CARW COYE EATO HETH HOWA KEWA LOWA NOCA NOFL OVEN "
    "RBGR RBWO RCKI REVI SCTA SWTH TUTI WBNU WITU WOTH YBCU OTHR"
)


@dataclass(frozen=True)
class Published:
    name: str
    kind: Kind
    class_count: int
    rate: int
    seconds: float
    """A clip's, or a window's, which moves by half of that."""
    manifest: str
    """Under the `data` folder, with `{}` for the split."""
    listed: tuple[str, ...] = ()
    """Its classes, where the manifests hold other labels too. Those count as the last of these."""

    def is_in(self, data: Path) -> bool:
        return any((data / self.manifest.format(split)).is_file() for split in SPLITS)

    def read(self, data: Path) -> DataSet:
        splits = {}
        for split in SPLITS:
            if not (manifest := data / self.manifest.format(split)).is_file():
                raise WildearError(f"{manifest} is missing: let BEANS's download script finish {self.name}.")
            splits[split] = self._windows(manifest) if self.kind == "detection" else self._clips(manifest)
        classes = sorted(self.listed or {name for items in splits.values() for item in items for name in item.labels})
        if len(classes) != self.class_count:
            warn(
                f"{self.name} has {len(classes)} classes here and {self.class_count} as published: scores will differ."
            )
        return DataSet(self.name, self.kind, self.rate, self.seconds, tuple(classes), splits)

    def _clips(self, manifest: Path) -> list[Item]:
        """Other columns are ignored, even where they look like times, splits or file names."""
        try:
            with manifest.open(encoding="utf-8-sig", newline="") as file:
                rows = [(row["path"].strip(), row["label"].strip()) for row in csv.DictReader(file)]
        except (KeyError, AttributeError, ValueError, csv.Error) as error:
            raise WildearError(f"{manifest} is not as published: give every row a path and a label.") from error
        paths = locate(manifest, (name for name, _ in rows))
        return [Item(paths[name], 0.0, self.seconds, (label,)) for name, label in rows]

    def _windows(self, manifest: Path) -> list[Item]:
        events: dict[str, list[Event]] = defaultdict(list)
        for event in read_events(manifest):
            is_other = self.listed and event.label not in self.listed
            events[event.recording or ""].append(replace(event, label=self.listed[-1]) if is_other else event)
        items = []
        for name, path in locate(manifest, events).items():
            try:
                length = min(float(events[name][0].columns["length"]), SECONDS_READ)
            except (KeyError, ValueError):
                raise WildearError(f"{manifest} has no length for {name}: give it in seconds.") from None
            calls = [event for event in events[name] if event.kind == "call"]
            items += windows(path, length, calls, self.seconds, self.seconds / 2)
        return items


PUBLISHED = (
    Published("watkins", "classification", 31, 44_100, 3, "watkins/annotations.{}.csv"),
    Published("bats", "classification", 10, 250_000, 5, "egyptian_fruit_bats/annotations.{}.csv"),
    Published("cbi", "classification", 264, 44_100, 10, "cbi/annotations.{}.csv"),
    Published("humbugdb", "classification", 14, 44_100, 3, "HumBugDB/data/metadata/{}.csv"),
    Published("dogs", "classification", 10, 44_100, 10, "dogs/annotations.{}.csv"),
    Published("dcase", "detection", 18, 16_000, 2, "dcase/{}.jsonl"),
    Published("enabirds", "detection", 34, 32_000, 2, "enabirds/{}.jsonl", tuple(_ENABIRDS.split())),
    Published("hiceas", "detection", 1, 22_050, 10, "hiceas/{}.jsonl"),
    Published("rfcx", "detection", 24, 48_000, 10, "rfcx/{}.jsonl"),
    Published("hainan-gibbons", "detection", 3, 9600, 4, "hainan_gibbons/{}.jsonl", ("3", "2", "1")),
    Published("esc50", "auxiliary", 50, 44_100, 5, "esc50/meta/esc50.{}.csv"),
    Published("speech-commands", "auxiliary", 35, 16_000, 1, "speech_commands/{}.csv"),
)
