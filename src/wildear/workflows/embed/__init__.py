"""From recordings to a store of vectors."""

from wildear.workflows.embed.run import embed, embed_rows, open_store

__all__ = ["embed", "embed_rows", "open_store"]
