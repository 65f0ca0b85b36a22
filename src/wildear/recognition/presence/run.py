"""A whole run in memory, as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wildear.errors import WildearError
from wildear.recognition.detection.found import ROW, Rows
from wildear.recognition.detection.record import Analysed
from wildear.recognition.detection.results import Detections

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Run:
    recordings: list[Analysed]
    found: Rows
    """Every recording's detections and best scores below the threshold, one recording after another."""
    elapsed: NDArray[np.float64]
    """Real seconds from its recording's start to each."""
    owner: Integers
    """The number of its recording."""
    is_detected: Flags

    @staticmethod
    def read(results: Detections) -> "Run":
        if not (recordings := results.recordings):
            raise WildearError(f"{results.folder} holds no results: run `wildear detect` to its end first.")
        found, elapsed = [], []
        for timed in map(results.read, recordings):
            found += [timed.findings.detected, timed.findings.below]
            elapsed += [timed.detected, timed.below]
        part, _ = spread(np.array(list(map(len, found))))
        rows = np.frombuffer(b"".join(each.tobytes() for each in found), ROW)  # NumPy is slow to join many records
        return Run(recordings, rows, np.concatenate(elapsed), part // 2, part % 2 == 0)


def spread(counts: Integers) -> tuple[Integers, Integers]:
    """Each index as often as its count, and the number of each repeat."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
