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
        for path in self.paths:
            self._by_name[name_key(path.name)].append(path)
            self._by_stem[name_key(path.stem)].append(path)

    def named(self, name: str, table: Path) -> Path | None:
        """The recording that a table means by a name or path, even if it has been moved or converted since."""
        given = PureWindowsPath(name)  # which splits at either kind of slash
        matches = self._starting(given.name) or self._by_stem.get(name_key(given.stem), [])
        return only(table, f"names {name}, which may be", _nearest(matches, given.parent.parts, table))

    def namesakes(self, table: Path) -> list[Path]:
        """The recordings with the longest name that the table's name begins with, up to a dot."""
        pieces = table.name.split(".")
        for count in range(len(pieces) - 1, 0, -1):
            if matches := self._starting(".".join(pieces[:count])):
                # Recorders at many sites write one name, so the usual case must not weigh them all.
                beside = [path for path in matches if path.parent == table.parent] if len(matches) > 1 else matches
                return beside or _nearest(matches, _folders(table), table)
        return []

    def _starting(self, name: str) -> list[Path]:
        return self._by_name.get(name_key(name)) or self._by_stem.get(name_key(name), [])


def name_key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _folders(path: Path) -> tuple[str, ...]:
    return path.parent.resolve().parts


def _nearest(matches: list[Path], folders: Sequence[str], table: Path) -> list[Path]:
    """Of recordings that share a name, those whose folders end most like `folders`, then those beside the table."""
    if len(matches) < 2:
        return matches

    def likeness(path: Path) -> tuple[int, bool]:
        same = [name_key(a) == name_key(b) for a, b in zip(reversed(_folders(path)), reversed(folders), strict=False)]
        return [*same, False].index(False), _folders(path) == _folders(table)

    likenesses = list(map(likeness, matches))
    best = max(likenesses)
    return [path for path, each in zip(matches, likenesses, strict=True) if each == best]


def only(table: Path, claim: str, matches: list[Path]) -> Path | None:
    if len(matches) > 1:
        raise WildearError(
            f"{table} {claim} {matches[0]} or {matches[1]}: put the table beside the right one, or give only that one."
        )
    return matches[0] if matches else None
