"""The windows of a store that are most like a vector."""

from wildear.encoding.search.cache import INDEX_FOLDER
from wildear.encoding.search.hits import Hit
from wildear.encoding.search.index import SearchIndex

__all__ = ["INDEX_FOLDER", "Hit", "SearchIndex"]
