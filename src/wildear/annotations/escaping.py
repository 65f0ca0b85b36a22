"""Text that stays text in a spreadsheet, and one cell in a table that has no quoting."""

import re
from numbers import Real
from typing import Any

# Text that already begins with apostrophes gets one more, so that reading can always take one off.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_TO_SYMBOLS = str.maketrans("\t\n\r", "␉␊␍")
_FROM_SYMBOLS = str.maketrans("␉␊␍", "\t\n\r")


def guard(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if value is None or (not isinstance(value, str) and isinstance(value, float | int | Real)):  # the last is slow
        return value
    return f"'{value}" if _FORMULA.match(str(value)) else value


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def escape(text: str) -> str:
    """One cell between tabs. Raven and Audacity know no quoting, so tabs and line breaks become their symbols."""
    cell: str = guard(text.translate(_TO_SYMBOLS))
    return '"' + cell.replace('"', '""') + '"' if cell.lstrip().startswith('"') else cell


def unescape(cell: str) -> str:
    return unguard(cell) if cell.isascii() else unguard(cell).translate(_FROM_SYMBOLS)
