"""Which examples are too alike to lie on both sides of a split, and splits that keep them together."""

import hashlib
import os
import re
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wildear.annotations.text import column_key, is_missing
from wildear.errors import WildearError
from wildear.recognition.labels.records import Annotated, Clip
from wildear.recognition.labels.wording import some
from wildear.recordings.identity import content_digest
from wildear.recordings.metadata.start import find_start
from wildear.recordings.metadata.stored import read_stored_headers

Indices = NDArray[np.intp]
RECORDING, DAY = "recording", "day"
DATE_COLUMNS = ("date", "day")
FOLDS = 5
MARK_DIGITS = 12
HEARD = "heard"
"""The key, in a card's `training`, of those marks with spaces between them."""
_TIME_OF_DAY = re.compile(r"[ t_]+\d\d?:\d\d.*")


@dataclass(frozen=True)
class Groups:
    numbers: Indices
    """Each example's group, from 0."""
    unit: str
    """What a group is, in a word."""


def group_examples(examples: Sequence[Clip | Annotated], group_by: str | None = None) -> Groups:
    """By the column `group_by`, or by day where dates are known. A recording and its copies are always in one group.

    `group_by` may also be `recording`, `day` or `folder`, where no column has that name.
    """
    recordings = {path: _identity(path) for path in {each.path for each in examples}}
    cells = _cells(examples, group_by) if group_by else None
    if cells is None and group_by in (None, DAY):
        cells = _days(examples)
        if group_by and not any(cells):
            raise WildearError("No recording's date is known: add a column date, or leave out --group-by.")
    elif cells is None and group_by == "folder":
        cells = [str(each.path.parent) for each in examples]
    elif cells is None and group_by != RECORDING:
        known = ", ".join(dict.fromkeys([RECORDING, DAY, "folder", *examples[0].columns]))
        raise WildearError(f"The labels have no column {group_by!r} to group by: choose from {known}.")
    elif cells and (blank := [each.path for each, cell in zip(examples, cells, strict=True) if not cell]):
        raise WildearError(f"{len(blank)} example(s) have no {group_by} ({some(blank)}): fill in that column.")
    numbers = number(recordings[each.path] for each in examples)
    if not cells or not any(cells):
        return Groups(numbers, RECORDING)
    return Groups(_joined(numbers, number(cell or index for index, cell in enumerate(cells))), group_by or DAY)


def marks_of(paths: Iterable[Path]) -> dict[Path, str]:
    """Short hashes by which a model knows its training recordings again, wherever they are, without naming them."""
    return {path: _identity(path)[:MARK_DIGITS] for path in set(paths)}


def start_of(path: Path) -> datetime | None:
    with suppress(WildearError, OSError):  # embedding names the files that cannot be read
        if start := find_start(path, read_stored_headers(path)):
            return start.time
    return None


def number(values: Iterable[Hashable]) -> Indices:
    """Equal values get the same number, in order of first appearance."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values], np.intp)


def members(numbers: Indices) -> list[Indices]:
    """The positions of each number that occurs."""
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def grouped_folds(labels: Iterable[Hashable], groups: Iterable[Hashable], count: int = FOLDS) -> Indices:
    """Each example's fold. A group stays whole, and each class is spread as evenly as that allows.

    A class's groups are cut into runs, in the order given, and not shuffled: neighbours often share a session.
    """
    classes, numbers = number(labels), number(groups)
    totals = np.bincount(classes)
    main = np.array([np.argmax(np.bincount(classes[group])) for group in members(numbers)])
    runs = main * count + _ranks(main) * count // np.bincount(main)[main]
    is_mixed = np.bincount(numbers, main[numbers] != classes) > 0
    blocks = np.where(is_mixed, -1 - np.arange(len(main)), runs)[numbers]
    shares, sizes, folds = np.zeros((count, len(totals))), np.zeros(count), np.zeros(len(classes), np.intp)
    for block in sorted(members(blocks), key=len, reverse=True):
        own = classes[block]
        fold = np.lexsort((sizes, (shares[:, own] / totals[own]).sum(axis=1)))[0]
        np.add.at(shares[fold], own, 1 / totals[own])
        sizes[fold] += len(block)
        folds[block] = fold
    return folds


def measurable(classes: Indices, folds: Indices) -> NDArray[np.bool_]:
    """Whether each example's class is also in another fold, without which no held-out model could know it."""
    pairs = np.unique(np.column_stack([classes, folds]), axis=0)
    return np.asarray(np.bincount(pairs[:, 0])[classes] > 1)


def spread_sample(classes: Indices, groups: Indices, count: int) -> Indices:
    """The positions of `count` examples, taken from the classes in turn, and within a class from its groups in turn."""
    order = np.random.default_rng(0).permutation(len(classes))
    order = order[np.argsort(_ranks(number(zip(classes[order], groups[order], strict=True))), kind="stable")]
    return np.sort(order[np.argsort(_ranks(classes[order]), kind="stable")[:count]])


def _ranks(numbers: Indices) -> Indices:
    ranks = np.zeros(len(numbers), np.intp)
    for positions in members(numbers):
        ranks[positions] = np.arange(len(positions))
    return ranks


def _joined(first: Indices, second: Indices) -> Indices:
    """Examples that share either number are together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(first)
    links = coo_array((np.ones(size), (first, second + size)), shape=(2 * size, 2 * size))
    return number(connected_components(links, directed=False)[1][first])


def _cells(examples: Sequence[Clip | Annotated], column: str) -> list[str] | None:
    names = [name for name in set[str]().union(*(each.columns for each in examples)) if _same(name, column)]
    cells = [next((each.columns[name] for name in names if name in each.columns), "") for each in examples]
    cells = ["" if is_missing(cell) else cell.strip().casefold() for cell in cells]
    return cells if any(cells) else None


def _same(name: str, other: str) -> bool:
    return (column_key(name) or name) == (column_key(other) or other)


def _days(examples: Sequence[Clip | Annotated]) -> list[str]:
    stated = next(filter(None, (_cells(examples, name) for name in DATE_COLUMNS)), [""] * len(examples))
    days = {path: (time := start_of(path)) and time.date().isoformat() for path in {each.path for each in examples}}
    return [days[each.path] or _TIME_OF_DAY.sub("", cell) for each, cell in zip(examples, stated, strict=True)]


def _identity(path: Path) -> str:
    try:
        return content_digest(path)
    except OSError:
        return hashlib.sha256(os.fsencode(path)).hexdigest()
