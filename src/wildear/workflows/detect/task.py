"""One recording of a run: its record, and its table."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from wildear.annotations.written import digest_of, remove_unedited, write_guarded
from wildear.errors import WildearError
from wildear.recognition.detection.found import as_events
from wildear.recognition.detection.record import Analysed, Timed, read_recording, write_record
from wildear.recognition.detection.results import Detections
from wildear.survey.outputs import Stamp
from wildear.workflows.detect.sources import Source
from wildear.workflows.detect.tables import write_table


@dataclass
class DetectTask:
    source: Source
    results: Detections
    table: str
    """Its path below the results' folder."""
    format: str
    overwrite: bool
    earlier: Analysed | None
    """What the folder holds under its name."""
    is_stale: bool = False
    """Whether that is known to be its own, and out of date."""

    @property
    def path(self) -> Path:
        return self.source.file

    @cached_property
    def record(self) -> Path:
        return self.results.file_of(self.source.named.path)

    @cached_property
    def stamp(self) -> Stamp:
        return self.source.stamp(self.results.settings.key)

    def is_up_to_date(self) -> bool:
        earlier = self.earlier
        self.is_stale = earlier is None or earlier.status != "analysed" or not self._is_current(earlier)
        if self.is_stale or earlier is None or not (known := earlier.tables.get(self.table)):
            return False
        digest = digest_of(self.results.folder / self.table)
        is_edited = digest not in (None, *known)
        return digest == known[0] or (is_edited and not self.overwrite)

    def run(self, *, threads: int, advance: Callable[[float], None]) -> None:
        tables = dict(self.earlier.tables) if self.earlier else {}
        known = tables.pop(self.table, [])
        if not (kept := self._kept()):
            marks = str(self.stamp), self.source.digest()
            recording, timed = self.source.analyse(threads, advance)
            recording = replace(recording, stamp=marks[0], digest=marks[1], settings=self.results.settings.key)
            kept = replace(recording, detections=len(timed.detected)), timed
            remove_unedited(self.results.folder, tables)  # those of other formats, which no longer agree
            tables = {}
        recording, timed = kept
        events = as_events(timed.findings.detected, self.results.settings.classes)
        write_guarded(
            self.results.folder / self.table,
            lambda partial: write_table(partial, self.format, events, recording.rate),
            known,
            lambda digests: write_record(self.record, replace(recording, tables=tables | {self.table: digests}), timed),
            self.overwrite,
        )

    def note_failure(self, problem: str | None) -> Analysed | None:
        """Put the failure in place of stale results. Return it instead if the record is another recording's."""
        failed = replace(self.source.named, status="failed", problem=problem, settings=self.results.settings.key)
        if not self.is_stale and self.earlier and self.earlier.status == "analysed":
            with suppress(OSError):
                return failed if self.earlier.digest != self.source.digest() else None
            return None
        with suppress(OSError, WildearError):
            if read_recording(self.record).stamp == str(self.stamp):  # only its table could not be written
                return None
        try:
            remove_unedited(self.results.folder, self.earlier.tables if self.earlier else {})
            write_record(self.record, failed)
        except OSError:
            return failed
        return None

    def _is_current(self, earlier: Analysed) -> bool:
        stamp = self.stamp
        try:
            return stamp.is_current(self.record, earlier.stamp, overwrite=self.overwrite)
        except WildearError as error:
            raise WildearError(
                f"{self.results.folder} holds the results of another {earlier.path}, from {earlier.origin}: "
                "give a folder above both, choose another folder, or add --overwrite."
            ) from error

    def _kept(self) -> tuple[Analysed, Timed] | None:
        """The findings, if only the table is missing."""
        if self.earlier and not self.is_stale:
            with suppress(OSError, WildearError):
                return self.earlier, self.results.read(self.earlier)
        return None
