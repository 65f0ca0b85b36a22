"""The one line that wildear adds to a file's metadata.

It goes where other tools show the software that wrote a file, and in a chunk of its own: they parse the recorder's
comment by its wording and even its position.
"""

from wildear.recordings.metadata.stored import Stored, info_body, info_fields

FLAC_KEY = "WILDEAR"
_PREFIX = "wildear: "
_AIFF_SIGNATURE = b"wldr"


def one_line(note: str) -> str:
    return "".join(character if character.isprintable() else " " for character in note)


def as_chunk(note: str, *, is_wav: bool) -> tuple[bytes, bytes]:
    line = _PREFIX + one_line(note)
    return (b"LIST", info_body([(b"ISFT", line)])) if is_wav else (b"APPL", _AIFF_SIGNATURE + line.encode() + b"\0")


def from_chunk(name: bytes, body: bytes) -> str | None:
    value = b""
    if name == b"LIST":
        value = dict(info_fields(body)).get(b"ISFT", b"")
    elif name == b"APPL" and body.startswith(_AIFF_SIGNATURE):
        value = body[4:].rstrip(b"\0")
    line = value.decode(errors="replace")
    return line.removeprefix(_PREFIX) if line.startswith(_PREFIX) else None


def without_note(name: bytes, body: bytes) -> bytes | None:
    """A chunk's body less any note, or None if nothing else is in it. An editor may have merged two lists."""
    if from_chunk(name, body) is None:
        return body
    others = [(key, value.decode(errors="replace")) for key, value in info_fields(body) if key != b"ISFT"]
    return info_body(others) if others else None


def find_note(stored: Stored) -> str | None:
    notes = [from_chunk(name, body) for name, body in stored.chunks] + list(stored.values(FLAC_KEY.lower()))
    return next((note for note in reversed(notes) if note is not None), None)
