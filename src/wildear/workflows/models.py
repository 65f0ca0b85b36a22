"""What can be loaded by name."""

from pathlib import Path
from typing import Any

from wildear.models.card import CARD_FILE, read_card
from wildear.models.catalogue import (
    DEFAULT,
    DEFAULT_FOLDER,
    FIRST_DENOISER,
    GATE,
    PUBLISHED,
    PUBLISHED_ENCODERS,
    PUBLISHED_RATE,
    SHIPPED_DENOISERS,
    SHIPPED_ENCODER,
    SHIPPED_ENCODER_FOLDER,
    Published,
)
from wildear.workflows.encoder_folders import converted_hub_folders, holds
from wildear.workflows.loading import is_complete

COLUMNS = ("name", "kind", "architecture", "rate", "status", "terms", "description")
Row = tuple[Any, ...]


def list_models() -> list[dict[str, Any]]:
    """One row a model. `rate` is None if it runs at any; `status` is `built in`, `cached` or `not cached`."""
    rows = [
        *_from_card(DEFAULT_FOLDER, DEFAULT, "built in", "wildear-denoiser-2, which ships with wildear"),
        *_from_card(SHIPPED_DENOISERS[FIRST_DENOISER], None, "built in", "Its teacher, and the one in denoised views"),
        (GATE, "denoiser", "gate", None, "built in", "MIT", "A spectral gate that needs no training"),
        *(_published(model, "denoiser", is_complete(model.folder)) for model in PUBLISHED.values()),
        *_from_card(SHIPPED_ENCODER_FOLDER, SHIPPED_ENCODER, "built in", "The default encoder"),
        ("mfcc", "encoder", "mfcc", PUBLISHED_RATE, "built in", "MIT", "Summaries of MFCCs, which need no training"),
        *(_published(model, "encoder", holds(model.folder)) for model in PUBLISHED_ENCODERS.values()),
    ]
    for folder in converted_hub_folders():
        rows += _from_card(folder, None, "cached", "From Hugging Face")
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


def _from_card(folder: Path, name: str | None, status: str, description: str) -> list[Row]:
    if not (folder / CARD_FILE).is_file():
        return []
    card = read_card(folder)
    return [(name or card.name, card.kind, card.architecture, card.rate, status, card.terms, description)]


def _published(model: Published, kind: str, is_cached: bool) -> Row:
    status = "cached" if is_cached else "not cached"
    return model.name, kind, model.architecture, PUBLISHED_RATE, status, model.terms, model.description
