"""Detections by hour and by day, beside the time that was listened to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np

from wildear.recognition.groups import Indices
from wildear.workflows.explore.catalogue import Catalogue

STEP_SECONDS = 900  # every zone's hours, and nearly every survey day, begin on a quarter of an hour
MOST_DAYS = 1500  # beyond which the days without sound are left out


def activity(catalogue: Catalogue, rows: Indices) -> dict[str, Any]:
    """An hour or a day with no minutes had no recording, which is not the same as no call."""
    by_hour, by_day = _minutes_recorded(catalogue)
    dated = rows[~np.isnat(catalogue.times[rows])]
    hours = Counter(catalogue.hours[dated].astype(int).tolist())
    days = Counter(catalogue.days[dated].tolist())
    calendar = sorted({*by_day, *days})
    if calendar and (calendar[-1] - calendar[0]).days < MOST_DAYS:
        calendar = list(map(date.fromordinal, range(calendar[0].toordinal(), calendar[-1].toordinal() + 1)))
    first = catalogue.clock.day_starts.seconds // 3600
    return {
        "total": len(rows),
        "undated": len(rows) - len(dated),
        "hours": [
            {"name": f"{hour:02}:00", "count": hours[hour], "minutes": by_hour.get(hour, 0.0)}
            for hour in ((first + step) % 24 for step in range(24))
        ],
        "days": [{"name": day.isoformat(), "count": days[day], "minutes": by_day.get(day, 0.0)} for day in calendar],
    }


def days_recorded(catalogue: Catalogue) -> list[set[date]]:
    """Each recording's survey days."""
    return [{day for _, day, _ in _stretches(catalogue, number)} for number in range(len(catalogue.entries))]


def _minutes_recorded(catalogue: Catalogue) -> tuple[dict[int, float], dict[date, float]]:
    by_hour: dict[int, float] = defaultdict(float)
    by_day: dict[date, float] = defaultdict(float)
    for number in range(len(catalogue.entries)):
        for hour, day, seconds in _stretches(catalogue, number):
            by_hour[hour] += seconds / 60
            by_day[day] += seconds / 60
    return by_hour, by_day


def _stretches(catalogue: Catalogue, number: int) -> Iterator[tuple[int, date, float]]:
    entry, start, clock = catalogue.entries[number], catalogue.starts[number], catalogue.clock
    done, seconds = 0.0, entry.duration / entry.time_expansion
    while start and done < seconds:
        time = clock.local(start, done)
        step = STEP_SECONDS - (time.minute * 60 + time.second) % STEP_SECONDS
        yield time.hour, (time - clock.day_starts).date(), min(step, seconds - done)
        done += step
