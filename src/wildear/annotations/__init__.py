"""Annotation tables as events."""

from wildear.annotations.event import Event, gaps
from wildear.annotations.matching import events_by_recording, tables_beside
from wildear.annotations.spreadsheet import read_csv, write_csv
from wildear.annotations.tables import read_events

__all__ = ["Event", "events_by_recording", "gaps", "read_csv", "read_events", "tables_beside", "write_csv"]
