"""All that a search needs to know of a store, and bringing that up to date."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from wildear.cores import in_order, single_threaded_blas
from wildear.encoding.search.metric import CODE_WIDTH, Coder, Codes, Metric
from wildear.encoding.search.rows import Listed, Numbers, Rows, read_rows, read_vectors, sample_of, state_of
from wildear.encoding.store import Store
from wildear.errors import WildearError
from wildear.progress import progress

SAMPLE_ROWS = 4096
BLOCK_ROWS = 512
MOST_ERROR = 1.5  # times a new coder's, beyond which the old one no longer suits the store
HARMLESS_ERROR = 0.01**2


@dataclass(frozen=True)
class Contents:
    files: list[Listed]
    """In order of path."""
    rows: Rows
    metric: Metric
    """A function of the vectors that the store holds now, whatever it held before."""
    coder: Coder
    codes: Codes

    @property
    def states(self) -> dict[str, str]:
        return {each.name: each.state for each in self.files}


def file_states(store: Store) -> dict[str, str]:
    states = {}
    for file in store.files():
        with suppress(FileNotFoundError):  # `embed` may be setting it aside
            states[file.name] = state_of(file)
    return states


def updated(store: Store, earlier: Contents | None, threads: int) -> Contents:
    """Only new and changed files are read through, unless they make it a different kind of store."""
    files, rows, before = _list_rows(store, earlier, threads)
    sample = read_vectors(store, files, rows, sample_of(rows, SAMPLE_ROWS))
    metric = Metric.fit(sample)
    codes = np.empty((len(rows), CODE_WIDTH), np.int8)
    coder, new = Coder.fit(metric, sample), np.arange(len(rows))
    if earlier and earlier.coder.error(metric, sample) <= MOST_ERROR * coder.error(metric, sample) + HARMLESS_ERROR:
        coder, new = earlier.coder, np.flatnonzero(before < 0)
        earlier.codes.take(before, axis=0, out=codes, mode="clip")

    def encode(numbers: Numbers) -> int:
        codes[numbers] = coder.encode(read_vectors(store, files, rows, numbers))
        return len(numbers)

    with single_threaded_blas(), progress("Indexing", len(new)) as advance:
        for count in in_order(encode, blocks_of(new), threads):
            advance(count)
    return Contents(files, rows, metric, coder, codes)


def blocks_of(numbers: Numbers) -> list[Numbers]:
    return [numbers[first : first + BLOCK_ROWS] for first in range(0, len(numbers), BLOCK_ROWS)]


def _list_rows(store: Store, earlier: Contents | None, threads: int) -> tuple[list[Listed], Rows, Numbers]:
    """The files and their rows, with the number that each row had in `earlier`, or -1."""
    parts = _unchanged(earlier, file_states(store)) if earlier else []
    known = {listed.name for listed, _, _ in parts}
    unread = [file for file in store.files() if file.name not in known]

    def read(file: Path) -> list[tuple[Listed, Rows, Numbers]]:
        with suppress(FileNotFoundError):
            listed, rows = read_rows(store, file)
            return [(listed, rows, np.full(len(rows), -1))]
        return []

    with progress("Reading the store", len(unread)) as advance:
        for part in in_order(read, unread, threads):
            parts += part
            advance(1)
    parts.sort(key=lambda part: PurePosixPath(part[0].stored.path).parts)
    files = [listed for listed, _, _ in parts]
    if not any(each.count for each in files):
        raise WildearError(f"{store.folder} holds no vectors: add recordings with `wildear embed`.")
    rows = np.concatenate([rows for _, rows, _ in parts])
    rows["recording"] = np.repeat(np.arange(len(files)), [each.count for each in files])
    return files, rows, np.concatenate([before for _, _, before in parts])


def _unchanged(earlier: Contents, states: Mapping[str, str]) -> list[tuple[Listed, Rows, Numbers]]:
    ends = np.cumsum([each.count for each in earlier.files]).tolist()
    return [
        (listed, earlier.rows[end - listed.count : end], np.arange(end - listed.count, end))
        for listed, end in zip(earlier.files, ends, strict=True)
        if states.get(listed.name) == listed.state
    ]
