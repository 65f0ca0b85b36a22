"""Exploring a store: from one example, through similar windows and labels, to a model."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from wildear.dsp.types import Floats
from wildear.encoding.encoder import Encoder
from wildear.encoding.search import SearchIndex
from wildear.encoding.search.hits import best_hits
from wildear.encoding.spans import embed_span
from wildear.errors import WildearError
from wildear.recognition.classifier import Classifier
from wildear.recognition.groups import Indices
from wildear.recognition.labels.explored import by_spot, confirmed_classes
from wildear.recognition.sites import Clock
from wildear.recognition.verdicts import Spot, Verdict
from wildear.recordings.reader import open_recording
from wildear.workflows.encoders import recorded_encoder
from wildear.workflows.explore.activity import activity
from wildear.workflows.explore.catalogue import Catalogue, Entry
from wildear.workflows.explore.learner import Example, Learner, Mask, Ranking
from wildear.workflows.explore.session import MOST_LISTED, Json, Session
from wildear.workflows.explore.sound import Sound
from wildear.workflows.loading import Model
from wildear.workflows.search import Query, open_index
from wildear.workflows.search.query import MOST_WINDOWS

BATCH = 10
SIMILAR = 50
LONGEST_CLIP = 60.0  # seconds
MOST_CLIP_SAMPLES = 50_000_000  # a small compressed file can hold far more than fits in memory
_EXACTLY = 1e-5  # seconds


@dataclass(frozen=True)
class Trained:
    ranking: Ranking
    verdicts: Sequence[Verdict]
    number: int


class StoreSession(Session):
    mode = "store"

    def __init__(self, index: SearchIndex, clock: Clock, encoder: Model | None = None) -> None:
        super().__init__(index.store.folder, store_catalogue(index, clock))
        self.index, self.heard_at = index, index.store.settings.speed
        self.trained: Trained | None = None
        self._moved_encoder, self._learner = encoder, Learner(index)
        self._vectors: dict[Spot, Floats] = {}
        self._training = threading.Lock()

    def refreshed(self) -> Session:
        if self.index.is_current():
            return self
        return StoreSession(open_index(self.folder), self.catalogue.clock, self._moved_encoder)

    def similar(self, spot: Spot) -> Json:
        return self._nearest(self._vector(spot))

    def like_clip(self, path: Path) -> tuple[Json, bytes]:
        """The windows like a clip from elsewhere, and a small picture of it."""
        recording, settings = open_recording(path, quiet=True), self.index.store.settings
        slowest = max(each.time_expansion for each in self.catalogue.entries)
        if recording.duration > (longest := max(LONGEST_CLIP, MOST_WINDOWS * (settings.window or 0) * slowest)):
            raise WildearError(f"{path} lasts over {longest:g} s, and would count as one sound: cut out one call.")
        if recording.frames * recording.channels > MOST_CLIP_SAMPLES:
            raise WildearError(f"{path} has over {MOST_CLIP_SAMPLES:,} samples: cut out one call, on one channel.")
        if not np.ptp(whole := recording.read(), axis=0).any():
            raise WildearError(f"{path} holds only silence: choose a clip with a call.")
        query = Query.read(path)
        samples = whole[:, query.channel]
        picture = Sound(samples, samples, recording.rate).picture(small=True)
        return self._nearest(query.vector(self.index, self._encoder)), picture

    @cached_property
    def annotations(self) -> tuple[list[str], Indices]:
        """In a store of annotated calls, their labels and each row's number among them."""
        if not self.index.store.settings.selections:
            return [], np.zeros(len(self.index), np.intp)
        names, numbers = np.unique(self.index.table["label"].to_numpy(str), return_inverse=True)
        return names.tolist(), numbers

    def selection(self, rows: Sequence[int] | None = None) -> Json:
        """Of more than can be listed, or of the whole store, a random sample."""
        chosen = np.arange(len(self.catalogue)) if rows is None else np.unique(np.asarray(rows, np.intp))
        if len(chosen) and not 0 <= chosen[0] <= chosen[-1] < len(self.catalogue):
            raise WildearError("The store has no such window: load the page again.")
        return {"items": self.items(np.random.default_rng(0).permutation(chosen)[:MOST_LISTED]), "total": len(chosen)}

    def train(self) -> Trained:
        with self._training:
            verdicts = self.notebook.verdicts()
            if self.trained and self.trained.verdicts == verdicts:
                return self.trained
            if not (classes := confirmed_classes(verdicts)):
                raise WildearError("There is nothing to learn from yet: say yes to at least one window.")
            spots = by_spot(verdicts)
            examples = [
                Example(self._vector(spot), judged, self.catalogue.number_of(spot), spot.start)
                for spot, judged in sorted(spots.items())
            ]
            ranking = self._learner.learn(examples, classes, self._heard(spots))
            self.trained = Trained(ranking, verdicts, 1 + (self.trained.number if self.trained else 0))
            return self.trained

    def classifier(self) -> Classifier:
        """From the labels as they are now."""
        trained, settings = self.train(), self.index.store.settings
        spots = by_spot(trained.verdicts)
        lengths = [(spot.end - spot.start) / self.catalogue.entry_of(spot).time_expansion for spot in spots]
        window = settings.window or max(round(float(np.quantile(lengths, 0.9)), 3), 0.03 * settings.speed)
        # Windows chosen for being hard, beside others that nobody heard, say nothing of accuracy in the field.
        training = {"accuracy": None, "balanced_accuracy": None, "made_in": "explore", "reviewed": len(spots)}
        model = trained.ranking.probe.classifier(settings, window=window, views=[settings.view], training=training)
        with suppress(WildearError):  # scoring a store needs no encoder, so saving should not either
            model = replace(model, terms=self._encoder.terms)
        return model

    def queue(self, kind: str, label: str) -> Json:
        """`review` has the windows whose labels would teach the most, and `found` the model's detections."""
        if kind == "labelled":
            return self.labelled(label)
        if not (ranking := self._ranking(label)):
            return {"items": [], "total": 0}
        scores, _ = ranking.column(label)
        if kind == "found":
            rows = self._detected(ranking, label)
            rows, total = rows[np.argsort(-scores[rows], kind="stable")[:MOST_LISTED]], len(rows)
        else:
            spots = by_spot(self.notebook.verdicts())
            done = self._heard(spot for spot, each in spots.items() if each.present or label in each.absent)
            order = ranking.most_useful(label)
            order = order[~done[order]][: 50 * BATCH]
            ranks = np.linspace(1, 0, len(order), dtype=np.float32)
            rows = np.array([hit.row for hit in best_hits(self.index.rows, order, ranks, top=BATCH)], np.intp)
            total = len(rows)
        return {"items": self.items(rows, lambda row: {"score": float(scores[row])}), "total": total}

    def activity(self, label: str) -> Json:
        if not (ranking := self._ranking(label)):
            return {}
        return activity(self.catalogue, self._detected(ranking, label)) | {"estimated": not ranking.is_exact}

    def _more_state(self, verdicts: Sequence[Verdict]) -> Json:
        marks = [
            [row, *each.present] for spot, each in by_spot(verdicts).items() if (row := self.row_of(spot)) is not None
        ]
        model = (trained := self.trained) and {
            "number": trained.number,
            "classes": trained.ranking.probe.classes,
            "thresholds": trained.ranking.probe.thresholds,
            "agreed": trained.ranking.agreed,
            "is_current": trained.verdicts == verdicts,
        }
        return {"marks": marks, "model": model}

    def _nearest(self, vector: Floats) -> Json:
        scores = dict(self.index.nearest(vector, top=SIMILAR))
        return {"items": self.items(scores, lambda row: {"score": scores[row]}), "total": len(scores)}

    def _ranking(self, label: str) -> Ranking | None:
        trained = self.trained
        return trained.ranking if trained and label in trained.ranking.probe.classes else None

    def _detected(self, ranking: Ranking, label: str) -> Indices:
        scores, threshold = ranking.column(label)
        return np.flatnonzero(scores >= threshold)

    def _heard(self, spots: Iterable[Spot]) -> Mask:
        heard = np.zeros(len(self.catalogue), bool)
        for spot in spots:
            heard[self.catalogue.overlaps(spot)[0]] = True
        return heard

    def _vector(self, spot: Spot) -> Floats:
        """The store's own, or a new one for a spot that was labelled before the store got other windows."""
        if spot not in self._vectors:
            entry, row = self.catalogue.entry_of(spot), self.row_of(spot)
            if row is not None and np.allclose(self.catalogue.spot(row)[3:], spot[3:], rtol=0, atol=_EXACTLY):
                self._vectors[spot] = self.index.vectors([row])[0]
            else:
                recording, view = self.reader.recording(entry), self.index.store.settings.view
                vectors = embed_span(self._encoder, recording, *spot[3:], view, time_expansion=entry.time_expansion)
                self._vectors[spot] = vectors[spot.channel - 1]
        return self._vectors[spot]

    @cached_property
    def _encoder(self) -> Encoder:
        return recorded_encoder(self.index.store.settings, self.folder, moved_to=self._moved_encoder)

    def _locate(self, entry: Entry) -> Path:
        return self.index.store.locate(entry.source)

    def _add_root(self, folder: Path) -> None:
        open_index(self.index, recordings=folder)


def store_catalogue(index: SearchIndex, clock: Clock) -> Catalogue:
    return Catalogue([Entry.of(each, each.duration) for each in index.recordings], index.rows, clock)
