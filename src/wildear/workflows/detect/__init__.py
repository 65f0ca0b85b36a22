"""From recordings, or a store, to tables of events."""

from wildear.workflows.detect.events import find_events
from wildear.workflows.detect.run import Choices, detect, detect_rows, open_detections

__all__ = ["Choices", "detect", "detect_rows", "find_events", "open_detections"]
