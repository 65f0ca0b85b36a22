"""When each recording was made, and whether it can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntFlag, auto

import numpy as np

from wildear.recognition.clock import Clock, unset_clocks
from wildear.recognition.detection.record import Analysed
from wildear.recognition.presence.run import Flags, Integers
from wildear.recordings.metadata import names

DEAD_DB = -90.0  # sixteen-bit sound that moves by one step at most
SATURATED_DB = -2.0  # louder than a sine at full scale
QUIETER_DB = 25.0  # than the survey's median: an unplugged microphone still hisses


class Flag(IntFlag):
    DEAD_MICROPHONE = auto()
    DEAD_CHANNEL = auto()
    VERY_QUIET = auto()
    SATURATED = auto()
    LEVEL_UNKNOWN = auto()
    UNSET_CLOCK = auto()
    NO_START_TIME = auto()
    FAILED_RECORDING = auto()
    UNFINISHED_RUN = auto()
    OVERLAP = auto()
    COPY_AT_ANOTHER_SITE = auto()

    @property
    def words(self) -> str:
        return "; ".join(str(each.name).lower().replace("_", " ") for each in self)


@dataclass(frozen=True)
class Health:
    starts: list[datetime | None]
    """None where there is no believable one."""
    is_heard: Flags
    """Whether it was analysed, and a microphone worked."""
    flags: Integers
    dead_channels: list[tuple[int, int]]
    """Recording and channel."""

    @staticmethod
    def of(recordings: Sequence[Analysed], clock: Clock, dead_db: float) -> "Health":
        starts = _starts(recordings)
        is_unset = np.array(unset_clocks(starts))
        status = np.array([each.status for each in recordings])
        levels = (each.levels_db or [np.nan] for each in recordings)
        quietest, loudest = np.array([(min(each), max(each)) for each in levels]).T
        is_analysed, is_dead, is_live = status == "analysed", loudest <= dead_db, loudest > dead_db
        usual = np.median(loudest[is_live]) if is_live.any() else np.nan
        tests = {
            Flag.DEAD_MICROPHONE: is_dead,
            Flag.DEAD_CHANNEL: is_live & (quietest <= dead_db),
            Flag.VERY_QUIET: is_live & (loudest <= usual - QUIETER_DB),
            Flag.SATURATED: loudest >= SATURATED_DB,
            Flag.LEVEL_UNKNOWN: is_analysed & np.isnan(loudest),
            Flag.UNSET_CLOCK: is_unset,
            Flag.NO_START_TIME: is_analysed & np.array([start is None for start in starts]),
            Flag.FAILED_RECORDING: status == "failed",
            Flag.UNFINISHED_RUN: status == "not analysed",
        }
        dead = [
            (number, channel)
            for number in np.flatnonzero(quietest <= dead_db).tolist()
            for channel, level in enumerate(recordings[number].levels_db)
            if level <= dead_db
        ]
        return Health(
            [
                clock.zoned(start) if start and not unset else None
                for start, unset in zip(starts, is_unset, strict=True)
            ],
            is_analysed & ~is_dead,
            np.sum([holds * int(flag) for flag, holds in tests.items()], axis=0),
            dead,
        )


def _starts(recordings: Sequence[Analysed]) -> list[datetime | None]:
    """A renamed copy began with its original. One that failed began when its name says, in its neighbours' zone."""
    own = [each.start for each in recordings]
    dated = [(each, start) for each, start in zip(recordings, own, strict=True) if start]
    originals = {each.digest: start for each, start in dated if each.digest}
    zones = {each.path.rpartition("/")[0]: start.tzinfo for each, start in dated}
    usual_zone = dated[0][1].tzinfo if dated else None

    def inferred(recording: Analysed) -> datetime | None:
        if recording.status == "analysed":
            # Silent files are alike without being copies.
            return originals.get(recording.digest) if max(recording.levels_db, default=0) > DEAD_DB else None
        folder, _, name = recording.path.rpartition("/")
        named = names.start(name)
        return named and named.replace(tzinfo=named.tzinfo or zones.get(folder, usual_zone))

    return [start or inferred(each) for each, start in zip(recordings, own, strict=True)]
