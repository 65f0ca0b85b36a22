"""Finding recordings again from a folder of results, after either has moved or a drive has changed its letter."""

import os
from collections.abc import Iterable
from pathlib import Path

from wildear.recordings.identity import content_digest

Roots = tuple[dict[str, str | None], ...]
"""Folders that relative paths start from, each as it was given and as seen from the results."""


def add_roots(roots: Roots, folders: Iterable[str | os.PathLike[str]], home: Path) -> Roots:
    """The new folders go first."""
    here = home.resolve()
    added = [
        {
            "absolute": str(there),
            "relative": Path(os.path.relpath(there, here)).as_posix() if there.drive == here.drive else None,
        }
        for there in (Path(each).resolve() for each in folders)
    ]
    return (*added, *(root for root in roots if root not in added))


def find_under(roots: Roots, home: Path, relative: str, digest: str) -> Path | None:
    """Another recording of the same name does not count."""
    for root in roots:
        for base in filter(None, (root["relative"], root["absolute"])):
            path = (home.resolve() / base / relative).resolve()
            if path.is_file() and content_digest(path) == digest:
                return path
    return None
