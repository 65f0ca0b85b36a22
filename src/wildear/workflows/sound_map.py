"""The map of a store, as a figure."""

from __future__ import annotations

import os
from collections import Counter
from functools import cache
from itertools import cycle, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from wildear.encoding.search import SearchIndex
from wildear.encoding.store import Store
from wildear.errors import WildearError
from wildear.files import atomic
from wildear.recognition.labels import Source, read_labels
from wildear.recognition.sites import Clock
from wildear.recognition.verdicts import Spot, read_verdicts
from wildear.recordings.identity import content_digest
from wildear.workflows.explore.catalogue import Catalogue
from wildear.workflows.explore.layout import map_layout
from wildear.workflows.explore.searching import store_catalogue
from wildear.workflows.search import open_index

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURINGS = ("label", "recording", "hour")
# Okabe and Ito's colours, and an indigo.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#332288")
MARKERS = "o^sDvPX*"
UNKNOWN, INK = "#cfd4d9", "#3d4650"
MOST_NAMED = len(PALETTE) * len(MARKERS)
MARK = "wildear"


def plot_map(
    store: str | os.PathLike[str] | Store | SearchIndex,
    *,
    colour: str | None = None,
    labels: Source | None = None,
    label_column: str | None = None,
    timezone: str | None = None,
    recorder_timezone: str | None = None,
) -> Figure:
    """Draw a store's windows so that similar sounds lie together (t-SNE). Write the result with its `savefig`.

    Parameters
    ----------
    colour
        "label", "recording" or "hour". By default, label if there are any, and otherwise recording.
    labels, label_column
        Anything that `train` reads, in place of the labels given in `wildear explore` or stored with the calls.
    timezone, recorder_timezone
        For the hour, as in `summarize`.
    """
    from matplotlib.figure import Figure

    if colour not in (None, *COLOURINGS):
        raise WildearError(f"A map cannot be coloured by {colour!r}: choose {', '.join(COLOURINGS)}.")
    index = open_index(store)
    catalogue = store_catalogue(index, Clock.of(timezone, recorder_timezone=recorder_timezone))
    names = _own_labels(index, catalogue) if labels is None else _given_labels(catalogue, labels, label_column)
    colour = colour or ("label" if labels is not None or any(names) else "recording")
    if colour == "label" and not any(names):
        raise WildearError(f"No window of {index.store.folder} has a label: give --labels for its recordings.")
    if colour == "hour" and np.isnan(catalogue.hours).all():
        raise WildearError(f"No recording in {index.store.folder} states its time: colour by recording.")
    if colour == "recording":
        names = np.array([each.path for each in catalogue.entries], object)[index.rows["recording"]]
    rows, places = map_layout(index)

    figure = Figure(figsize=(9, 6.4), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.set_axis_off()
    dots: dict[str, Any] = {"s": float(np.clip(36_000 / len(rows), 1, 40)), "linewidths": 0}
    is_known = ~np.isnan(catalogue.hours[rows]) if colour == "hour" else names[rows] != ""
    axes.scatter(*places[~is_known].T, color=UNKNOWN, **dots)
    if colour == "hour":
        hours = catalogue.hours[rows]
        drawn = axes.scatter(places[:, 0], places[:, 1], c=hours, cmap="twilight_shifted", vmin=0, vmax=24, **dots)
        figure.colorbar(drawn, ticks=range(0, 25, 6), shrink=0.6, label=f"Hour of day ({catalogue.zone})")
    else:
        _draw_named(axes, places[is_known], names[rows][is_known], dots)
    return figure


def write_map(path: Path, store: Path, *, overwrite: bool = False, **options: Any) -> None:
    if path.suffix.lower() != ".png":
        raise WildearError(f"{path} is not a name for a PNG image: end it with .png.")
    if path.exists() and not overwrite and not _is_our_image(path):
        raise WildearError(f"{path} is not a map that wildear wrote: choose another name, or add --overwrite.")
    figure = plot_map(store, **options)
    with atomic(path) as partial:
        figure.savefig(partial, format="png", metadata={"Software": MARK})


def _draw_named(axes: Any, places: Any, names: Any, dots: dict[str, Any]) -> None:
    """Once the colours run out, the shape changes."""
    from matplotlib.lines import Line2D

    kinds, numbers = np.unique(names.astype(str), return_inverse=True)
    for number, marker in enumerate(MARKERS):
        own = numbers // len(PALETTE) % len(MARKERS) == number
        axes.scatter(*places[own].T, c=np.array(PALETTE)[numbers[own] % len(PALETTE)], marker=marker, **dots)
    if len(kinds) <= MOST_NAMED:
        counts, styles = Counter(numbers.tolist()), zip(kinds, cycle(product(MARKERS, PALETTE)))
        handles = [Line2D([], [], marker=marker, color=shade, linestyle="") for _, (marker, shade) in styles]
        texts = [f"{name[-40:]} ({counts[number]:,})" for number, name in enumerate(kinds)]
        place = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "ncols": 1 + len(kinds) // 30}
        legend = axes.legend(handles, [""] * len(kinds), frameon=False, labelcolor=INK, **place)
        for text, name in zip(legend.get_texts(), texts, strict=True):
            text.set(text=name, parse_math=False, fontsize=10 if len(kinds) < 15 else 7)


def _own_labels(index: SearchIndex, catalogue: Catalogue) -> Any:
    names = np.array(index.table["label"] if index.store.settings.selections else [""] * len(index), object)
    for each in read_verdicts(index.store.folder, catalogue.entries):
        if each.confirmed and (row := catalogue.row_of(each.spot)) is not None:
            names[row] = each.label
    return names


def _given_labels(catalogue: Catalogue, source: Source, column: str | None) -> Any:
    """A window takes the label of a clip or call that fills half of it, or of which it holds half."""
    names = np.full(len(catalogue), "", object)
    entries, digest_of = {each.digest: each for each in catalogue.entries}, cache(content_digest)
    for clip in read_labels(source, label_column=column, selections=True).clips:
        if entry := entries.get(digest_of(clip.path)):
            end = entry.duration if clip.end is None else clip.end
            for channel in range(entry.channels) if clip.channel is None else [clip.channel]:
                rows, _ = catalogue.overlaps(Spot(entry.path, entry.digest, channel + 1, clip.start, end))
                starts, ends = catalogue.rows["start"][rows], catalogue.rows["end"][rows]
                shared = np.minimum(ends, end) - np.maximum(starts, clip.start)
                names[rows[shared >= np.minimum(ends - starts, end - clip.start) / 2]] = clip.label
    return names


def _is_our_image(path: Path) -> bool:
    from PIL import Image

    try:
        with Image.open(path, formats=["PNG"]) as image:
            return image.info.get("Software") == MARK
    except OSError:
        return False
