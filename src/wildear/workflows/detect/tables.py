"""The table of each recording, and its name."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from wildear.annotations import Event, write_audacity, write_events_csv, write_raven
from wildear.annotations.written import Known
from wildear.recordings.find import disk_key

SUFFIXES = {"raven": ".Table.1.selections.txt", "audacity": ".labels.txt", "csv": ".detections.csv"}


def write_table(table: Path, format: str, events: Iterable[Event], rate: int) -> None:
    if format == "raven":
        write_raven(table, events, rate=rate, scores=True)
    elif format == "audacity":
        write_audacity(table, events)
    else:
        write_events_csv(table, events, scores=True)


def table_names(relatives: Sequence[str], earlier: Mapping[str, Known], format: str) -> list[str]:
    """After each recording's stem, or its whole name if it shares the stem, as `a.wav` and `a.flac` do."""
    suffix = SUFFIXES[format]

    def stem(relative: str) -> str:
        return str(PurePosixPath(relative).with_suffix(""))

    every = {disk_key(each) for each in (*earlier, *relatives)}
    counts = Counter(map(stem, every))

    def name(relative: str) -> str:
        short, whole = stem(relative) + suffix, relative + suffix
        is_shared = counts[disk_key(stem(relative))] > 1 or disk_key(stem(relative)) in every
        return next(
            (each for each in (short, whole) if each in earlier.get(relative, ())), whole if is_shared else short
        )

    return list(map(name, relatives))
