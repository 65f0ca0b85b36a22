"""A store, opened for searching."""

from __future__ import annotations

from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from wildear.cores import count_workers, single_threaded_blas
from wildear.dsp.types import Floats
from wildear.encoding.search.cache import current_contents, forget
from wildear.encoding.search.contents import Contents, blocks_of, file_states
from wildear.encoding.search.hits import Hit, best_hits
from wildear.encoding.search.rows import ChangedError, Numbers, read_vectors
from wildear.encoding.search.shortlist import Shortlister
from wildear.encoding.store import Store
from wildear.errors import WildearError

if TYPE_CHECKING:
    import pandas as pd

EXACT_ROWS = 4096  # a store up to this size is compared in full
SHORTLIST_ROWS, SHORTLIST_A_HIT = 2048, 32
FIRST_RERANKED = 96
DOUBT = 3.0  # deviations of the codes' error by which an unread row must miss the last hit


class SearchIndex:
    """A store as it was when it was opened. Rows are numbered from 0, in order of path, time and channel.

    Any number of threads may use it at once.
    """

    def __init__(self, store: Store, contents: Contents, threads: int) -> None:
        self.store = store
        self.recordings = [each.stored for each in contents.files]
        self.rows = contents.rows
        """A record a row, with `recording` (a place in `recordings`), `channel`, `start`, `end` and `real_start`."""
        self.metric = contents.metric
        self._contents = contents
        self._threads = threads

    @staticmethod
    def open(store: Store, *, workers: int | None = None) -> SearchIndex:
        """Load the store's index, after making it or bringing it up to date if need be."""
        threads = count_workers(workers)
        return SearchIndex(store, current_contents(store, threads), threads)

    def __len__(self) -> int:
        return len(self.rows)

    def is_current(self) -> bool:
        """Whether the store still holds what it did when it was opened."""
        return file_states(self.store) == self._contents.states

    @cached_property
    def table(self) -> pd.DataFrame:
        """All rows by number: `recording`, `path`, `channel`, `start`, `end`, `time`, and `label` for annotated calls.

        `time` is what the recorder's clock showed, without its zone, or NaT.
        """
        import pandas as pd

        recording = self.rows["recording"]
        starts = [each.began and datetime.fromisoformat(each.began).replace(tzinfo=None) for each in self.recordings]
        elapsed = np.rint(self.rows["real_start"] * 1e6).astype("timedelta64[us]")
        columns: dict[str, Any] = {
            "recording": recording,
            "path": pd.Categorical.from_codes(
                recording, pd.Index([each.path for each in self.recordings], dtype=object)
            ),
            **{name: self.rows[name] for name in ("channel", "start", "end")},
            "time": np.array(starts, "datetime64[us]")[recording] + elapsed,
        }
        if self.store.settings.selections:
            columns["label"] = self._labels
        return pd.DataFrame(columns)

    @cached_property
    def components(self) -> Floats:
        """`(rows, 256 at most)` principal components, in rows of about length 1 whose products are near the scores."""
        return self._contents.coder.components(self._contents.codes)

    def project(self, vectors: Floats) -> Floats:
        """The `components` of `(rows, width)` vectors that need not be in the store."""
        coder = self._contents.coder
        return coder.components(coder.encode(vectors))

    def vectors(self, rows: ArrayLike) -> Floats:
        """`(len(rows), width)`, as the encoder gave them. Raises if one has been embedded again or removed since."""
        numbers = np.asarray(rows, np.intp).reshape(-1)
        if ((numbers < 0) | (numbers >= len(self))).any():
            raise WildearError(f"{self.store.folder} has no such row: give 0 to {len(self) - 1}.")
        try:
            return read_vectors(self.store, self._contents.files, self.rows, numbers)
        except ChangedError:
            if self.is_current():  # sizes and times hide the change, so the next opening would miss it too
                forget(self.store)
            raise

    def describe(self, row: int) -> dict[str, Any]:
        """One row as plain values. `time` is ISO 8601 text, with its zone if that is known, or None."""
        record = self.rows[row]
        stored = self.recordings[record["recording"]]
        time = stored.began and datetime.fromisoformat(stored.began) + timedelta(seconds=float(record["real_start"]))
        place = {name: record[name].item() for name in ("start", "end", "channel")}
        label = {"label": self._labels[row]} if self.store.settings.selections else {}
        return {"path": stored.path, **place, "time": time.isoformat() if time else None, **label}

    def nearest(self, vector: ArrayLike, *, top: int = 10, merge: bool = True, exact: bool = False) -> list[Hit]:
        """The rows most like one of the encoder's vectors, best first. With `merge`, no two overlap.

        Scores always come from the full vectors. In a large store, only `exact` reads them all.
        """
        query = np.asarray(vector, np.float32)
        if query.shape != (self.store.settings.width,) or not np.isfinite(query).all():
            raise WildearError(f"A query is one vector of {self.store.settings.width} finite numbers: embed it again.")
        check_top(top)
        with single_threaded_blas():
            point = self.metric.apply(query[None])[0]
            count = max(SHORTLIST_ROWS, SHORTLIST_A_HIT * top)
            while not exact and max(count, EXACT_ROWS) < len(self):
                shortlist = self._shortlister.best(self._contents.coder.encode(query[None])[0], count)
                if len(hits := self._rerank(point, *shortlist, top, merge)) == top:
                    return hits
                count *= 4  # they merged into too few
            numbers = np.arange(len(self))
            return best_hits(self.rows, numbers, self._scores(point, numbers), top=top, merge=merge)

    def _rerank(self, point: Floats, numbers: Numbers, guesses: Floats, top: int, merge: bool) -> list[Hit]:
        """Score the shortlist from its top, until the guesses have proved too good to hide a hit further down."""
        scores = np.empty(0, np.float32)
        while True:
            reach = min(max(FIRST_RERANKED, 2 * top, len(scores) * 3 // 2), len(numbers))
            scores = np.concatenate([scores, self._scores(point, numbers[len(scores) : reach])])
            hits = best_hits(self.rows, numbers[:reach], scores, top=top, merge=merge)
            errors = (scores - guesses[:reach])[reach // 2 :]
            best_unread = guesses[reach - 1] + errors.mean() + DOUBT * errors.std()
            if reach == len(numbers) or (len(hits) == top and hits[-1].score > best_unread):
                return hits

    def _scores(self, point: Floats, numbers: Numbers) -> Floats:
        return np.concatenate([self.metric.apply(self.vectors(block)) @ point for block in blocks_of(numbers)])

    @cached_property
    def _shortlister(self) -> Shortlister:
        return Shortlister(self._contents.codes, self._threads)

    @cached_property
    def _labels(self) -> list[str]:
        return [label for each in self._contents.files for label in each.labels]


def check_top(top: int) -> None:
    if top < 1:
        raise WildearError(f"There cannot be {top} hits: ask for 1 or more.")
