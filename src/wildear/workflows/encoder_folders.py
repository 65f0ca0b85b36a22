"""From an encoder's name or path to its model folder.

A name from the catalogue wins over a file called the same, which wins over a model on Hugging Face. Every run passes
through here, so PyTorch is imported only to convert.
"""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

from wildear.errors import WildearError, require_training
from wildear.models import hub
from wildear.models.card import CARD_FILE, EXACT_GRAPH_FILE, GRAPH_FILE, WEIGHTS_FILE, read_card
from wildear.models.catalogue import (
    DEFAULT,
    NAMES,
    PUBLISHED_ENCODERS,
    SHIPPED_ENCODER,
    SHIPPED_ENCODER_FOLDER,
    UNKNOWN_TERMS,
)
from wildear.models.download import cache_folder, download, file_digest
from wildear.progress import progress
from wildear.workflows.loading import FINGERPRINT_DIGITS, Model

WEIGHT_FILES = (CARD_FILE, WEIGHTS_FILE)
ALL_FILES = (*WEIGHT_FILES, EXACT_GRAPH_FILE, GRAPH_FILE)
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_FILE_SUFFIXES = (".pt", ".pth", ".th", ".ckpt", ".bin", ".pkl", ".safetensors", ".json", ".onnx", ".tflite")


def encoder_folder(name_or_path: Model, *, graphs: bool = True) -> Path:
    """The folder that holds an encoder. A published one is downloaded and converted the first time.

    Without `graphs`, a converted one may hold only its card and weights, which is all that PyTorch needs.
    """
    if name_or_path in (DEFAULT, SHIPPED_ENCODER):
        return SHIPPED_ENCODER_FOLDER
    if isinstance(name_or_path, str) and name_or_path in PUBLISHED_ENCODERS:
        return _published_folder(name_or_path, graphs)
    if _is_hub_name(name_or_path):
        return _hub_folder(str(name_or_path), graphs)
    path = Path(name_or_path).absolute()
    if path.is_dir():
        is_foreign = (path / hub.CONFIG_FILE).is_file() and not (path / CARD_FILE).exists()
        return _local_hub_folder(path.resolve(), graphs) if is_foreign else path.resolve()
    if not path.is_file():
        if name_or_path in NAMES:
            raise WildearError(f"{name_or_path} is a denoiser: give one of the encoders that `wildear models` lists.")
        raise WildearError(
            f"There is no encoder {str(name_or_path)!r}: give a model folder, a checkpoint file, a Hugging Face model "
            f"such as openai/whisper-base, or one of {', '.join((DEFAULT, 'mfcc', *PUBLISHED_ENCODERS))}."
        )
    if path.name in ALL_FILES or (path.name in (hub.CONFIG_FILE, *hub.WEIGHT_FILES) and _has_config(path)):
        raise WildearError(f"{path} is only part of a model: give the folder that holds it.")
    return _checkpoint_folder(path, graphs)


def encoder_source(name_or_path: Model) -> str:
    """What finds the same encoder from any working folder, and in any later release."""
    if name_or_path in (DEFAULT, SHIPPED_ENCODER):
        return SHIPPED_ENCODER
    if isinstance(name_or_path, str) and (name_or_path in PUBLISHED_ENCODERS or _is_hub_name(name_or_path)):
        return name_or_path
    path = Path(name_or_path)
    return str(path.parent.resolve() / path.name if path.is_file() else path.resolve())  # a link keeps its suffix


def holds(folder: Path, names: tuple[str, ...] = ALL_FILES) -> bool:
    return all((folder / name).is_file() for name in names)


def converted_hub_folders() -> list[Path]:
    return [folder for folder in sorted(_hub_cache().glob("*--*")) if holds(folder)]


def _hub_cache() -> Path:
    return cache_folder() / "models" / "hugging-face"


def _has_config(path: Path) -> bool:
    return path.with_name(hub.CONFIG_FILE).is_file()


def _is_hub_name(name: Model) -> bool:
    """`owner/model`, unless it is plainly a path: it ends as a file does, or begins with a folder that is here."""
    if not isinstance(name, str) or not _HUB_NAME.fullmatch(name) or Path(name).exists():
        return False
    if holds(_hub_cache() / name.replace("/", "--"), WEIGHT_FILES):
        return True
    return not name.lower().endswith(_FILE_SUFFIXES) and not Path(name).parent.exists()


def _published_folder(name: str, graphs: bool) -> Path:
    model = PUBLISHED_ENCODERS[name]

    def convert() -> None:
        from wildear.learning.encoder_checkpoints import convert_encoder, read_file

        checkpoint = read_file(download(model.url, model.checkpoint, checksum=model.checksum))
        convert_encoder(checkpoint, model.folder, name=name, origin=model.url, terms=model.terms)

    return _once(model.folder, name, convert, graphs)


def _hub_folder(name: str, graphs: bool) -> Path:
    folder = _hub_cache() / name.replace("/", "--")

    def convert() -> None:
        files, address = hub.downloaded_files(name), f"https://huggingface.co/{name}"
        from wildear.learning.encoder_checkpoints import convert_encoder, read_hub_files

        convert_encoder(read_hub_files(files), folder, name=name, origin=address, terms=f"See {address}")

    return _once(folder, name, convert, graphs)


def _local_hub_folder(path: Path, graphs: bool) -> Path:
    files = hub.local_files(path)
    folder = _named_by_content(path.name, files.config, files.preprocessor, *files.weights)

    def convert() -> None:
        from wildear.learning.encoder_checkpoints import convert_encoder, read_hub_files

        convert_encoder(read_hub_files(files), folder, name=path.name, origin=path.name, terms=UNKNOWN_TERMS)

    return _once(folder, str(path), convert, graphs)


def _checkpoint_folder(path: Path, graphs: bool) -> Path:
    config = beside if (beside := path.with_suffix(".model_config.json")).is_file() else None
    name = path.stem.removesuffix(".torchaudio")
    folder = _named_by_content(name, path, config)

    def convert() -> None:
        from wildear.learning.encoder_checkpoints import convert_encoder, read_file

        convert_encoder(read_file(path, config), folder, name=name, origin=path.name, terms=UNKNOWN_TERMS)

    return _once(folder, str(path), convert, graphs)


def _named_by_content(name: str, *files: Path | None) -> Path:
    """So that files that have since been rewritten are converted again."""
    digest = hashlib.sha256("".join(file_digest(path) for path in files if path).encode()).hexdigest()
    return cache_folder() / "models" / f"{name}-{digest[:FINGERPRINT_DIGITS]}"


def _once(folder: Path, name: str, convert: Callable[[], None], graphs: bool) -> Path:
    """Make what `folder` still lacks. A second process waits for the first, and finds it done."""
    needed = ALL_FILES if graphs else WEIGHT_FILES
    if holds(folder, needed):
        return folder
    require_training(f"Converting {name} for its first use")
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if not holds(folder, WEIGHT_FILES):
            for stale in ALL_FILES:  # graphs must not outlive the weights that they were made from
                (folder / stale).unlink(missing_ok=True)
            convert()
        if not holds(folder, needed):
            from wildear.learning.encoder_export import export_graphs

            with progress(f"Converting {name} for its first use", 1) as advance:
                export_graphs(read_card(folder), folder, advance)
    return folder
