"""Labelled sound on disk, read an example at a time, so that memory does not grow with it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wildear.dsp.mixing import peak_normalise
from wildear.dsp.types import Floats
from wildear.learning.corpus import STORED


class Example(NamedTuple):
    offset: int
    frames: int
    peak: float
    """It is stored at a peak of 1, and gets this back, since AVES hears the level."""
    labels: tuple[int, ...]


@dataclass(frozen=True)
class Examples:
    file: Path
    rate: int
    classes: int
    multi_label: bool
    rows: Sequence[Example]

    @staticmethod
    def write(
        file: Path, sounds: Iterable[tuple[Floats, tuple[int, ...]]], *, rate: int, classes: int, multi_label: bool
    ) -> "Examples":
        rows, offset = [], 0
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("wb") as stream:
            for samples, labels in sounds:
                stream.write(peak_normalise(samples).astype(STORED).tobytes())
                rows.append(Example(offset, len(samples), float(np.abs(samples).max()), labels))
                offset += len(samples)
        return Examples(file, rate, classes, multi_label, rows)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: Iterable[int]) -> "Examples":
        return replace(self, rows=[self.rows[position] for position in positions])

    def sound(self, position: int) -> Floats:
        row = self.rows[position]
        stored = np.fromfile(self.file, STORED, row.frames, offset=row.offset * STORED.itemsize)
        return stored.astype(np.float32) * np.float32(row.peak)

    def targets(self) -> Floats:
        return label_matrix([row.labels for row in self.rows], self.classes)


def label_matrix(labels: Sequence[tuple[int, ...]], classes: int) -> Floats:
    matrix = np.zeros((len(labels), classes), np.float32)
    for row, own in zip(matrix, labels, strict=True):
        row[list(own)] = 1
    return matrix
