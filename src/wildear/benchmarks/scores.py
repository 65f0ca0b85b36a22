"""The paper's table: median SI-SDR and its improvement, with bootstrap intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wildear.benchmarks.conditions import Conditions, Row, estimates, gather
from wildear.benchmarks.mixtures import Mixture
from wildear.dsp.metrics import si_sdr

RESAMPLES = 1000
EVERY_SCENE = "all"


def score_mixtures(mixtures: Sequence[Mixture], conditions: Conditions, *, workers: int | None) -> pd.DataFrame:
    """A row for each mixture, model and seed."""

    def score(mixture: Mixture) -> list[Row]:
        clean, _, noisy = mixture.load()
        before = si_sdr(noisy, clean)
        place = {"set": mixture.set, "rate": mixture.rate, "scene": mixture.scene, "file": mixture.filename}
        scores = [(maker, si_sdr(sound, clean)) for maker, sound in estimates(conditions, noisy, mixture.rate)]
        return [place | maker | {"si_sdr": after, "si_sdri": after - before} for maker, after in scores]

    return gather("Scoring", score, mixtures, workers)


def summarise_scores(files: pd.DataFrame, *, against: str | None = None) -> pd.DataFrame:
    """A row for each set, scene and model. Seeds are averaged first, so that each file counts once."""
    rows = []
    for (set_name, rate), in_set in files.groupby(["set", "rate"], sort=False):
        scenes = [(str(scene), part) for scene, part in in_set.groupby("scene")]
        for scene, part in [(EVERY_SCENE, in_set), *(scenes if len(scenes) > 1 else [])]:
            means = part.groupby(["model", "file"])[["si_sdr", "si_sdri"]].mean()
            for model, seeds in part.groupby("model", sort=False)["seed"].nunique().items():
                own = means.xs(model)
                row = {"set": set_name, "rate": rate, "scene": scene, "model": model, "seeds": seeds, "files": len(own)}
                row |= describe("si_sdr", own["si_sdr"]) | describe("si_sdri", own["si_sdri"])
                if against is not None:
                    row |= describe("difference", own["si_sdr"] - means.xs(against)["si_sdr"])
                rows.append(row)
    return pd.DataFrame(rows)


def describe(name: str, scores: ArrayLike) -> dict[str, float]:
    """The median, the median absolute deviation, and the median's 95% percentile bootstrap interval."""
    values = np.sort(np.asarray(scores, np.float64))
    median = float(np.median(values))
    resamples = np.random.default_rng(0).choice(values, (RESAMPLES, len(values)))
    low, high = np.percentile(np.median(resamples, axis=1), [2.5, 97.5])
    deviation = float(np.median(np.abs(values - median)))
    return {name: median, f"{name}_mad": deviation, f"{name}_low": float(low), f"{name}_high": float(high)}
