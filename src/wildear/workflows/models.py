"""What can be loaded by name."""

from typing import Any

from wildear.models.card import CARD_FILE, read_card
from wildear.models.catalogue import DEFAULT, DEFAULT_FOLDER, GATE, PUBLISHED, PUBLISHED_RATE
from wildear.workflows.loading import is_complete

COLUMNS = ("name", "architecture", "rate", "status", "terms", "description")


def list_models() -> list[dict[str, Any]]:
    """One row a model. `rate` is None if it runs at any; `status` is `built in`, `cached` or `not cached`."""
    rows: list[tuple[Any, ...]] = []
    if (DEFAULT_FOLDER / CARD_FILE).is_file():
        card = read_card(DEFAULT_FOLDER)
        rows.append(
            (DEFAULT, card.architecture, card.rate, "built in", card.terms, "The network that ships with wildear")
        )
    rows.append((GATE, "gate", None, "built in", "MIT", "A spectral gate that needs no training"))
    for model in PUBLISHED.values():
        status = "cached" if is_complete(model.folder) else "not cached"
        rows.append((model.name, model.architecture, PUBLISHED_RATE, status, model.terms, model.description))
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]
