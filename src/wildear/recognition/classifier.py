"""A trained classifier, and its folder."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike
from safetensors.numpy import save

from wildear.dsp.types import Floats
from wildear.encoding.settings import EncoderRecord, StoreSettings
from wildear.encoding.views import PLAIN, View
from wildear.errors import WildearError
from wildear.models.card import CARD_FILE, ModelCard, read_card
from wildear.recognition.head import Head
from wildear.recognition.weights import reading_weights, write_weights

KIND = "classifier"
ARCHITECTURE = "probe"
OWN_ENCODER = "./encoder"
"""As `EncoderRecord.encoder`: an encoder in the model's own folder, which moves with it."""
WINDOW_TOLERANCE = 2.0  # pooled vectors change little with length


@dataclass(frozen=True, eq=False, kw_only=True)
class Classifier:
    """It holds only arrays, numbers and text, so it can be sent to another process."""

    encoder: EncoderRecord
    views: tuple[View, ...] = (PLAIN,)
    """A clip's vectors in these views, end to end, are what the head takes."""
    window: float
    """Real seconds, for sliding over a long recording."""
    classes: tuple[str, ...]
    thresholds: tuple[float, ...]
    """The probability from which each class counts as detected."""
    head: Head
    longest: float | None = None
    """Real seconds in the longer of the clips that it learned from. None stands for `window`."""
    pitches: tuple[float, ...] = ()
    """The true hertz above which half of each class's usual call lies. Models of 0.2.0 have none."""
    name: str = KIND
    terms: str = ""
    training: dict[str, Any] = field(default_factory=dict)
    for_stores: "Classifier | None" = None
    """The same classes from the one view that `embed` stores, if validation chose others."""

    def probabilities(self, vectors: ArrayLike) -> Floats:
        """`(..., classes)` for `(..., views * width)`."""
        return self.head.probabilities(vectors)

    @property
    def fingerprint(self) -> str:
        """Changes with all that changes its scores."""
        facts = replace(self.encoder, encoder=""), self.views, self.window, self.longest, self.classes
        return hashlib.sha256(repr((*facts, *self.pitches)).encode() + self._weights()).hexdigest()[:12]

    def on_store(self, store: StoreSettings) -> "Classifier":
        """The form of this classifier that takes a store's vectors. If there is none, say what differs."""
        usable = next((each for each in self._forms() if each.views == (store.view,)), self.for_stores or self)
        if len(usable.views) > 1:
            raise WildearError(f"The model needs {len(usable.views)} views, and a store has one: give the recordings.")
        is_near = store.window is None or 1 / WINDOW_TOLERANCE <= store.window / self.window <= WINDOW_TOLERANCE
        needed = replace(
            store,
            **asdict(self.encoder),
            **asdict(usable.views[0]),
            width=usable.head.width,
            window=store.window if is_near else self.window,
        )
        if differences := store.differences(needed):
            raise WildearError(
                f"The store has {'; '.join(differences)}, which the model needs: "
                "give the recordings in its place, or embed them again to match."
            )
        return usable

    def save(self, folder: Path) -> None:
        digest = write_weights(folder, self._weights())
        heads = [
            {"views": list(map(asdict, each.views)), "thresholds": list(map(float, each.thresholds))}
            for each in self._forms()
        ]
        settings = {"encoder": asdict(self.encoder), "heads": heads, "longest": self.longest, "weights": digest}
        ModelCard(
            self.name,
            KIND,
            ARCHITECTURE,
            training=self.training,
            terms=self.terms,
            window=self.window,
            classes=list(self.classes),
            settings=settings | {"pitches": list(self.pitches)},
        ).write(folder)

    @staticmethod
    def load(folder: Path) -> "Classifier":
        card = read_card(folder)
        if (card.kind, card.architecture) != (KIND, ARCHITECTURE):
            raise WildearError(f"{folder} holds a {card.architecture} {card.kind}: give what `wildear train` wrote.")
        with reading_weights(folder, card) as tensors:
            first, *others = (_form(card, number, tensors) for number in range(len(card.settings["heads"])))
        return replace(first, for_stores=next(iter(others), None))

    def _forms(self) -> Iterator["Classifier"]:
        return filter(None, (self, self.for_stores))

    def _weights(self) -> bytes:
        heads = enumerate(each.head.tensors() for each in self._forms())
        return bytes(save({f"{number}.{name}": tensor for number, head in heads for name, tensor in head.items()}))


def read_pitches(card: ModelCard) -> tuple[float, ...]:
    pitches = tuple(map(float, card.settings.get("pitches", ())))
    if pitches and len(pitches) != len(card.classes):
        raise ValueError(f"{CARD_FILE} must have a pitch for each class")
    return pitches


def _form(card: ModelCard, number: int, tensors: dict[str, Any]) -> Classifier:
    stated, prefix = card.settings["heads"][number], f"{number}."
    head = Head.from_tensors({key.removeprefix(prefix): tensors[key] for key in tensors if key.startswith(prefix)})
    if not (card.window and len(head.bias) == len(card.classes) == len(stated["thresholds"])):
        raise ValueError(f"{CARD_FILE} must have a window, and {len(head.bias)} classes and thresholds")
    return Classifier(
        encoder=EncoderRecord(**card.settings["encoder"]),
        views=tuple(View(**view) for view in stated["views"]),
        window=card.window,
        classes=tuple(card.classes),
        thresholds=tuple(map(float, stated["thresholds"])),
        head=head,
        longest=card.settings["longest"],
        pitches=read_pitches(card),
        name=card.name,
        terms=card.terms,
        training=card.training,
    )
