"""What a user can choose when fine-tuning. Nothing here imports PyTorch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wildear.encoding.encoder import Encoder
from wildear.encoding.network import NetworkEncoder
from wildear.encoding.views import View
from wildear.errors import WildearError, require_training
from wildear.learning.transfer.tuning import Rates, Tuning, read_rates

EPOCHS = 10  # enough after a probe; the paper, from a random linear layer, has 50


@dataclass(frozen=True)
class Request:
    tuning: Tuning
    view: View | None
    """None for the speed at which the encoder hears the sound."""
    window: float | None
    group_by: str | None
    selections: bool
    time_expansion: float | None


def tuning_of(
    fine_tune: bool, *, epochs: int | None, learning_rates: Rates | None, mixup: bool, spec_augment: bool
) -> Tuning | None:
    if fine_tune:
        rates = read_rates(learning_rates)
        return Tuning(EPOCHS if epochs is None else epochs, rates, mixup=mixup, spec_augment=spec_augment, gentle=True)
    if epochs is not None or learning_rates is not None or mixup or spec_augment:
        raise WildearError("--epochs, --learning-rates, --mixup and --spec-augment need --fine-tune: add it.")
    return None


def check_options(
    output: str | os.PathLike[str] | None, views: Sequence[View] | None, background: object, cluster: str | None
) -> Path:
    """Return the model's folder."""
    if background is not None or cluster or len(views or ()) > 1:
        raise WildearError(
            "--background, --cluster and several --views apply to probes: leave them or --fine-tune out."
        )
    if output is None:
        raise WildearError("Fine-tuning keeps its checkpoints and its encoder in the model's folder: give an output.")
    return Path(output).absolute()


def tunable(encoder: Encoder) -> NetworkEncoder:
    if not isinstance(encoder, NetworkEncoder):
        raise WildearError(
            f"{encoder.name} has no weights that PyTorch can train: leave out --fine-tune, or give the shipped "
            "encoder, AVES by name or checkpoint, or a HuBERT, wav2vec 2.0 or Whisper model."
        )
    require_training("Fine-tuning")
    return encoder
