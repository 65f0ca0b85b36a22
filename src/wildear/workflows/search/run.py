"""One search, start to finish."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from wildear.encoding.search import SearchIndex
from wildear.encoding.search.index import check_top
from wildear.encoding.store import Store
from wildear.errors import WildearError
from wildear.workflows.encoders import recorded_encoder
from wildear.workflows.loading import Model
from wildear.workflows.search.outputs import Output, Row
from wildear.workflows.search.query import Query, Source

if TYPE_CHECKING:
    import pandas as pd

Place = str | os.PathLike[str]


def open_index(
    store: Place | Store | SearchIndex, *, recordings: Place | None = None, workers: int | None = None
) -> SearchIndex:
    """Open a store once for many searches. `recordings` is the folder that its recordings have moved to."""
    index = store if isinstance(store, SearchIndex) else SearchIndex.open(_as_store(store), workers=workers)
    if recordings is not None:
        index.store = _pointed_at(index, Path(recordings))
    return index


def search(
    store: Place | Store | SearchIndex,
    query: Source,
    rate: float | None = None,
    *,
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
    top: int = 10,
    output: Place | None = None,
    overwrite: bool = False,
    exact: bool = False,
    time_expansion: float | None = None,
    recordings: Place | None = None,
    encoder: Model | None = None,
    workers: int | None = None,
) -> pd.DataFrame:
    """Find the windows of a store that sound most like an example, as `wildear search` does.

    Parameters
    ----------
    store
        The folder that `embed` wrote, or the result of `embed` or `open_index`.
    query, rate
        A recording's path, or samples as `(frames,)` or `(frames, channels)` and their rate.
    start, end, channel
        The part of the query to use, in seconds and counting channels from 1. By default, all of the loudest channel.
    top
        How many hits to return. No two overlap.
    output, overwrite
        Also write them: to a `.csv` file, a Raven table (`.txt`) or a folder of clips.
    exact
        Compare every vector, however large the store.
    time_expansion
        How many times slower than life the query plays, if it differs from the store's recordings.
    recordings, encoder
        Where the store's recordings and its encoder are now, if they have moved.

    Returns
    -------
    A row a hit, best first: `path`, `start`, `end`, `score`, `channel`, and `time` as ISO 8601 text if it is known.
    """
    import pandas as pd

    sound = Query.read(query, rate, start=start, end=end, channel=channel, time_expansion=time_expansion)
    rows = search_rows(
        store,
        sound,
        top=top,
        output=output,
        overwrite=overwrite,
        exact=exact,
        recordings=recordings,
        encoder=encoder,
        workers=workers,
    )
    return pd.DataFrame(rows)


def search_rows(
    store: Place | Store | SearchIndex,
    query: Query,
    *,
    top: int,
    output: Place | None,
    overwrite: bool,
    exact: bool,
    recordings: Place | None,
    encoder: Model | None,
    workers: int | None,
) -> list[Row]:
    """What can be checked quickly is checked before the index, which can take minutes to make."""
    check_top(top)
    opened = store.store if isinstance(store, SearchIndex) else _as_store(store)
    columns = ["path", "start", "end", "score", "channel", "time", *["label"] * opened.settings.selections]
    destination = None if output is None else Output(Path(output), columns, overwrite, query.path)
    if destination:
        destination.check()
    loaded = recorded_encoder(opened.settings, opened.folder, moved_to=encoder)
    index = open_index(store, recordings=recordings, workers=workers)
    rows = []
    for hit in index.nearest(query.vector(index, loaded), top=top, exact=exact):
        values = index.describe(hit.row) | {"score": round(hit.score, 4)}
        rows.append({name: values[name] for name in columns})
    if destination:
        destination.write(index, rows)
    return rows


def _as_store(store: Place | Store) -> Store:
    return store if isinstance(store, Store) else Store.open(store)


def _pointed_at(index: SearchIndex, folder: Path) -> Store:
    if not any((folder / each.path).is_file() for each in index.recordings):
        raise WildearError(
            f"{folder} holds none of the store's recordings: give the folder in which {index.recordings[0].path} lies."
        )
    try:
        return index.store.with_roots([folder])
    except OSError:  # a read-only store cannot remember it
        return replace(index.store, roots=({"absolute": str(folder.resolve()), "relative": None}, *index.store.roots))
