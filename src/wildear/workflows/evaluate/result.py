"""What an evaluation found."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wildear.recognition.detection.matching import Tally
from wildear.recognition.groups import Indices
from wildear.recognition.metrics import Curve

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Mistake:
    path: Path
    start: float
    end: float | None
    channel: int | None
    truth: str | None
    """None for a false alarm."""
    found: str | None
    """None for a missed call."""
    score: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluation:
    summary: dict[str, Any]
    """The overall figures, such as `accuracy`, `mean_average_precision` and `event_f1`."""
    class_rows: list[dict[str, Any]]
    mistakes: list[Mistake] = field(repr=False)
    """The worst first."""
    problems: list[str]
    curves: dict[str, Curve] = field(default_factory=dict, repr=False)
    """For events."""
    matrix: Indices | None = field(default=None, repr=False)
    """For clips: counts, in the order of `class_rows`, with a row for each true class."""
    page: Path | None = None

    def by_class(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.class_rows)

    def confusion(self) -> "pd.DataFrame | None":
        """A row for each true class, and a column for each found one. None for events."""
        import pandas as pd

        names = [row["label"] for row in self.class_rows]
        return None if self.matrix is None else pd.DataFrame(self.matrix, index=names, columns=names)


def class_row(label: str, tally: Tally, curve: Curve) -> dict[str, Any]:
    """A figure that has nothing to count is missing, and not zero."""
    figures = {
        "precision": tally.precision if tally.found else None,
        "recall": tally.recall if tally.annotated else None,
        "f1": tally.f1 if tally.annotated else None,
        "average_precision": curve.average_precision if tally.annotated else None,
    }
    counts = {"label": label, "labelled": int(tally.annotated), "found": int(tally.found)}
    return counts | {name: value and round(value, 4) for name, value in figures.items()}


def mean_of(rows: list[dict[str, Any]], name: str) -> float | None:
    values = [row[name] for row in rows if row[name] is not None]
    return round(sum(values) / len(values), 4) if values else None
