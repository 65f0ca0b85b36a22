"""What a user said of windows and detections in `wildear explore`: one SQLite file in the store or results folder.

It is a log that is only added to, so undoing loses nothing, and two tabs cannot overwrite each other's work. A verdict
names a recording and times and never a row, so it outlasts embedding or detecting again.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from wildear.errors import WildearError
from wildear.recognition.detection.results import printable

FORMAT_VERSION = 1
VERDICTS_FILE = "labels.sqlite"
BUSY_SECONDS = 10
REJECTED_SHARE = 0.75  # of a detection that must lie in a rejected clip; the rest of a longer one is still unheard
_SCHEMA = (
    """CREATE TABLE actions (
        id INTEGER PRIMARY KEY, time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, undone INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE verdicts (
        action INTEGER NOT NULL REFERENCES actions, path TEXT NOT NULL, digest TEXT NOT NULL, channel INTEGER NOT NULL,
        start REAL NOT NULL, end REAL NOT NULL, label TEXT NOT NULL, confirmed INTEGER)""",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_STANDING = """SELECT path, digest, channel, start, end, label, confirmed
    FROM verdicts JOIN actions ON actions.id = action WHERE NOT undone ORDER BY verdicts.rowid"""


class Known(Protocol):
    """A recording of a store, or of a run of `detect`."""

    @property
    def path(self) -> str: ...

    @property
    def digest(self) -> str: ...


class Spot(NamedTuple):
    """A stretch of one channel."""

    path: str
    """The relative path that its recording is known by."""
    digest: str
    """Tells it from another memory card's recording of that name."""
    channel: int
    """Counted from 1, as in stores and `detections.csv`."""
    start: float
    """Seconds, as a player shows them."""
    end: float


@dataclass(frozen=True)
class Verdict:
    """Whether one class is in a spot. That says nothing of other classes, unless `background` is what is confirmed."""

    path: str
    digest: str
    channel: int
    start: float
    end: float
    label: str
    confirmed: bool

    @property
    def spot(self) -> Spot:
        return Spot(self.path, self.digest, self.channel, self.start, self.end)


Change = tuple[Spot, str, bool | None]
"""A spot, a class, and whether it is there. None takes an earlier verdict back."""


def has_verdicts(folder: str | os.PathLike[str]) -> bool:
    return (Path(folder) / VERDICTS_FILE).is_file()


def read_verdicts(folder: str | os.PathLike[str], recordings: Iterable[Known] | None = None) -> list[Verdict]:
    """The latest verdict on each class in each spot, oldest first. There are none in a folder never explored.

    With `recordings`, only theirs are given, under the paths that they have now: a verdict follows a recording that
    was renamed, and does not pass to another that took its name.
    """
    if not has_verdicts(folder):
        return []
    with _transaction(Path(folder), writing=False) as database:
        log = database.execute(_STANDING).fetchall() if database else []
    known = None if recordings is None else {(printable(each.path), each.digest): each.path for each in recordings}
    by_digest = {digest: path for (_, digest), path in (known or {}).items()}
    standing: dict[tuple[Spot, str], bool] = {}
    for name, digest, channel, start, end, label, confirmed in log:
        if path := name if known is None else known.get((name, digest), by_digest.get(digest)):
            key = Spot(path, digest, channel, start, end), label
            standing.pop(key, None)
            if confirmed is not None:
                standing[key] = bool(confirmed)
    return [Verdict(*spot, label, confirmed) for (spot, label), confirmed in standing.items()]


def save_verdicts(folder: Path, changes: Sequence[Change]) -> int:
    """All are on disk when this returns, or none. The result names the action, for `undo`."""
    with _transaction(folder, writing=True) as database:
        assert database
        action = database.execute("INSERT INTO actions DEFAULT VALUES").lastrowid
        rows = [(action, printable(spot.path), *spot[1:], label, confirmed) for spot, label, confirmed in changes]
        database.executemany("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    return action or 0


def undo(folder: Path, action: int) -> None:
    """What stood before that action stands again, except where a later one has spoken."""
    with _transaction(folder, writing=True) as database:
        assert database
        database.execute("UPDATE actions SET undone = 1 WHERE id = ?", [action])


@contextmanager
def _transaction(folder: Path, *, writing: bool) -> Iterator[sqlite3.Connection | None]:
    """None for reading a file to which nothing was ever written."""
    path = folder / VERDICTS_FILE
    try:
        # The default journal syncs on every commit, and unlike a write-ahead log it works on a network drive.
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
                raise WildearError(f"{path} has format version {version}, newer than this wildear reads: upgrade it.")
            if not version and database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise WildearError(f"{path} is another program's database: move it out of that folder.")
            for statement in _SCHEMA if writing and not version else ():
                database.execute(statement)
            yield database if version or writing else None
            database.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise WildearError(
            f"{path} cannot be {'written' if writing else 'read'} ({error}): check that its disk is there, has room "
            "and is not read-only, and close any other program that has it open."
        ) from error
    except sqlite3.DatabaseError as error:
        raise WildearError(f"{path} is damaged ({error}): put a copy of it back, or move it aside.") from error
