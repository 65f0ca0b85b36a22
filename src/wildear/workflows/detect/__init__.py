"""From recordings, or a store, to tables of events."""

from wildear.workflows.detect.events import find_events

__all__ = ["find_events"]
