"""The files of a model in Hugging Face's layout, in a folder or on the hub."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wildear.errors import WildearError

CONFIG_FILE = "config.json"
PREPROCESSOR_FILE = "preprocessor_config.json"
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
MODEL_TYPES = ("hubert", "wav2vec2", "whisper")


@dataclass(frozen=True)
class HubFiles:
    config: Path
    preprocessor: Path | None
    weights: list[Path]


def read_config(path: Path) -> dict[str, Any]:
    try:
        return {**json.loads(path.read_bytes())}
    except (ValueError, TypeError) as error:
        raise WildearError(f"{path} is not a model's configuration ({error}): copy the model again.") from error


def local_files(folder: Path) -> HubFiles:
    return _gather(str(folder), lambda name: folder / name if (folder / name).is_file() else None)


def downloaded_files(repository: str) -> HubFiles:
    """Fetch only the files that are needed, into Hugging Face's own cache."""
    from huggingface_hub import errors, hf_hub_download

    def fetch(name: str) -> Path | None:
        try:
            return Path(hf_hub_download(repository, name))
        except errors.LocalEntryNotFoundError as error:
            if name != CONFIG_FILE and _is_known_absent(repository, name):
                return None
            raise WildearError(
                f"{repository} is not a file or folder here, and Hugging Face cannot be reached or does not give its "
                f"{name}: check the name and the network."
            ) from error
        except errors.EntryNotFoundError:
            return None
        except (errors.HfHubHTTPError, errors.HFValidationError) as error:
            raise WildearError(
                f"{repository} is not a file or folder here, and Hugging Face does not give a model of that name: "
                "check the name, and set HF_TOKEN if the model is private or gated."
            ) from error
        except Exception as error:  # each release of the client lets another HTTP library's errors through
            raise WildearError(f"The download of {repository} failed ({error}): mend that and run again.") from error

    return _gather(repository, fetch)


def _is_known_absent(repository: str, name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    return try_to_load_from_cache(repository, name) is not None  # the cache also remembers what a model lacks


def _gather(model: str, find: Callable[[str], Path | None]) -> HubFiles:
    def need(name: str) -> Path:
        if not (path := find(name)):
            raise WildearError(f"{model} has no {name}: give a whole HuBERT, wav2vec 2.0 or Whisper model.")
        return path

    config = need(CONFIG_FILE)
    if (model_type := read_config(config).get("model_type")) not in MODEL_TYPES:
        raise WildearError(f"{model} is a model of type {model_type!r}: give a HuBERT, wav2vec 2.0 or Whisper model.")
    preprocessor = None if model_type == "whisper" else find(PREPROCESSOR_FILE)
    for name in WEIGHT_FILES:
        if whole := find(name):
            return HubFiles(config, preprocessor, [whole])
        if index := find(f"{name}.index.json"):
            places = read_config(index).get("weight_map", {})
            shards = {Path(shard).name for key, shard in places.items() if "decoder." not in key}
            return HubFiles(config, preprocessor, [need(shard) for shard in sorted(shards)])
    raise WildearError(f"{model} has no {' or '.join(WEIGHT_FILES)}: give a model with PyTorch weights.")
