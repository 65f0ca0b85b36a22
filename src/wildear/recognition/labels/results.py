"""A model's own results among the labels. Learning from them repeats its errors, and scoring on them hides those.

Their gaps hold the calls that it missed, so they are never taken for noise either.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from wildear.annotations.event import Event
from wildear.annotations.sheet import LabelChoice
from wildear.annotations.written import Written, digest_of
from wildear.errors import warn
from wildear.recognition.detection.results import COMBINED_TABLE, Detections
from wildear.recognition.labels.annotated import Placed, place_tables
from wildear.recognition.labels.wording import some


def unedited_results(tables: Iterable[Path]) -> set[Path]:
    """Those that are byte for byte as `detect`, `classify` or `search` wrote them there."""

    @cache
    def runs_over(folder: Path) -> list[Detections]:
        above = runs_over(folder.parent) if folder.parent != folder else []
        return [*above, *filter(None, [Detections.find(folder)])]

    def is_result(table: Path) -> bool:
        runs = runs_over(table.parent)
        known = [each for run in runs for each in run.written.get(table.relative_to(run.folder).as_posix(), ())]
        return (bool(known) and digest_of(table) in known) or table in Written(table).unedited()

    return {table for table in tables if is_result(table.resolve())}


def without_results(tables: Sequence[Path]) -> list[Path]:
    if results := unedited_results(tables):
        warn(
            f"{len(results)} table(s) are wildear's own results, unedited, and are not taken for labels "
            f"({some(sorted(results))}): correct them, or copy those that are right to your annotated folder."
        )
    return [table for table in tables if table not in results]


def without_combined(tables: Sequence[Path]) -> list[Path]:
    """A run's combined table would bring back the rows that were deleted from a recording's own."""
    combined = unedited_results(table for table in tables if table.name == COMBINED_TABLE)
    return [table for table in tables if table not in combined]


def complete_annotations(tables: Sequence[Path], recordings: Sequence[Path], labels: LabelChoice) -> Placed:
    """Those whose gaps may be taken to hold no calls."""
    placed = place_tables(without_results(tables), recordings, labels)
    mention_scores(placed.events)
    return placed


def mention_scores(events: Mapping[Path, Sequence[Event]]) -> None:
    """Of a table that was copied, or is another program's, only its scores tell where it came from."""
    scored = [path for path, own in events.items() if own and all(0 < (call.score or 0) <= 1 for call in own)]
    if scored:
        warn(
            f"The labels of {len(scored)} recording(s) have a detector's scores ({some(scored)}), and are taken as "
            "true: check that false calls are deleted and missed ones marked."
        )
