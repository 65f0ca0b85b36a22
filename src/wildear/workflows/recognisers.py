"""Loading what `train` wrote, with the encoder that it needs."""

import os
import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wildear.encoding.encoder import Encoder
from wildear.encoding.settings import EncoderRecord
from wildear.errors import WildearError
from wildear.models.card import CARD_FILE, WEIGHTS_FILE, read_card
from wildear.recognition.classifier import KIND, OWN_ENCODER, Classifier
from wildear.recognition.detection.detector import KIND as DETECTOR
from wildear.recognition.detection.detector import Detector
from wildear.recognition.groups import HEARD
from wildear.recognition.labels.wording import some
from wildear.survey.outputs import make_folder
from wildear.workflows.encoders import recorded_encoder
from wildear.workflows.loading import Model

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Recogniser:
    """A trained model, ready to use. It can be sent to another process."""

    model: Classifier | Detector
    folder: Path | None = None
    """None until it is saved."""
    moved_to: Model | Encoder | None = None
    """Its encoder, if that is no longer where it was."""
    device: str = "auto"

    @cached_property
    def encoder(self) -> Encoder:
        """Loaded on first use, since scoring a store needs none."""
        record, owner = self.model.encoder, self.folder or Path("The model")
        if isinstance(self.moved_to, Encoder):
            if replace(EncoderRecord.of(self.moved_to), encoder=record.encoder) != record:
                raise WildearError(f"{owner} was made with the encoder {record}: give that one.")
            return self.moved_to
        own = owner / OWN_ENCODER if record.encoder == OWN_ENCODER else None
        return recorded_encoder(record, owner, moved_to=self.moved_to or own, device=self.device)

    @property
    def classifier(self) -> Classifier:
        """What scores a pooled clip or window."""
        return self.model.windows if isinstance(self.model, Detector) else self.model

    @property
    def classes(self) -> list[str]:
        return list(self.model.classes)

    @property
    def training(self) -> dict[str, Any]:
        """What was chosen, and how good the model was estimated to be."""
        return {name: value for name, value in self.model.training.items() if name != HEARD}

    def classify(self, inputs: Any, rate: float | None = None, **options: Any) -> "pd.DataFrame":
        """`wildear.classify` for files and folders, or for an array of samples and its `rate`."""
        from wildear.workflows.classify import classify

        return classify(self, inputs, rate=rate, **options)

    def detect(self, inputs: Any, rate: float | None = None, **options: Any) -> "pd.DataFrame":
        """`wildear.detect` for files, folders or a store, or for an array of samples and its `rate`."""
        from wildear.workflows.detect import detect

        return detect(self, inputs, rate=rate, **options)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a model that was trained without an `output`, or a copy of one."""
        path = Path(folder)
        if not overwrite and any((path / name).exists() for name in (CARD_FILE, WEIGHTS_FILE)):
            raise WildearError(f"{path} holds another model: choose another folder, or give overwrite=True.")
        make_folder(path)
        if self.model.encoder.encoder == OWN_ENCODER and self.folder and self.folder.resolve() != path.resolve():
            shutil.copytree(self.folder / OWN_ENCODER, path / OWN_ENCODER, dirs_exist_ok=True)
        self.model.save(path)

    def __repr__(self) -> str:
        return f"<{type(self.model).__name__.lower()} of {some(self.classes)}>"


def load_model(
    path: str | os.PathLike[str], *, encoder: Model | Encoder | None = None, device: str = "auto"
) -> Recogniser:
    """Load a classifier or a detector from its folder. Give `encoder` only if the model's encoder has moved."""
    folder = Path(path).absolute()
    if not folder.is_dir():
        mend = (
            "give the folder that holds it" if folder.name == CARD_FILE else "give a folder that `wildear train` wrote"
        )
        raise WildearError(f"There is no model folder {path}: {mend}.")
    if (kind := read_card(folder).kind) not in (KIND, DETECTOR):
        raise WildearError(f"{path} holds a model of kind {kind!r}: give a folder that `wildear train` wrote.")
    return Recogniser((Classifier if kind == KIND else Detector).load(folder), folder, encoder, device)


def as_recogniser(model: "Model | Recogniser", *, encoder: Model | None = None, device: str = "auto") -> Recogniser:
    return model if isinstance(model, Recogniser) else load_model(model, encoder=encoder, device=device)
