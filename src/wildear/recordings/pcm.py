"""Uncompressed samples: bytes to floats and back. Full scale is 1.0, so that whole numbers survive both ways."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wildear.dsp.types import Floats


@dataclass(frozen=True)
class Pcm:
    kind: Literal["i", "u", "f"]
    """Signed, unsigned (8-bit WAV) or floating point."""
    width: int
    """Bytes a sample."""
    order: Literal["<", ">"] = "<"
    spare_bits: int = 0
    """Low bits that stay zero, as with 20-bit samples in three bytes."""

    @property
    def name(self) -> str:
        """As libsndfile calls it."""
        if self.kind == "f":
            return "FLOAT" if self.width == 4 else "DOUBLE"
        if self.width == 1:
            return "PCM_U8" if self.kind == "u" else "PCM_S8"
        return f"PCM_{8 * self.width}"

    def decode(self, data: bytes) -> Floats:
        if self.width == 3:
            # Overlapping 32-bit views, each with one byte of its neighbour masked off, beat shuffling bytes.
            padded = b"\0" + data if self.order == "<" else data + b"\0"
            return to_floats(np.ndarray(len(data) // 3, f"{self.order}i4", padded, strides=(3,)) & np.int32(-256))
        return to_floats(np.frombuffer(data, f"{self.order}{self.kind}{self.width}"))

    def quantize(self, samples: Floats) -> NDArray[Any]:
        """Round to the nearest step and clip. Three-byte samples come back in the low bytes of an int32."""
        if self.kind == "f":
            return samples.astype(f"f{self.width}", copy=False)
        full_scale = 2 ** (8 * self.width - 1 - self.spare_bits)
        # The highest 32-bit step is beyond float32, where it would round up and wrap.
        steps: NDArray[Any] = np.multiply(samples, full_scale, dtype=np.float64 if self.width == 4 else np.float32)
        np.rint(steps, out=steps)
        np.clip(steps, -full_scale, full_scale - 1, out=steps)
        if self.spare_bits:
            steps *= 2**self.spare_bits
        if self.kind == "u":
            steps += 128
        return steps.astype(f"{self.kind}{4 if self.width == 3 else self.width}")

    def encode(self, samples: Floats) -> bytes:
        values = self.quantize(samples).ravel()
        if self.width != 3:
            return values.astype(values.dtype.newbyteorder(self.order), copy=False).tobytes()
        packed = np.empty((len(values), 3), np.uint8)
        for column, shift in enumerate((0, 8, 16) if self.order == "<" else (16, 8, 0)):
            packed[:, column] = values >> shift
        return packed.tobytes()


ENCODINGS = {
    pcm.name: pcm for pcm in (Pcm("u", 1), Pcm("i", 1), Pcm("i", 2), Pcm("i", 3), Pcm("i", 4), Pcm("f", 4), Pcm("f", 8))
}


@dataclass(frozen=True)
class PcmFormat:
    rate: int
    channels: int
    pcm: Pcm

    @property
    def frame_bytes(self) -> int:
        return self.channels * self.pcm.width


def to_floats(values: NDArray[Any]) -> Floats:
    """Scale samples of any NumPy type to a new float32 array."""
    with np.errstate(over="ignore", invalid="ignore"):  # the reader reports samples that are not finite
        floats = values.astype(np.float32)
    if values.dtype.kind == "u":
        floats -= 128
    if values.dtype.kind != "f":
        floats *= 2.0 ** (1 - 8 * values.itemsize)
    return floats
