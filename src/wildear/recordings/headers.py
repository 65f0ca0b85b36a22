"""The chunk that describes the samples: `fmt ` in WAV, `COMM` in AIFF."""

import struct

from wildear.recordings.chunks import pack
from wildear.recordings.pcm import Pcm, PcmFormat

_INTEGER, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_FMT = struct.Struct("<HHIIHH")  # coding, channels, rate, bytes a second, bytes a frame, bits
_COMM = struct.Struct(">HIHHQ")  # channels, frames, bits, and the rate's exponent and mantissa
_UNIT_EXPONENT = 16383 + 63  # at this exponent, the mantissa of an 80-bit float is its value
_AIFC_VERSION = bytes.fromhex("a2805140")


def is_extensible(fmt: bytes) -> bool:
    return len(fmt) >= 40 and int.from_bytes(fmt[:2], "little") == _EXTENSIBLE


def parse_fmt(body: bytes) -> PcmFormat | None:
    """Return None unless the samples are plainly uncompressed."""
    if len(body) < _FMT.size:
        return None
    coding, channels, rate, _, frame_bytes, bits = _FMT.unpack_from(body)
    width = (bits + 7) // 8
    if is_extensible(body):
        valid_bits, _, coding = struct.unpack_from("<HIH", body, 18)
        bits = valid_bits if 8 <= valid_bits <= bits else bits
    if not channels or frame_bytes != channels * width:
        return None
    if coding == _FLOAT and width in (4, 8):
        return PcmFormat(rate, channels, Pcm("f", width))
    if coding == _INTEGER and 1 <= width <= 4:
        return PcmFormat(rate, channels, Pcm("u" if width == 1 else "i", width, spare_bits=8 * width - bits))
    return None


def parse_comm(body: bytes, form: bytes) -> PcmFormat | None:
    """Return None unless the samples are plainly uncompressed."""
    if len(body) < _COMM.size:
        return None
    channels, _, bits, exponent, mantissa = _COMM.unpack_from(body)
    if not channels or exponent > _UNIT_EXPONENT:
        return None
    rate = round(mantissa * 2.0 ** (exponent - _UNIT_EXPONENT))
    coding = body[18:22].lower() if form == b"AIFC" else b"none"
    width = (bits + 7) // 8
    if coding in (b"fl32", b"fl64"):
        return PcmFormat(rate, channels, Pcm("f", int(coding[2:]) // 8, ">"))
    if coding in (b"none", b"twos", b"sowt", b"in24", b"in32") and 1 <= width <= 4:
        return PcmFormat(rate, channels, Pcm("i", width, "<" if coding == b"sowt" else ">", 8 * width - bits))
    return None


def wav_header(sound: PcmFormat, frames: int) -> bytes:
    """The chunks that describe new WAV audio."""
    is_float = sound.pcm.kind == "f"
    sizes = sound.rate * sound.frame_bytes, sound.frame_bytes, 8 * sound.pcm.width
    body = _FMT.pack(_FLOAT if is_float else _INTEGER, sound.channels, sound.rate, *sizes)
    return pack(b"fmt ", body + b"\0\0") + fact_chunk(frames) if is_float else pack(b"fmt ", body)


def fact_chunk(frames: int) -> bytes:
    return pack(b"fact", min(frames, 0xFFFFFFFF).to_bytes(4, "little"))


def aiff_header(sound: PcmFormat, frames: int) -> tuple[bytes, bytes]:
    """The form, and the chunks that describe new big-endian AIFF audio."""
    shift = 64 - sound.rate.bit_length()
    bits = 8 * sound.pcm.width
    body = _COMM.pack(sound.channels, frames, bits, _UNIT_EXPONENT - shift, sound.rate << shift)
    if sound.pcm.kind != "f":
        return b"AIFF", pack(b"COMM", body, "big")
    return b"AIFC", pack(b"FVER", _AIFC_VERSION, "big") + pack(b"COMM", body + b"fl%d\0\0" % bits, "big")
