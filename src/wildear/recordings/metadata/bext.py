"""Broadcast WAV's `bext` chunk."""

import re
from datetime import datetime

from wildear.recordings.metadata.stored import Stored, text
from wildear.recordings.metadata.timestamps import parse_timestamp

_ORIGINATOR, _DATE_AND_TIME, _VERSION, _LOUDNESS = slice(256, 288), slice(320, 338), slice(346, 348), slice(412, 422)
_NOT_MEASURED = b"\xff\x7f" * 5
_EDITORS = re.compile(r"nuendo|cubase|wavelab|pro ?tools|reaper|logic pro|adobe|audacity|izotope|sound forge", re.I)


def start(stored: Stored) -> datetime | None:
    """The clock time at origination. The count of samples since midnight is often an unrelated timecode."""
    body = stored.chunk(b"bext")
    # An editor stamps the time of the export, which says nothing about the recording.
    if _EDITORS.search(text(body[_ORIGINATOR])):
        return None
    match = re.fullmatch(r"(\d{4}).(\d\d).(\d\d)(\d\d).(\d\d).(\d\d)", text(body[_DATE_AND_TIME]))
    return parse_timestamp("{}-{}-{}T{}:{}:{}".format(*match.groups())) if match else None


def without_loudness(body: bytes) -> bytes:
    """Blank the loudness figures of version 2, which do not hold for changed audio."""
    if len(body) < _LOUDNESS.stop or int.from_bytes(body[_VERSION], "little") < 2:
        return body
    return body[: _LOUDNESS.start] + _NOT_MEASURED + body[_LOUDNESS.stop :]
