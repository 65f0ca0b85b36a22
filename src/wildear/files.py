"""Writing files so that a kill, a full disk or a second run never leaves a partial one under its final name."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wildear.errors import warn

LOCK_FILE = ".wildear.lock"
_PARTIALS = ".*.[0-9]*.partial"
_NAME_CHARACTERS = 48  # a file's own name may be as long as the disk allows

owner = f"{os.getpid()}x{os.urandom(3).hex()}"
"""Marks the partial files of this run. Its workers take the same mark."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, and rename it to `path` if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:_NAME_CHARACTERS]}.{owner}-{os.urandom(4).hex()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


@contextmanager
def sweeping(folders: Iterable[Path], *, root: Path | None = None) -> Iterator[None]:
    """Be the only run that writes to these folders, and delete the partial files that killed processes leave there.

    A second run waits at `root`, which is by default the folder that holds them all.
    """
    folders = set(folders)
    if not folders:
        yield
        return
    with only_run(root or Path(os.path.commonpath([folder.absolute() for folder in folders]))):
        earlier = _partials(folders)
        try:
            yield
        finally:
            # One that has changed meanwhile belongs to some other command, which is still writing it.
            for path, state in _partials(folders).items():
                if earlier.get(path) == state or f".{owner}-" in path.name:
                    with suppress(OSError):
                        path.unlink()


@contextmanager
def only_run(folder: Path) -> Iterator[None]:
    """Wait until no other run holds `folder`. The system lets go of the lock if its holder is killed."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    path = folder.resolve() / LOCK_FILE
    lock = FileLock(path, is_singleton=True)  # so a run never waits for itself
    try:
        lock.acquire(blocking=False)
    except Timeout:
        warn(f"Another run is writing to {folder}: waiting for it to finish.")
        lock.acquire()
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):
                path.unlink()  # while it is held: a run that then locks the deleted file sees that, and tries again
        lock.release()


def _partials(folders: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    states = {}
    for path in (path for folder in folders for path in folder.glob(_PARTIALS)):
        with suppress(OSError):
            status = path.stat()
            states[path] = status.st_size, status.st_mtime_ns
    return states
