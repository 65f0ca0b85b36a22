"""The survey's clock: local time, the day that a moment belongs to, and recorders whose clock was never set."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from wildear.errors import WildearError, warn
from wildear.recognition.labels.wording import some
from wildear.recordings.metadata.timestamps import zone as fixed_zone

_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-])(\d\d?)(?::?(\d\d))?", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3])(?::([0-5]\d)(?::00)?)?")
_DAY = timedelta(days=1)
_RESETS = (datetime(1980, 1, 1), datetime(2000, 1, 1))  # where clocks begin, besides 1970


@dataclass(frozen=True)
class Clock:
    zone: tzinfo | None = None
    """Where the survey took place. Without it, times stay as the recorders wrote them."""
    day_starts: timedelta = timedelta()
    recorder_zone: tzinfo | None = None
    """Of the times that state none. Without it they are never converted."""

    @staticmethod
    def of(timezone: str | None = None, day_starts: str = "00:00", recorder_timezone: str | None = None) -> "Clock":
        if not (match := _TIME_OF_DAY.fullmatch(str(day_starts).strip())):
            raise WildearError(f"A day cannot start at {day_starts!r}: give a time from 00:00 to 23:59, such as 12:00.")
        start = timedelta(hours=int(match[1]), minutes=int(match[2] or 0))
        return Clock(_zone(timezone), start, _zone(recorder_timezone))

    def zoned(self, time: datetime) -> datetime:
        """A recorder's time, with its zone if it has one or the user gave one."""
        if time.tzinfo or not self.recorder_zone:
            return time
        return time.replace(tzinfo=self.recorder_zone)

    def local(self, time: datetime, seconds: float = 0.0) -> datetime:
        """What a clock at the site showed, `seconds` after a recorder's `time`. It is naive."""
        time, later = self.zoned(time), timedelta(seconds=seconds)
        if not time.tzinfo:
            return time + later
        return (time.astimezone(UTC) + later).astimezone(self.zone or time.tzinfo).replace(tzinfo=None)

    def day(self, time: datetime, seconds: float = 0.0) -> date:
        """The date on which that moment's survey day began, so that a night is named after its evening."""
        return (self.local(time, seconds) - self.day_starts).date()

    def check(self, starts: Iterable[datetime]) -> None:
        """Stop unless these times can share a calendar, and say which clock it follows where that may surprise."""
        zones = {self.zoned(start).tzinfo for start in starts}
        names = sorted({str(each or "unknown") for each in zones})
        if self.zone is None and len(names) > 1:
            raise WildearError(
                f"The recordings' times are in different zones ({some(names)}), so their days do not line up: "
                "give the survey's own with --timezone, such as Europe/Lisbon."
            )
        if self.zone is None and UTC in zones:
            warn("Days and hours are in UTC, as the recorders' clocks were: give --timezone for local time.")
        if self.zone is not None and None in zones:
            warn(
                "Times that state no zone are taken as they read, as local time: "
                "if those clocks were set to another zone, name it with --recorder-timezone."
            )


def unset_clocks(starts: Sequence[datetime | None]) -> list[bool]:
    """Which of a survey's start times cannot be true: 1970, the future, or the year after a reset to 1980 or 2000."""
    times = [start and start.replace(tzinfo=None) for start in starts]
    known = [time for time in times if time]
    spans = [(datetime.min, datetime(1972, 1, 1)), (datetime.now(UTC).replace(tzinfo=None) + _DAY, datetime.max)]
    for reset in _RESETS:
        first, before, soon = reset - _DAY, reset - 365 * _DAY, reset + 31 * _DAY
        # An archive from that year began later in it, or runs on from the year before.
        if any(first <= time < soon for time in known) and not any(before <= time < first for time in known):
            spans.append((first, reset + 366 * _DAY))
    return [time is not None and any(low <= time <= high for low, high in spans) for time in times]


def _zone(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    name = str(name).strip()
    if name.upper() in ("UTC", "GMT", "Z"):
        return UTC
    if match := _OFFSET.fullmatch(name):
        if fixed := fixed_zone(match[1], int(match[2]), int(match[3] or 0)):
            return fixed
    elif key := {each.casefold(): each for each in available_timezones()}.get(name.casefold().replace(" ", "_")):
        return ZoneInfo(key)
    raise WildearError(f"There is no time zone {name!r}: give one such as Europe/Lisbon, or an offset such as UTC-3.")
