"""From recordings, or their annotated calls, to a table of labels."""

from wildear.workflows.classify.run import Labelled, classify, classify_rows

__all__ = ["Labelled", "classify", "classify_rows"]
