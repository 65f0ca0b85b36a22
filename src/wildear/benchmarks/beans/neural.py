"""Networks trained by the paper's plain protocol: a random linear layer, a constant rate, and no augmentation."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from wildear.benchmarks.beans.data import DataSet
from wildear.benchmarks.beans.results import Scores
from wildear.learning.transfer.examples import Examples
from wildear.learning.transfer.metrics import figure
from wildear.learning.transfer.tuning import Tuning

if TYPE_CHECKING:
    from wildear.learning.transfer.batches import Hearing
    from wildear.learning.transfer.sweep import Sweep
    from wildear.learning.transfer.tagger import Tagger

NEURAL = re.compile(r"(resnet(?:18|50|152)p?|vggish)(-s)?")
Opener = Callable[[], tuple[Any, "Hearing"]]


def score_network(open_body: Opener, data: DataSet, tuning: Tuning, work: Path, threads: int) -> Scores:
    tagger, hearing, swept = train_network(open_body, data, tuning, work, threads)
    test = _stored(data, "test", hearing.rate, work, threads)
    score = figure(tagger.logits(test, hearing).numpy(), test.targets(), multi_label=data.multi_label)
    best = swept.best
    return Scores(score, best["figure"], f"rate={best['learning_rate']:g}, epoch {best['epoch']} of {tuning.epochs}")


def train_network(
    open_body: Opener, data: DataSet, tuning: Tuning, work: Path, threads: int
) -> tuple["Tagger", "Hearing", "Sweep"]:
    from wildear.learning.transfer.batches import Lessons
    from wildear.learning.transfer.objective import Supervised
    from wildear.learning.transfer.sweep import seeded, sweep
    from wildear.learning.transfer.tagger import Tagger

    with seeded(tuning.seed):
        body, hearing = open_body()
        tagger = Tagger(body, len(data.classes))
        train, valid = (_stored(data, split, hearing.rate, work, threads) for split in ("train", "valid"))
        swept = sweep(
            tagger, Lessons(train, hearing, tuning), Supervised(valid, hearing), work, f"Training on {data.name}"
        )
    return tagger, hearing, swept


def _stored(data: DataSet, split: str, rate: int, work: Path, threads: int) -> Examples:
    sounds = zip(data.heard(split, rate, np.asarray, threads), data.labels(split), strict=True)
    return Examples.write(
        work / f"{split}.f16", sounds, rate=rate, classes=len(data.classes), multi_label=data.multi_label
    )
