"""The tables that are named after recordings, from one listing of each folder."""

import os
from bisect import bisect_left
from collections.abc import Iterable
from pathlib import Path

from wildear.annotations.names import Recordings, name_key
from wildear.annotations.tables import SUFFIXES, is_table


def tables_beside_each(recordings: Iterable[Path]) -> dict[Path, list[Path]]:
    listings: dict[Path, list[tuple[str, str]]] = {}
    found = {}
    for recording in recordings:
        folder, stem = recording.parent, name_key(recording.stem)
        if folder not in listings:
            listings[folder] = sorted((name_key(name), name) for name in os.listdir(folder))  # noqa: PTH208
        listing = listings[folder]
        first, last = (bisect_left(listing, (stem + mark,)) for mark in "./")  # the slash sorts next after the dot
        kin = [folder / name for _, name in listing[first:last] if name != recording.name]
        # The table of `a.2.wav` begins with `a.` too.
        others = Recordings(p for p in kin if p.suffix.lower() not in SUFFIXES and name_key(p.stem) != stem)
        found[recording] = sorted(path for path in kin if is_table(path) and not others.namesakes(path))
    return found
