"""Names and counts in messages."""

from collections.abc import Iterable

_SHOWN = 3


def some(names: Iterable[object]) -> str:
    distinct = list(dict.fromkeys(map(str, names)))
    more = f" and {len(distinct) - _SHOWN} more" if len(distinct) > _SHOWN else ""
    return ", ".join(distinct[:_SHOWN]) + more
