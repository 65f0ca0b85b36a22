"""One model's result on one set, kept so that a long run resumes; and T-scores over many."""

import hashlib
import json
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from time import process_time
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from wildear.benchmarks.beans.data import DataSet, Kind
from wildear.files import only_run, write_text

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
"""Raised also when a change to the protocol makes earlier results stale."""


class Scores(NamedTuple):
    test: float
    valid: float
    chosen: str
    """The setting that was best on validation, and the only one that is tested."""


@dataclass(frozen=True)
class Result:
    model: str
    set: str
    kind: Kind
    metric: str
    test: float
    valid: float
    chosen: str
    cpu_seconds: float


def place_of(folder: Path, name: str, settings: Any) -> Path:
    """A path without a suffix, whose name changes with all that would change what is kept there."""
    digest = hashlib.sha256(ascii([FORMAT_VERSION, name, settings]).encode()).hexdigest()[:12]
    return folder / f"{re.sub(r'[^A-Za-z0-9]+', '-', name)[-60:].strip('-')}-{digest}"


def kept_result(folder: Path, model: str, data: DataSet, settings: Any, run: Callable[[Path], Scores]) -> Result:
    """`run` gets a folder for its work, which outlasts an interruption. It is not called again once it has finished."""
    work = place_of(folder, f"{data.name} {model}", [data.fingerprint, settings])
    path = work.with_suffix(".json")
    if result := _read(path):
        return result
    with only_run(work):
        if not (result := _read(path)):  # another run may have been quicker
            began, scores = process_time(), run(work)
            metric = "mAP" if data.multi_label else "accuracy"
            result = Result(model, data.name, data.kind, metric, *scores, round(process_time() - began, 1))
            write_text(path, json.dumps({"format_version": FORMAT_VERSION, **asdict(result)}, indent=2) + "\n")
    shutil.rmtree(work, ignore_errors=True)
    return result


def t_scores(results: "pd.DataFrame") -> "pd.DataFrame":
    """A row a model: its mean T-score on each kind of set, and on all. Only sets that every model ran on count.

    A set's scores are standardised over these models to a mean of 50 and a deviation of 10.
    """
    import pandas as pd

    scores = results.pivot_table(index="model", columns="set", values="test", sort=False).dropna(axis="columns")
    if len(scores) < 2:
        return pd.DataFrame(columns=["model", "total"])
    spread = scores.std(ddof=0)
    standard = 50 + 10 * ((scores - scores.mean()) / spread.where(spread > 1e-12)).fillna(0)
    kinds = results.groupby("set")["kind"].first()[standard.columns].to_numpy()
    means = {kind: standard.loc[:, kinds == kind].mean(axis="columns") for kind in get_args(Kind) if kind in kinds}
    return pd.DataFrame(means | {"total": standard.mean(axis="columns")}).reset_index()


def _read(path: Path) -> Result | None:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):  # a damaged one is made again
        fields = json.loads(path.read_bytes())
        del fields["format_version"]
        return Result(**fields)
    return None
