"""Verifying what `detect` found: the top clips of each site and day, and a sample across scores."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from wildear.errors import WildearError
from wildear.recognition.detection.found import ROW as FOUND
from wildear.recognition.detection.results import Detections
from wildear.recognition.groups import Indices, members
from wildear.recognition.labels.explored import by_spot
from wildear.recognition.labels.records import BACKGROUND
from wildear.recognition.sites import Clock, read_sites
from wildear.recognition.verdicts import REJECTED_SHARE, Spot, Verdict
from wildear.workflows.explore.activity import activity, days_recorded
from wildear.workflows.explore.catalogue import SAME_SOUND, Catalogue, Entry
from wildear.workflows.explore.precision import Sample
from wildear.workflows.explore.session import MOST_LISTED, Json, Session

TOP_CLIPS = 3
NO_DATE = "no date"
_ROW = np.dtype([*FOUND.descr, ("recording", "<i4"), ("real_start", "<f8"), ("detected", "?")])
Cell = tuple[str, str]


@dataclass(frozen=True)
class _Class:
    detected: Indices
    cells: dict[Cell, Indices]
    """By site and day, best first, with the best scores below the threshold."""
    sample: Sample


class DetectionsSession(Session):
    mode = "detections"

    def __init__(self, results: Detections, clock: Clock, sites: str | os.PathLike[str] | None = None) -> None:
        self._results, self._site_table, self._state = results, sites, _state_of(results)
        classes = [name for name in results.settings.thresholds if name != BACKGROUND]
        super().__init__(results.folder, _catalogue(results, clock), classes)
        known = read_sites(results.recordings, sites)
        self._sites = [known.site(each.source.path) for each in self.catalogue.entries]
        self._class = cache(self._sort_out)

    def refreshed(self) -> Session:
        if _state_of(self._results) == self._state:
            return self
        return DetectionsSession(Detections.open(self.folder), self.catalogue.clock, self._site_table)

    def queue(self, kind: str, label: str) -> Json:
        """`top` has the best clips of each site and day that is not settled, and `sample` those for precision."""
        if kind == "labelled":
            return self.labelled(label)
        if label not in self._results.settings.thresholds:
            return {"items": [], "total": 0}
        own, verdicts = self._class(label), self._verdicts(label)
        if kind == "sample":
            return self._listed(own.sample.rows, label)
        confirmed = self._confirmed_cells(label)
        unsettled = [rows for cell, rows in own.cells.items() if cell not in confirmed]
        # A day with a detection comes before one with none, and goes on past rejected clips until all are heard.
        unsettled.sort(key=lambda rows: not self.catalogue.rows["detected"][rows[0]])
        chosen = [row for rows in unsettled for row in self._next_clips(rows, verdicts)]
        return self._listed(chosen, label)

    def cell(self, label: str, site: str, day: str) -> Json:
        rows = self._class(label).cells.get((site, day), np.empty(0, np.intp))
        return self._listed(rows.tolist(), label)

    def overview(self, label: str) -> Json:
        """The sites and days that were analysed, each with its status, and precision at each threshold."""
        if label not in self._results.settings.thresholds:
            return {}
        own, verdicts = self._class(label), self._verdicts(label)
        recorded = zip(self._sites, days_recorded(self.catalogue), strict=True)
        analysed = {(site, day) for site, days in recorded for day in [*map(str, days)] or [NO_DATE]}
        cells, confirmed = [], self._confirmed_cells(label)
        for site, day in sorted(analysed | own.cells.keys()):
            rows = own.cells.get((site, day), np.empty(0, np.intp))
            standing = sum(verdicts.get(row, True) for row in rows[self.catalogue.rows["detected"][rows]].tolist())
            status = "confirmed" if (site, day) in confirmed else "unreviewed" if standing else "not detected"
            cells.append({"site": site, "day": day, "status": status, "count": standing})
        sample = own.sample.rows
        progress = {"sampled": len(sample), "reviewed": sum(row in verdicts for row in sample)}
        return {"cells": cells, "precision": own.sample.table(verdicts), **progress}

    def activity(self, label: str) -> Json:
        if label not in self._results.settings.thresholds:
            return {}
        rejected = [row for row, confirmed in self._verdicts(label).items() if not confirmed]
        return activity(self.catalogue, np.setdiff1d(self._class(label).detected, rejected))

    def _more_state(self, verdicts: Sequence[Verdict]) -> Json:
        return {
            "detections": int(self.catalogue.rows["detected"].sum()),
            "given": list(self._results.settings.thresholds),
        }

    def _next_clips(self, rows: Indices, verdicts: dict[int, bool]) -> list[int]:
        worth_hearing = rows[: max(TOP_CLIPS, self.catalogue.rows["detected"][rows].sum())]
        return [row for row in worth_hearing[: TOP_CLIPS + len(verdicts)].tolist() if row not in verdicts][:TOP_CLIPS]

    def _listed(self, rows: Sequence[int], label: str) -> Json:
        def more(row: int) -> Json:
            record = self.catalogue.rows[row]
            return {"score": float(record["score"]), "below": not record["detected"], "cell": self._cell_of(row)}

        earlier = {row: spot for row, (spot, _) in self._judged(label).items()}
        return {"items": self.items(rows[:MOST_LISTED], more, earlier), "total": len(rows)}

    def _cell_of(self, row: int) -> Cell:
        day = self.catalogue.days[row]
        return self._sites[self.catalogue.rows["recording"][row]], NO_DATE if np.isnat(day) else str(day)

    def _confirmed_cells(self, label: str) -> set[Cell]:
        """A call counts even if the run took it for another class, or no longer reports it."""
        cells = set()
        for spot in (each.spot for each in self.notebook.verdicts() if each.confirmed and each.label == label):
            if (row := self.row_of(spot)) is not None:
                cells.add(self._cell_of(row))
                continue
            number = self.catalogue.number_of(spot)
            began, seconds = self.catalogue.starts[number], spot.start / self.catalogue.entries[number].time_expansion
            cells.add((self._sites[number], str(self.catalogue.clock.day(began, seconds)) if began else NO_DATE))
        return cells

    def _sort_out(self, label: str) -> _Class:
        rows, settings = self.catalogue.rows, self._results.settings
        if label not in settings.thresholds:
            raise WildearError(f"The run did not look for {label}: choose another class.")
        own = np.flatnonzero(rows["number"] == settings.classes.index(label))
        own = own[np.argsort(-rows["score"][own], kind="stable")]
        sites = np.unique(self._sites, return_inverse=True)[1][rows["recording"][own]]
        days = np.unique(self.catalogue.days[own].astype(np.int64), return_inverse=True)[1]
        groups = members(sites * (len(own) + 1) + days) if len(own) else []
        detected = own[rows["detected"][own]]
        sample = Sample(self.catalogue, detected, rows["score"][detected], settings.thresholds[label])
        return _Class(detected, {self._cell_of(own[each[0]]): own[each] for each in groups}, sample)

    def _verdicts(self, label: str) -> dict[int, bool]:
        return {row: confirmed for row, (_, confirmed) in self._judged(label).items()}

    def _judged(self, label: str) -> dict[int, tuple[Spot, bool]]:
        """By row. A verdict from an earlier run holds for the event that has much the same times now.

        As in `summarize`, a no does not reject an event that has since grown well beyond what was heard.
        """
        number, result = self._results.settings.classes.index(label), {}
        for spot, judged in by_spot(self.notebook.verdicts()).items():
            if {label, BACKGROUND} & set(judged.present) or label in judged.absent:
                rows, shares = self.catalogue.overlaps(spot)
                for row in rows[(shares >= SAME_SOUND) & (self.catalogue.rows["number"][rows] == number)].tolist():
                    start, end = self.catalogue.spot(row)[3:]
                    is_heard = min(end, spot.end) - max(start, spot.start) > REJECTED_SHARE * (end - start)
                    if label in judged.present or is_heard or start == end:
                        result[row] = spot, label in judged.present
        return result

    def _locate(self, entry: Entry) -> Path:
        return self._results.locate(entry.source)

    def _add_root(self, folder: Path) -> None:
        self._results = Detections.open(self.folder).with_roots([folder]).save()


def _catalogue(results: Detections, clock: Clock) -> Catalogue:
    analysed = [each for each in results.recordings if each.status == "analysed"]
    if not analysed:
        raise WildearError(f"No recording has been analysed in {results.folder}: run `wildear detect` again.")
    parts = []
    for number, recording in enumerate(analysed):
        timed = results.read(recording)
        found = np.concatenate([timed.findings.detected, timed.findings.below])
        rows = np.zeros(len(found), _ROW)
        for name in FOUND.names or ():
            rows[name] = found[name] + (name == "channel")
        rows["recording"], rows["real_start"] = number, np.concatenate([timed.detected, timed.below])
        rows["detected"][: len(timed.detected)] = True
        parts.append(rows)
    return Catalogue([Entry.of(each, each.frames / each.rate) for each in analysed], np.concatenate(parts), clock)


def _state_of(results: Detections) -> list[tuple[str, int]]:
    return [(file.name, file.stat().st_mtime_ns) for file in results.files()]
