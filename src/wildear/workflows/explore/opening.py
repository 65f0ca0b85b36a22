"""From what a user names to a session."""

import os
from pathlib import Path

from wildear.errors import WildearError
from wildear.recognition.detection.results import Detections
from wildear.recognition.labels.explored import is_store
from wildear.recognition.sites import Clock
from wildear.workflows.explore.searching import StoreSession
from wildear.workflows.explore.session import Session
from wildear.workflows.explore.verifying import DetectionsSession
from wildear.workflows.loading import Model
from wildear.workflows.search import open_index

Place = str | os.PathLike[str]


def open_session(
    source: Place,
    *,
    recordings: Place | None = None,
    encoder: Model | None = None,
    sites: Place | None = None,
    clock: Clock | None = None,
) -> Session:
    """`source` is a store, a folder that `detect` wrote, or one of that folder's tables."""
    path, clock = Path(source), clock or Clock()
    session: Session
    if is_store(path):
        if sites:
            raise WildearError(f"--sites applies to detections, and {path} is a store: leave it out.")
        session = StoreSession(open_index(path), clock, encoder)
    elif Detections.is_at(path.parent if path.is_file() else path):
        session = DetectionsSession(Detections.open(path), clock, sites)
    else:
        raise WildearError(
            f"{path} is neither a store nor a folder of detections: "
            "give one that `wildear embed` or `wildear detect` wrote."
        )
    session.notebook.verdicts()  # a damaged file is named now, and not after the first label
    if recordings is not None:
        session.point_at(Path(recordings))
    return session
