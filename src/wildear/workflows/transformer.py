"""An encoder as a step in a scikit-learn pipeline."""

import os
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from wildear.cores import count_workers, in_order, single_threaded_blas
from wildear.dsp.arrays import as_audio
from wildear.dsp.types import Floats
from wildear.encoding.encoder import Encoder
from wildear.encoding.views import View
from wildear.errors import WildearError
from wildear.models.catalogue import DEFAULT
from wildear.recognition.hearing import Cut, Sound, hear
from wildear.recordings.timeline import check_time_expansion
from wildear.workflows.clips import Job, embed_clips
from wildear.workflows.encoders import as_encoder
from wildear.workflows.loading import Model


class EncoderTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Clips in, `(clips, width)` out. It learns nothing, so it needs no fitting and cannot leak between folds.

    The clips are paths; or a data frame with `path` and perhaps `start` and `end`; or arrays of samples at `rate`, as
    a list or as `(clips, frames)`. A clip with several channels gives the mean of their vectors, less any dead one.
    """

    def __init__(
        self,
        encoder: Model | Encoder = DEFAULT,
        *,
        rate: float | None = None,
        slow: float | None = None,
        speed_up: float | None = None,
        denoise: bool = False,
        time_expansion: float | None = None,
        workers: int | None = None,
    ) -> None:
        self.encoder = encoder
        self.rate = rate
        self.slow = slow
        self.speed_up = speed_up
        self.denoise = denoise
        self.time_expansion = time_expansion
        self.workers = workers

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803 (scikit-learn's name)
        return self

    def transform(self, X: Any) -> Floats:  # noqa: N803
        check_time_expansion(self.time_expansion)
        encoder = as_encoder(self.encoder)
        view = View.of(slow=self.slow, speed_up=self.speed_up, denoise=self.denoise)
        if isinstance(X, str | os.PathLike):
            raise WildearError(f"The transformer takes several clips: give [{os.fspath(X)!r}].")
        if not len(X):
            return np.empty((0, encoder.width), np.float32)
        if (places := _places(X)) is None:
            return self._of_arrays(encoder, view, np.asarray(X) if hasattr(X, "columns") else X)
        heard = embed_clips(places, encoder, [view], Job(self.time_expansion, self.workers))
        if heard.problems:  # leaving a row out would misalign the labels
            raise WildearError(heard.problems[0])
        sums = np.zeros((len(places), encoder.width), np.float32)
        np.add.at(sums, heard.clips, heard.vectors[:, 0])
        return sums / np.bincount(heard.clips).astype(np.float32)[:, None]

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array([f"embedding{index}" for index in range(as_encoder(self.encoder).width)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.string = False, True
        return tags

    def _of_arrays(self, encoder: Encoder, view: View, clips: Any) -> Floats:
        if (rate := self.rate) is None:
            raise WildearError("Samples need their rate: give it as in EncoderTransformer(rate=48000).")

        def vector(samples: Any) -> Any:
            heard = hear(
                encoder, [view], Sound(as_audio(samples, rate)), Cut(), time_expansion=self.time_expansion or 1
            )
            return heard.vectors[:, 0].mean(axis=0)

        with single_threaded_blas():
            return np.stack(list(in_order(vector, clips, count_workers(self.workers))))


def _places(clips: Any) -> list[tuple[Path, Cut]] | None:
    """None if they are samples."""
    if "path" in getattr(clips, "columns", ()):
        rows = clips.astype(object).where(clips.notna(), None).to_dict("records")
        return [(Path(row["path"]), Cut(row.get("start") or 0.0, row.get("end"))) for row in rows]
    cells = np.asarray(clips).ravel() if getattr(clips, "shape", ())[1:] == (1,) else clips
    if not hasattr(cells, "columns") and isinstance(next(iter(cells)), str | os.PathLike):
        return [(Path(path), Cut()) for path in cells]
    return None
