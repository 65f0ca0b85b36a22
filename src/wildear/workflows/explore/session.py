"""What exploring a store and verifying detections share."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from wildear.errors import WildearError
from wildear.recognition.detection.results import printable
from wildear.recognition.labels.explored import Judged, by_spot
from wildear.recognition.labels.records import BACKGROUND
from wildear.recognition.verdicts import Spot, Verdict, read_verdicts
from wildear.workflows.explore.catalogue import Catalogue, Entry
from wildear.workflows.explore.notebook import Notebook
from wildear.workflows.explore.sound import Reader, Sound, shown, usual_speed

Json = dict[str, Any]
MOST_LISTED = 200


class Session(ABC):
    """A folder as it was when it was opened, with its labels as they are now. Any number of threads may use it."""

    mode: str
    heard_at = 1.0

    def __init__(self, folder: Path, catalogue: Catalogue, given_classes: Sequence[str] = ()) -> None:
        self.folder, self.catalogue = folder, catalogue
        self.notebook = Notebook(folder, catalogue, given_classes)
        self.reader = Reader(self._locate)
        self.row_of = cache(catalogue.row_of)
        self.identity = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
        self._opening = os.urandom(4).hex()

    @abstractmethod
    def refreshed(self) -> "Session":
        """Itself, or a new one if `embed` or `detect` has written to the folder since."""

    @abstractmethod
    def queue(self, kind: str, label: str) -> Json:
        """`items` to review for one class, and the `total` of which they are the first."""

    @abstractmethod
    def activity(self, label: str) -> Json: ...

    @abstractmethod
    def _locate(self, entry: Entry) -> Path: ...

    @abstractmethod
    def _add_root(self, folder: Path) -> None: ...

    def state(self) -> Json:
        verdicts, entries = self.notebook.verdicts(), self.catalogue.entries
        counts = Counter((each.label, each.confirmed) for each in verdicts)
        digests = {each.digest for each in entries}
        return {
            "mode": self.mode,
            "identity": self.identity,
            "opening": self._opening,
            "name": printable(self.folder.resolve().name),
            "recordings": len(entries),
            "rows": len(self.catalogue),
            "seconds": sum(each.duration / each.time_expansion for each in entries),
            "zone": self.catalogue.zone,
            "classes": [
                {"name": name, "yes": counts[name, True], "no": counts[name, False]}
                for name in self.notebook.classes(verdicts)
            ],
            "background": counts[BACKGROUND, True],
            "labelled": len(by_spot(verdicts)),
            "orphans": len({each.spot for each in read_verdicts(self.folder) if each.digest not in digests}),
        } | self._more_state(verdicts)

    def _more_state(self, verdicts: Sequence[Verdict]) -> Json:
        return {}

    def point_at(self, folder: Path) -> None:
        """Look for the recordings in this folder from now on."""
        entries = self.catalogue.entries
        # Asked for the recordings' folder, people often give the one that the files lie in.
        for root in (folder, *folder.absolute().parents[: max(each.path.count("/") for each in entries)]):
            if any(os.path.isfile(root / each.source.path) for each in entries):  # noqa: PTH113 (never raises)
                self._add_root(root)
                return
        raise WildearError(f"{folder} holds none of the recordings: give the folder in which {entries[0].path} lies.")

    def sound(self, spot: Spot, *, context: bool = True, denoised: bool = False) -> Sound:
        entry = self.catalogue.entry_of(spot)
        bounds = shown(entry, spot, usual_speed(entry, self.heard_at), context=context)
        return self.reader.sound(entry, spot.channel, bounds, denoised=denoised)

    def labelled(self, label: str) -> Json:
        """The latest first, so that a slip is easy to find."""
        spots = by_spot(self.notebook.verdicts()[::-1])
        own = [spot for spot, each in spots.items() if {label, BACKGROUND} & {*each.present, *each.absent}]
        return {"items": [self.item(spot, spots[spot]) for spot in own[:MOST_LISTED]], "total": len(own)}

    def judgements(self, spots: Iterable[Spot]) -> list[Json]:
        standing = by_spot(self.notebook.verdicts())
        return [vars(standing.get(spot, Judged())) for spot in spots]

    def items(
        self,
        rows: Iterable[int],
        more: Callable[[int], Json] = lambda row: {},
        earlier: Mapping[int, Spot] | None = None,
    ) -> list[Json]:
        """A row whose sound was labelled under other times gives way to that spot, so that it is not judged twice."""
        standing = by_spot(self.notebook.verdicts())
        known = {self.row_of(spot): spot for spot in standing} if earlier is None else earlier
        spots = (
            (row, own if (own := self.catalogue.spot(row)) in standing else known.get(row, own))
            for row in map(int, rows)
        )
        return [self.item(spot, standing.get(spot, Judged()), row) | more(row) for row, spot in spots]

    def item(self, spot: Spot, judged: Judged, row: int | None = None) -> Json:
        entry, row = self.catalogue.entry_of(spot), self.row_of(spot) if row is None else row
        speed = usual_speed(entry, self.heard_at)
        time = None if row is None or np.isnat(self.catalogue.times[row]) else self.catalogue.times[row]
        return {
            "spot": spot._asdict(),
            "row": row,
            "time": None if time is None else str(time.astype("datetime64[s]")).replace("T", " "),
            "shown": shown(entry, spot, speed, context=True),
            "top_hz": entry.rate * entry.time_expansion / 2,
            "expansion": entry.time_expansion,
            "speed": speed,
            "channels": entry.channels,
            **vars(judged),
        }
