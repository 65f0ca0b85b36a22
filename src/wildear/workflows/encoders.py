"""From what a user gives as an encoder to one that runs."""

import os
import re
from pathlib import Path
from typing import get_args

from wildear.encoding.encoder import Encoder
from wildear.encoding.mfcc import MFCC, MfccEncoder
from wildear.encoding.network import NetworkEncoder
from wildear.encoding.pooling import Pooling
from wildear.encoding.settings import EncoderRecord
from wildear.errors import WildearError
from wildear.models.catalogue import DEFAULT
from wildear.workflows.encoder_folders import encoder_folder, encoder_source
from wildear.workflows.loading import Model

PRECISIONS = ("fast", "exact")
_FOREIGN = re.compile(r".*\.(onnx|tflite)(@.*)?", re.IGNORECASE | re.DOTALL)


def load_encoder(
    name_or_path: Model = DEFAULT, *, pooling: Pooling = "layers", precision: str = "fast", device: str = "auto"
) -> Encoder:
    """Load an encoder.

    Parameters
    ----------
    name_or_path
        A name that `wildear models` lists; a HuBERT, wav2vec 2.0 or Whisper model on Hugging Face; a model folder;
        an AVES checkpoint; or an `.onnx` or `.tflite` file.
    pooling
        "layers" for the mean and deviation of several layers, or "last" for the paper's mean of the last.
    precision
        "fast" for eight-bit products, or "exact" for single precision.
    device
        "auto", "cpu" or "cuda".
    """
    for option, value, choices in (("pooling", pooling, get_args(Pooling)), ("precision", precision, PRECISIONS)):
        if value not in choices:
            raise WildearError(f"There is no {option} {value!r}: choose {' or '.join(choices)}.")
    if isinstance(name_or_path, str) and (match := re.fullmatch(rf"{MFCC}(?:@([1-9]\d{{3,5}}))?", name_or_path)):
        return MfccEncoder.at(int(match[1])) if match[1] else MfccEncoder.at()
    if _FOREIGN.fullmatch(os.fspath(name_or_path)) and not Path(name_or_path).is_dir():
        from wildear.encoding.foreign import open_foreign

        return open_foreign(os.fspath(name_or_path), pooling=pooling, device=device)
    folder, source = encoder_folder(name_or_path), encoder_source(name_or_path)
    return NetworkEncoder.open(folder, source=source, pooling=pooling, precision=precision, device=device)


def as_encoder(encoder: Model | Encoder, *, device: str = "auto") -> Encoder:
    return encoder if isinstance(encoder, Encoder) else load_encoder(encoder, device=device)


def recorded_encoder(
    record: EncoderRecord, owner: Path, *, moved_to: Model | None = None, device: str = "auto"
) -> Encoder:
    """The very encoder that the store or model `owner` was made with. `moved_to` is a user's `--encoder`."""
    name = moved_to or record.encoder
    try:
        encoder = load_encoder(name, pooling=record.pooling, precision=record.precision, device=device)
    except WildearError as error:
        raise WildearError(
            f"{owner} needs the encoder {record.encoder}: if it has moved, give --encoder with its new place. {error}"
        ) from error
    if encoder.fingerprint != record.fingerprint:
        raise WildearError(
            f"{owner} was made with the encoder {record.encoder} ({record.fingerprint}), and {name} is now another "
            f"({encoder.fingerprint}): give --encoder with the original, or make {owner} again."
        )
    return encoder
