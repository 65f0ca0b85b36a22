"""Scoring encoders and baselines by the protocol of BEANS."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wildear.benchmarks.beans.data import DataSet
from wildear.benchmarks.beans.finding import find_sets
from wildear.benchmarks.beans.neural import NEURAL, Opener, score_network
from wildear.benchmarks.beans.results import Result, Scores, kept_result, t_scores
from wildear.benchmarks.beans.shallow import CLASSICAL, PROBE, score_shallow, standard_vectors
from wildear.cores import count_workers
from wildear.encoding.encoder import Encoder
from wildear.encoding.mfcc import MfccEncoder
from wildear.encoding.pooling import Pooling
from wildear.errors import WildearError, require_extra, require_training
from wildear.learning.transfer.tuning import PAPER_EPOCHS, Rates, Tuning, read_rates
from wildear.models.catalogue import DEFAULT
from wildear.models.download import cache_folder
from wildear.recordings.find import Inputs, as_paths
from wildear.workflows.encoders import load_encoder
from wildear.workflows.loading import Model
from wildear.workflows.train.fine_tune.choices import tunable

if TYPE_CHECKING:
    import pandas as pd

PRETRAINING = Tuning(epochs=10, learning_rates=(1e-4,))
SHORTEST_WINDOW, LONGEST_WINDOW = 0.1, 60

Job = tuple[str, Any, Callable[[Path], Scores]]
"""A model's name, all that would change its result on a set, and how to get that."""


@dataclass(frozen=True)
class BeansTables:
    scores: "pd.DataFrame"
    """A row for each model on each set."""
    t_scores: "pd.DataFrame"
    """A row a model, relative to the others of this run. Empty if there is only one."""


def benchmark_beans(
    data: Inputs,
    *,
    encoders: Model | Encoder | Sequence[Model | Encoder] = (),
    fine_tune: bool = False,
    baselines: str | Sequence[str] = (),
    sets: str | Sequence[str] = (),
    results: str | os.PathLike[str] | None = None,
    epochs: int = PAPER_EPOCHS,
    learning_rates: Rates | None = None,
    pretraining: str | os.PathLike[str] | None = None,
    pretraining_epochs: int = PRETRAINING.epochs,
    hard_predictions: bool = False,
    pooling: Pooling = "layers",
    window: float | None = None,
    label_column: str | None = None,
    device: str = "auto",
    workers: int | None = None,
    on_result: Callable[[Result], None] = lambda result: None,
) -> BeansTables:
    """Score each model on each data set in the folders `data`, as `wildear benchmark beans` does.

    Without `encoders` or `baselines`, it scores the shipped encoder. Each result is kept in the folder `results`, by
    default in wildear's cache, and is not computed again. `on_result` is called with each as soon as it is known.
    """
    import pandas as pd

    tuning, threads = Tuning(epochs, read_rates(learning_rates)), count_workers(workers)
    if window is not None and not SHORTEST_WINDOW <= window <= LONGEST_WINDOW:
        raise WildearError(f"A window of {window:g} s is not possible: give {SHORTEST_WINDOW} to {LONGEST_WINDOW}.")
    names = _checked(_listed(baselines), has_pretraining=pretraining is not None)
    found = find_sets(as_paths(data), _listed(sets), window=window, label_column=label_column)
    loaded = {
        each.name if isinstance(each, Encoder) else Path(each).name if Path(each).is_absolute() else os.fspath(each): (
            each if isinstance(each, Encoder) else load_encoder(each, pooling=pooling, device=device)
        )
        for each in _listed(encoders) or [DEFAULT] * (fine_tune or not names)
    }
    if len(loaded) < len(_listed(encoders)):
        raise WildearError("Two of the encoders have the same name: give each once, or give their relative paths.")
    folders = {name: tunable(encoder).folder for name, encoder in loaded.items()} if fine_tune else {}
    folder = cache_folder() / "beans" if results is None else Path(results)
    supervised = replace(PRETRAINING, epochs=pretraining_epochs)
    corpus = None
    if pretraining is not None:
        from wildear.benchmarks.beans.toplines import read_pretraining

        corpus = read_pretraining(Path(pretraining))

    def baseline(name: str, rate: int) -> Any:
        from wildear.benchmarks.beans.toplines import pretrained
        from wildear.learning.transfer.bodies import open_baseline

        plain = name.removesuffix("-s")
        weights = pretrained(plain, corpus, supervised, folder, threads) if corpus and plain != name else None
        return open_baseline(plain, rate, weights=weights)

    def jobs(data: DataSet) -> Iterator[Job]:
        mfccs = lru_cache(1)(partial(standard_vectors, data, MfccEncoder.at(data.rate), threads))

        def shallow(learner: str, vectors: Callable[[], Any], hard: bool = False) -> Callable[[Path], Scores]:
            return lambda _: score_shallow(learner, data, vectors(), hard=hard, threads=threads)

        def deep(open_body: Opener) -> Callable[[Path], Scores]:
            return lambda work: score_network(open_body, data, tuning, work, threads)

        for name in names:
            if name in CLASSICAL:
                hard = hard_predictions and data.multi_label
                yield f"{name} (hard)" if hard_predictions else name, hard, shallow(name, mfccs, hard)
            else:
                start = corpus and name.endswith("-s") and (corpus.fingerprint, supervised)
                yield name, (tuning, start or None), deep(partial(baseline, name, data.rate))
        for name, encoder in loaded.items():
            if fine_tune:
                from wildear.learning.transfer.tagger import open_encoder

                yield f"{name} (fine-tuned)", (encoder.fingerprint, tuning), deep(partial(open_encoder, folders[name]))
            else:
                settings = encoder.fingerprint, encoder.pooling, encoder.precision, encoder.longest, encoder.width
                yield f"{name} (probe)", settings, shallow(PROBE, partial(standard_vectors, data, encoder, threads))

    rows = []
    with ExitStack() as stack:
        if fine_tune or not set(names) <= set(CLASSICAL):
            from wildear.learning.hardware import training_on

            stack.enter_context(training_on(device))
        for each in found:
            for name, settings, run in jobs(each):
                on_result(result := kept_result(folder, name, each, settings, run))
                rows.append(asdict(result))
    return BeansTables(scores := pd.DataFrame(rows), t_scores(scores))


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike | Encoder) else list(given)


def _checked(given: Sequence[str], *, has_pretraining: bool) -> list[str]:
    """Before hours are spent on the others."""
    names = list(dict.fromkeys(name for each in given for name in (CLASSICAL if each == "classical" else [each])))
    for name in names:
        if name not in CLASSICAL and not NEURAL.fullmatch(name):
            raise WildearError(
                f"There is no baseline {name!r}: choose from classical, {', '.join(CLASSICAL)}, vggish, resnet18, "
                "resnet50 and resnet152; add p to a ResNet for ImageNet's weights, and -s for supervised pretraining."
            )
        if name == "xgboost" or name.startswith("resnet"):
            require_extra("baselines", "xgboost" if name == "xgboost" else "transformers", f"The baseline {name}")
        if name not in CLASSICAL:
            require_training(f"The baseline {name}")
    if any(name.endswith("-s") for name in names) != has_pretraining:
        raise WildearError(
            "Baselines that end in -s go with --pretraining, a folder of FSD50K and AudioSet: give both or neither."
        )
    return names
