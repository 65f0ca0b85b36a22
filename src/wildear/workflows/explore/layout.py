"""Where each window lies on the map."""

import hashlib
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from wildear.dsp.types import Floats
from wildear.encoding.search import SearchIndex
from wildear.files import atomic
from wildear.recognition.groups import Indices

FORMAT_VERSION = 1
MAP_FILE = "map.npz"
MOST_FITTED = 2500
MOST_DRAWN = 200_000
COMPONENTS = 64
PERPLEXITY, STEPS = 30.0, 500
NEIGHBOURS = 6
NEAR = 0.02  # of the map's width
FEWEST_FOR_TSNE = 8


def map_layout(index: SearchIndex) -> tuple[Indices, Floats]:
    """Rows in random order, so that no recording is drawn over the rest, and their `(rows, 2)` places from 0 to 1.

    They are kept in the store, for as long as it holds the same vectors.
    """
    rows = np.random.default_rng(0).permutation(len(index))[:MOST_DRAWN]
    path = index.store.folder / MAP_FILE
    key = f"{FORMAT_VERSION} {hashlib.sha256(index.rows.tobytes()).hexdigest()}"
    if (places := _saved(path, key)) is None:
        places = _arrange(np.ascontiguousarray(index.components[rows, :COMPONENTS]))
        with suppress(OSError), atomic(path) as partial, partial.open("wb") as file:
            np.savez(file, key=key, places=places)
    return rows, places


def _saved(path: Path, key: str) -> Floats | None:
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
        arrays = np.load(file, allow_pickle=False)
        if str(arrays["key"]) == key:
            return np.asarray(arrays["places"])
    return None


def _arrange(points: Floats) -> Floats:
    """t-SNE of the first few thousand, with the rest placed among their neighbours."""
    points = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-6)
    fitted = points[:MOST_FITTED]
    places = _to_unit_square(_tsne(fitted))
    if len(points) > len(fitted):
        places = np.concatenate([places, _among(points[len(fitted) :], fitted, places)])
    return places.clip(0, 1).astype(np.float32)


def _tsne(points: Floats) -> Floats:
    if len(points) < FEWEST_FOR_TSNE or points.shape[1] < 2 or not points[:, 0].std():
        return np.pad(points, ((0, 0), (0, 2)))[:, :2]
    from sklearn.manifold import TSNE

    start = points[:, :2] * np.float32(1e-4 / points[:, 0].std())  # they are principal components already
    perplexity = min(PERPLEXITY, (len(points) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, max_iter=STEPS, init=start, angle=0.8, random_state=0)
    return np.asarray(tsne.fit_transform(points))


def _among(points: Floats, fitted: Floats, places: Floats) -> Floats:
    """Only neighbours that lie near the nearest count, or a window would land in the gap between two clusters."""
    import faiss

    distances, nearest = faiss.knn(points, fitted, NEIGHBOURS)
    theirs = places[nearest]
    weights = np.exp(-np.square((theirs - theirs[:, :1]) / NEAR).sum(axis=2) / 2) / (distances + 1e-3)
    centres = np.einsum("nk,nkd->nd", weights / weights.sum(axis=1, keepdims=True), theirs)
    return np.asarray(centres + np.random.default_rng(0).normal(0, NEAR / 5, centres.shape))


def _to_unit_square(places: Floats) -> Floats:
    low, high = places.min(axis=0), places.max(axis=0)
    return np.asarray(0.5 + 0.96 * (places - (low + high) / 2) / np.maximum(high - low, 1e-9))
