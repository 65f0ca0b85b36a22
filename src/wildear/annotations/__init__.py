"""Annotation tables as events."""

from wildear.annotations.event import Event, gaps
from wildear.annotations.matching import events_beside, events_by_recording, tables_beside
from wildear.annotations.spreadsheet import read_csv, write_csv
from wildear.annotations.tables import read_events
from wildear.annotations.writers import (
    SequenceFile,
    write_audacity,
    write_events_csv,
    write_raven,
    write_raven_sequence,
)

__all__ = [
    "Event",
    "SequenceFile",
    "events_beside",
    "events_by_recording",
    "gaps",
    "read_csv",
    "read_events",
    "tables_beside",
    "write_audacity",
    "write_csv",
    "write_events_csv",
    "write_raven",
    "write_raven_sequence",
]
