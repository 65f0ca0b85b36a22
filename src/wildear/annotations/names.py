"""Recordings by the names that tables know them by."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

from wildear.errors import WildearError


class Recordings:
    """Recordings indexed by name. Make one to match many tables against the same recordings."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = list(dict.fromkeys(paths))
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._resolved: dict[tuple[str, ...], tuple[str, ...]] = {}
        for path in self.paths:
            self._by_name[name_key(path.name)].append(path)
            self._by_stem[name_key(path.stem)].append(path)

    def named(self, name: str, table: Path) -> Path | None:
        """The recording that a table means by a name or path, even if it has been moved or converted since."""
        given = PureWindowsPath(name)  # which splits at either kind of slash
        matches = self._starting(given.name) or self._by_stem.get(name_key(given.stem), [])
        return only(table, f"names {name}, which may be", self._nearest(matches, given.parent.parts, table))

    def namesakes(self, table: Path) -> list[Path]:
        """The recordings with the longest name that the table's name begins with, up to a dot."""
        pieces = table.name.split(".")
        for count in range(len(pieces) - 1, 0, -1):
            if matches := self._starting(".".join(pieces[:count])):
                return self._nearest(matches, self._folders(table), table)
        return []

    def _starting(self, name: str) -> list[Path]:
        return self._by_name.get(name_key(name)) or self._by_stem.get(name_key(name), [])

    def _folders(self, path: Path) -> tuple[str, ...]:
        if (folder := path.parts[:-1]) not in self._resolved:
            self._resolved[folder] = path.parent.resolve().parts
        return self._resolved[folder]

    def _nearest(self, matches: list[Path], folders: Sequence[str], table: Path) -> list[Path]:
        """Of recordings that share a name, those whose folders end most like `folders`, then those beside the table."""
        if len(matches) < 2:
            return matches
        wanted, home = [name_key(name) for name in reversed(folders)], self._folders(table)

        def likeness(path: Path) -> tuple[int, bool]:
            own, same = self._folders(path), 0
            while same < min(len(own), len(wanted)) and name_key(own[-1 - same]) == wanted[same]:
                same += 1
            return same, own == home

        likenesses = list(map(likeness, matches))
        best = max(likenesses)
        return [path for path, each in zip(matches, likenesses, strict=True) if each == best]


def name_key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def only(table: Path, claim: str, matches: list[Path]) -> Path | None:
    if len(matches) > 1:
        raise WildearError(
            f"{table} {claim} {matches[0]} or {matches[1]}: put the table beside the right one, or give only that one."
        )
    return matches[0] if matches else None
