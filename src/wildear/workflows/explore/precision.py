"""Precision at each threshold, from a sample across scores."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildear.recognition.estimate import estimate_share
from wildear.recognition.groups import Indices
from wildear.workflows.explore.catalogue import Catalogue

EDGES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
SAMPLED_A_BAND = 10


class Sample:
    """Up to ten detections from each band of scores.

    They are drawn by their recording and time alone, so the same ones come up after a restart or at a new threshold.
    Verdicts on other clips never count: the top clips of a site are likelier to be right than others of their score.
    """

    def __init__(self, catalogue: Catalogue, rows: Indices, scores: NDArray[np.float64], threshold: float) -> None:
        self._edges = [threshold, *(edge for edge in EDGES if edge > threshold)]
        bands = np.searchsorted(self._edges[1:], scores, "right")
        lots = _lots(catalogue, rows)
        self._sizes = np.bincount(bands, minlength=len(self._edges))
        self._drawn = [
            rows[bands == band][np.argsort(lots[bands == band], kind="stable")[:SAMPLED_A_BAND]].tolist()
            for band in range(len(self._edges))
        ]

    @property
    def rows(self) -> list[int]:
        """From the bands in turn, so that stopping early still leaves some from each."""
        return [band[turn] for turn in range(SAMPLED_A_BAND) for band in self._drawn[::-1] if turn < len(band)]

    def table(self, verdicts: Mapping[int, bool]) -> list[dict[str, Any]]:
        """A row a threshold. It has a precision once every band from there up has a verdict."""
        judged = [[verdicts[row] for row in band if row in verdicts] for band in self._drawn]
        table = []
        for first, threshold in enumerate(self._edges):
            bands = [(size, each) for size, each in zip(self._sizes[first:], judged[first:], strict=True) if size]
            right = np.array([verdict for _, each in bands for verdict in each], bool)
            row = {"threshold": threshold, "detections": int(self._sizes[first:].sum()), "reviewed": len(right)}
            if bands and all(each for _, each in bands):
                weights = np.array([size / len(each) for size, each in bands for _ in each])
                estimate = estimate_share(right, np.arange(len(right)), weights=weights)
                is_census = len(right) == row["detections"]
                low, high = (estimate.value, estimate.value) if is_census else (estimate.low, estimate.high)
                row |= {"precision": estimate.value, "low": low, "high": high}
            table += [row] if self._sizes[first] else []
        return table


def _lots(catalogue: Catalogue, rows: Indices) -> NDArray[np.uint64]:
    """A number for each row that looks random, by the finaliser of SplitMix64."""
    own = catalogue.rows[rows]
    recordings = np.array([zlib.crc32(each.digest.encode()) for each in catalogue.entries], np.uint64)
    lots = (recordings[own["recording"]] << np.uint64(32)) + (own["start"] * 1e3 * 256 + own["channel"]).astype(
        np.uint64
    )
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        lots = (lots ^ (lots >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray(lots ^ (lots >> np.uint64(31)))
