"""A model is a folder; `model.json` says what is in it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from wildear.errors import WildearError
from wildear.files import write_text

FORMAT_VERSION = 1
CARD_FILE = "model.json"
GRAPH_FILE = "model.onnx"
EXACT_GRAPH_FILE = "exact.onnx"
WEIGHTS_FILE = "weights.safetensors"
WORK_FOLDER = "unfinished-training"


@dataclass(frozen=True)
class ModelCard:
    name: str
    kind: str
    architecture: str
    rate: int | None = None  # None: the model runs at any rate
    dimensions: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    terms: str = ""
    window: float | None = None  # seconds
    classes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    """What else using the model takes, such as its encoder and thresholds."""

    def write(self, folder: Path) -> None:
        write_text(folder / CARD_FILE, json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=2) + "\n")


def read_card(folder: Path) -> ModelCard:
    path = folder / CARD_FILE
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields.pop("format_version")) > FORMAT_VERSION:
            raise WildearError(f"{path} has format version {version}, which is newer than this wildear: upgrade it.")
        return ModelCard(**fields)
    except FileNotFoundError:
        mend = "repeat its command to finish it" if (folder / WORK_FOLDER).exists() else "give a finished model"
        raise WildearError(f"{folder} has no {CARD_FILE}: {mend}.") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise WildearError(f"{path} is not a wildear model card ({error}): copy the model again.") from error
