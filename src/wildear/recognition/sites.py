"""Where each recording was made, from its folders or from a table. `Clock` says on which survey day."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from wildear.annotations.formats import plain
from wildear.annotations.sheet import Header, Sheet, find_header
from wildear.annotations.text import Text
from wildear.errors import WildearError, warn
from wildear.recognition.clock import Clock, unset_clocks
from wildear.recognition.labels.wording import some
from wildear.recordings.find import disk_key

__all__ = ["Clock", "Sites", "read_sites", "site_from_path", "unset_clocks"]

SITE = ("Site", "Site ID", "Site Name", "Site Code", "Station", "Location", "Plot")
WHERE = (*plain.FILE, "Folder", "Directory", "Prefix")
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"[0-3]\d"
_DATE = rf"{_YEAR}(?:{_MONTH}{_DAY}|[-_./]{_MONTH}(?:[-_./]{_DAY})?)|{_DAY}[-_.]{_DAY}[-_.]{_YEAR}"
_VISIT = r"(?:sd[-_ ]?)?(?:sd|card|deployment|visit|night|day|week)[-_ ]?(?:\d+|[ab])"
# Song Meters write into Data. A top folder called card1 is all that tells its recorder from the next.
_NO_PLACE = re.compile(rf"/(?:{_DATE}|data2?)(?=/)|(?<=.)/{_VISIT}(?=/)", re.IGNORECASE)
_PREFIX = re.compile(rf"(.+?)(?:_[01]_|_0\+1_)?_{_YEAR}{_MONTH}{_DAY}[_$T]\d{{6}}")

Key = tuple[str, ...]
Place = dict[str, str]


class Located(Protocol):
    @property
    def path(self) -> str: ...

    @property
    def origin(self) -> str: ...


@dataclass(frozen=True)
class Sites:
    places: dict[str, Place]
    """By a recording's relative path: its `site`, and the table's other columns."""
    columns: tuple[str, ...] = ("site",)
    unvisited: tuple[Place, ...] = ()
    """The table's sites that have no recording."""

    def site(self, path: str) -> str:
        return self.places[path]["site"]


def read_sites(recordings: Iterable[Located], table: str | os.PathLike[str] | None = None) -> Sites:
    """The sites of a run's or a store's recordings. A `table` must cover them all."""
    if table is None:
        return Sites({each.path: {"site": site_from_path(each.path, each.origin)} for each in recordings})
    rows, columns = _read_table(Path(table))
    # A spreadsheet turns the folder 007 into 7.
    known = {_without_zeros(key): place for key, place in rows.items()} | rows
    longest = max(map(len, known), default=0)
    places, missing = {}, []
    for each in recordings:
        keys = (form for key in _keys(each, longest) for form in (key, _without_zeros(key)))
        if place := next(filter(None, map(known.get, keys)), None):
            places[each.path] = place if place["site"] else place | {"site": site_from_path(each.path, each.origin)}
        else:
            missing.append(each.path)
    if missing:
        raise WildearError(
            f"{table} has no row for {len(missing)} recording(s) ({some(missing)}): "
            "add their folder or file name, in a column called folder, path or prefix."
        )
    visited = {"", *(place["site"] for place in places.values())}
    unvisited = tuple(place for place in rows.values() if place["site"] not in visited)
    if unvisited:
        warn(f"{table} lists sites without any recording ({some(place['site'] for place in unvisited)}).")
    return Sites(places, columns, unvisited)


def site_from_path(path: str, origin: str = "") -> str:
    """Its folders, less those for a date or a card. Failing that, its recorder's prefix or the folder searched."""
    folder, _, name = path.rpartition("/")
    if site := _place_in(folder):
        return site
    if prefix := _PREFIX.match(name):
        return prefix[1]
    above = origin.replace("\\", "/").removesuffix(path).strip("/")
    return _place_in(above).rpartition("/")[2] or "."


@lru_cache(maxsize=4096)
def _place_in(folder: str) -> str:
    return _NO_PLACE.sub("", f"/{folder}/").strip("/")


def _read_table(path: Path) -> tuple[dict[Key, Place], tuple[str, ...]]:
    text = Text.read(path)
    # A title may read "Site", so a header of one column is the last resort.
    if not (fits := next((test for test in (_is_wide_header, _names_sites) if find_header(text, test)), None)):
        raise WildearError(f"{path} does not list sites: give it a header with the columns folder and site.")
    sheet = Sheet.read(text, fits)
    header = sheet.header
    site, where = header.find(*SITE), header.find(*WHERE)
    others = {name: index for index, name in enumerate(header.names) if name and index != site and name != "site"}
    values = zip(sheet.texts(site), *map(sheet.texts, others.values()), strict=True)
    columns = ("site", *others)
    rows: dict[Key, Place] = {}
    lines: dict[Key, int] = {}
    for line, name, cells in zip(sheet.rows, sheet.texts(where), values, strict=True):
        place = dict(zip(columns, cells, strict=True))
        if site is not None and not place["site"]:
            if name:
                raise WildearError(f"{path}, line {line}: {name} has no site: fill it in.")
            continue
        if (key := _parts(name or place["site"])) and rows.setdefault(key, place) != place:
            raise WildearError(
                f"{path} has two different rows for {name or place['site']}, on lines {lines[key]} and {line}: "
                "give each folder or file one row."
            )
        lines.setdefault(key, line)
    return rows, columns


def _is_wide_header(header: Header) -> bool:
    return header.has(*SITE, *WHERE) and sum(map(bool, header.names)) > 1


def _names_sites(header: Header) -> bool:
    return header.has(*SITE)


def _parts(path: str) -> Key:
    return tuple(part for part in disk_key(path).replace("\\", "/").split("/") if part not in ("", ".", ".."))


@lru_cache(maxsize=4096)
def _without_zeros(key: Key) -> Key:
    return tuple(part.lstrip("0") or "0" if part.isdigit() else part for part in key)


def _keys(recording: Located, longest: int) -> Iterator[Key]:
    """What a table may call a recording, the surest first: `2/01/1.wav` is at site 2, though there is a site 1."""
    relative, absolute = _parts(recording.path), _parts(recording.origin)
    parts = absolute if absolute[-len(relative) :] == relative else relative
    name, top = parts[-1], len(parts) - len(relative)
    stem, folders = name.rpartition(".")[0], range(len(parts) - 1, top, -1)

    def endings(whole: Key, shortest: int = 1) -> Iterator[Key]:
        return (whole[-count:] for count in range(min(longest, len(whole)), shortest - 1, -1))

    yield from endings(parts)
    yield from endings((*parts[:-1], stem), 2)
    for end in folders:
        yield from endings(parts[:end], end - top)
    for end in reversed(folders):
        yield from endings(parts[:end])
    yield from ((name[: match.start()],) for match in reversed(list(re.finditer(r"[_.\- ]", name))))
    for end in range(top, 0, -1):
        yield from endings(parts[:end])
