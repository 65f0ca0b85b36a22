"""Start times in file names."""

import re
from datetime import UTC, datetime, timedelta

from wildear.recordings.metadata.timestamps import zone

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH_DAY = r"(?P<month>\d\d)(?P<day>\d\d)"
_SHORT_DATE = r"(?P<year>\d\d)" + _MONTH_DAY
_MINUTE = r"(?P<hour>\d\d)(?P<minute>\d\d)"
_SECOND = _MINUTE + r"(?P<second>\d\d)"
_FRACTION_AND_ZONE = (
    r"(?:(?:\.|_(?=\d{3}(?!\d)))(?P<fraction>\d{1,6})(?![\dA-Ya-z]))?"
    r"(?P<zone>Z(?![A-Za-z])|[+-]\d{1,4}(?![\dA-Za-z]|\.\d))?"
)
# The surest first. Each is a whole run of digits, so that serial numbers do not pass for dates.
_PATTERNS = [
    re.compile(rf"(?<!\d){pattern}(?!\d)")
    for pattern in (
        # One Frontier Labs firmware writes a space for a leading zero.
        rf"{_YEAR}(?P<month>[ \d]\d)(?P<day>[ \d]\d)[T_$ -]?{_SECOND}{_FRACTION_AND_ZONE}",
        rf"{_YEAR}[-_.](?P<month>\d\d)[-_.](?P<day>\d\d)[T_ -]"
        rf"(?P<hour>\d\d)[-_.:]?(?P<minute>\d\d)[-_.:]?(?P<second>\d\d){_FRACTION_AND_ZONE}",
        rf"\d+\.{_SHORT_DATE}{_SECOND}",  # SoundTrap
        rf"{_SHORT_DATE}[_-]{_SECOND}",
        # At the very start of a name, these last four digits are as likely to be a take number.
        rf"(?<=_){_SHORT_DATE}_{_MINUTE}",
        rf"{_MINUTE}-(?P<day>\d\d)(?P<month>\d\d){_YEAR}",
    )
]
# Early AudioMoths: Unix time from 2016 on, or a clock that was never set.
_HEXADECIMAL = re.compile(r"(5[7-9A-F][\dA-F]{6}|[67][\dA-F]{7}|0{8})\.WAV")


def start(name: str) -> datetime | None:
    """The result is naive unless the name gives its zone."""
    if match := _HEXADECIMAL.fullmatch(name):
        return datetime.fromtimestamp(int(match[1], 16), UTC)
    times = (_time(match.groupdict()) for pattern in _PATTERNS for match in pattern.finditer(name))
    return next(filter(None, times), None)


def _time(parts: dict[str, str | None]) -> datetime | None:
    year, month, day, hour, minute, second = (
        int(parts.get(key) or 0) for key in ("year", "month", "day", "hour", "minute", "second")
    )
    microsecond = int((parts.get("fraction") or "").ljust(6, "0"))
    ends_day = (hour, minute, second) == (24, 0, 0)
    try:
        time = datetime(year + 2000 * (year < 100), month, day, 0 if ends_day else hour, minute, second, microsecond)
    except ValueError:
        return None
    time += timedelta(days=ends_day)
    offset = parts.get("zone")
    if not offset:
        return time
    if offset == "Z":
        return time.replace(tzinfo=UTC)
    if len(offset) % 2 == 0:  # "-9" is a misspelt offset, or the number of a part that starts later
        return None
    return time.replace(tzinfo=zone(offset[0], int(offset[1:3]), int(offset[3:] or 0)))
