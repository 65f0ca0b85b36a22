"""From one example of a sound to the windows of a store that are most like it."""

from wildear.workflows.search.query import Query
from wildear.workflows.search.run import open_index, search, search_rows

__all__ = ["Query", "open_index", "search", "search_rows"]
