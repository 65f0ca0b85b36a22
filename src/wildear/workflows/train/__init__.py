"""From a user's labels to a classifier or a detector."""

from wildear.workflows.train.run import train
from wildear.workflows.train.summary import describe

__all__ = ["describe", "train"]
