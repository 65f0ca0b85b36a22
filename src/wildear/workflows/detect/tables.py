"""Writing tables without ever replacing one that a person made or edited. A digest tells which are still ours."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from wildear.annotations import Event, write_audacity, write_events_csv, write_raven
from wildear.errors import WildearError
from wildear.files import atomic
from wildear.recordings.find import disk_key

SUFFIXES = {"raven": ".Table.1.selections.txt", "audacity": ".labels.txt", "csv": ".detections.csv"}
Known = Mapping[str, Sequence[str]]
"""By name, the digests that a table had when wildear wrote it, newest first."""


class ForeignTableError(WildearError):
    def __init__(self, table: Path) -> None:
        super().__init__(
            f"{table} was not written by wildear, or has been edited since: "
            "move it, choose another folder, or add --overwrite."
        )


def digest_of(table: Path) -> str | None:
    if not table.exists():
        return None
    with table.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def write_guarded(
    table: Path, write: Callable[[Path], None], known: Sequence[str], note: Callable[[list[str]], None], overwrite: bool
) -> None:
    """`note` saves the new and the old digest before the rename, so that the table is ours whenever a run is killed.

    It gets none if the table is someone else's.
    """
    with atomic(table) as partial:
        write(partial)
        new, old = digest_of(partial), digest_of(table)
        if old not in (None, new, *known) and not overwrite:
            note([])
            raise ForeignTableError(table)
        note(list(dict.fromkeys(filter(None, (new, old if old in known else None)))))


def remove_unedited(folder: Path, known: Known) -> None:
    for name, digests in known.items():
        table = folder / name
        if not PurePosixPath(name).is_absolute() and ".." not in Path(name).parts and digest_of(table) in digests:
            table.unlink()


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
