"""A trained detector, and its folder."""

import hashlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from safetensors.numpy import save

from wildear.encoding.settings import EncoderRecord
from wildear.encoding.views import View
from wildear.errors import WildearError
from wildear.models.card import CARD_FILE, ModelCard, read_card
from wildear.recognition.classifier import Classifier, read_pitches
from wildear.recognition.detection.frames import FrameModel
from wildear.recognition.head import Head
from wildear.recognition.weights import reading_weights, write_weights

KIND = "detector"
ARCHITECTURES = ("frames", "windows")


@dataclass(frozen=True, eq=False, kw_only=True)
class Detector:
    """It holds only arrays, numbers and text, so it can be sent to another process."""

    windows: Classifier
    """Scores every class in a pooled window, and so in a store."""
    frames: FrameModel | None = None
    """Finds onsets and offsets. None if the labels or the encoder have none to learn from."""
    name: str = KIND
    terms: str = ""
    training: dict[str, Any] = field(default_factory=dict)

    @property
    def encoder(self) -> EncoderRecord:
        return self.windows.encoder

    @property
    def classes(self) -> tuple[str, ...]:
        return self.windows.classes

    @property
    def view(self) -> View:
        return self.windows.views[0]

    @property
    def window(self) -> float:
        return self.windows.window

    @property
    def thresholds(self) -> tuple[float, ...]:
        return (self.frames or self.windows).thresholds

    @property
    def fingerprint(self) -> str:
        """Changes with all that changes its scores."""
        facts = self.windows.fingerprint, self.frames and replace(self.frames, thresholds=()).settings()
        return hashlib.sha256(repr(facts).encode() + self._weights()).hexdigest()[:12]

    def save(self, folder: Path) -> None:
        digest = write_weights(folder, self._weights())
        settings = {
            "encoder": asdict(self.encoder),
            "view": asdict(self.view),
            "windows": {"thresholds": list(self.windows.thresholds)},
            "pitches": list(self.windows.pitches),
            "frames": self.frames and self.frames.settings(),
            "weights": digest,
        }
        ModelCard(
            self.name,
            KIND,
            "frames" if self.frames else "windows",
            training=self.training,
            terms=self.terms,
            window=self.window,
            classes=list(self.classes),
            settings=settings,
        ).write(folder)

    @staticmethod
    def load(folder: Path) -> "Detector":
        card = read_card(folder)
        if card.kind != KIND or card.architecture not in ARCHITECTURES:
            raise WildearError(f"{folder} holds a {card.architecture} {card.kind}: give what `wildear train` wrote.")
        with reading_weights(folder, card) as tensors:
            return _assembled(card, tensors)

    def _weights(self) -> bytes:
        parts = {"windows": self.windows.head.tensors(), "frames": self.frames.tensors() if self.frames else {}}
        return bytes(
            save({f"{part}.{name}": each for part, tensors in parts.items() for name, each in tensors.items()})
        )


def _assembled(card: ModelCard, tensors: dict[str, Any]) -> Detector:
    def part(prefix: str) -> dict[str, Any]:
        return {name.removeprefix(prefix): each for name, each in tensors.items() if name.startswith(prefix)}

    settings = card.settings
    windows = Classifier(
        encoder=EncoderRecord(**settings["encoder"]),
        views=(View(**settings["view"]),),
        window=card.window or 0.0,
        classes=tuple(card.classes),
        thresholds=tuple(map(float, settings["windows"]["thresholds"])),
        head=Head.from_tensors(part("windows.")),
        pitches=read_pitches(card),
        name=card.name,
    )
    frames = FrameModel.of(settings["frames"], part("frames.")) if settings["frames"] else None
    count = len(windows.head.bias)
    if not card.window or {len(card.classes), len(windows.thresholds), len((frames or windows).thresholds)} != {count}:
        raise ValueError(f"{CARD_FILE} must have a window, and {count} classes and thresholds")
    return Detector(windows=windows, frames=frames, name=card.name, terms=card.terms, training=card.training)
