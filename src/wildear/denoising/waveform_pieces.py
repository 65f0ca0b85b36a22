"""Running an exported waveform network over a stream, one overlapping piece at a time."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from wildear.dsp.resampling import fit_length
from wildear.dsp.types import Floats

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# In samples at the model's rate, and multiples of any network's hop.
RECURRENT_ADVANCE = 1 << 16
SEGMENT_ADVANCE = 3 << 15
SEGMENT_LEAD = 7 << 12
SEGMENT_FADE = 1 << 12


class Network:
    """One channel's passage through a graph. This one starts afresh on every piece, as CleanUNet must.

    Pieces are `size` long and start `advance` apart. After the first, a piece's output is used from `lead` on, and
    fades in over `fade`.
    """

    def __init__(self, session: InferenceSession, deviation: float) -> None:
        self.session = session
        self.deviation = np.array([deviation], np.float32)
        metadata = session.get_modelmeta().custom_metadata_map
        self.hop, self.span, self.reach = (int(metadata[key]) for key in ("hop", "span", "reach"))
        self.advance, self.lead, self.fade = SEGMENT_ADVANCE, SEGMENT_LEAD, SEGMENT_FADE
        self.size = self.padded_length(self.advance + self.lead + self.fade + self.span)  # it looks a span ahead

    def count_steps(self, frames: int) -> int:
        return 1 + max(0, math.ceil((frames - self.span) / self.hop))

    def padded_length(self, frames: int) -> int:
        return self.span + self.hop * (self.count_steps(frames) - 1)

    def inputs(self, piece: Floats) -> dict[str, Floats]:
        return {"samples": fit_length(piece, self.padded_length(len(piece))), "deviation": self.deviation}

    def run(self, piece: Floats, *, is_last: bool) -> Floats:
        denoised: Floats = self.session.run(["denoised"], self.inputs(piece))[0]
        return denoised[: len(piece)]


class RecurrentNetwork(Network):
    """Carries Demucs's LSTM along and drops what a piece's edges touch, which gives what the whole file would."""

    def __init__(self, session: InferenceSession, deviation: float) -> None:
        super().__init__(session, deviation)
        # The resampling filters spoil this many steps at each end on the way in, and as many again on the way out.
        self.edge_steps = math.ceil(self.reach / self.hop)
        edge = self.edge_steps * self.hop
        self.advance, self.fade = RECURRENT_ADVANCE, 0
        self.lead = self.hop * math.ceil((edge - self.hop + self.span + self.reach) / self.hop)
        self.size = self.advance + self.lead + 2 * edge - self.hop + self.span
        (shape,) = (each.shape for each in session.get_inputs() if each.name == "state")
        self.state = np.zeros(shape, np.float32)
        self.known = np.zeros((0, shape[-1]), np.float32)

    def run(self, piece: Floats, *, is_last: bool) -> Floats:
        stop = self.count_steps(len(piece)) - (0 if is_last else self.edge_steps)
        carried = {"state": self.state, "known": self.known, "stop": np.array([stop], np.int64)}
        denoised: Floats
        denoised, steps, self.state = self.session.run(
            ["denoised", "steps", "next_state"], self.inputs(piece) | carried
        )
        self.known = steps[self.advance // self.hop :]
        return denoised[: len(piece)]


def run_in_pieces(session: InferenceSession, blocks: Iterable[Floats], deviations: Iterable[float]) -> Iterator[Floats]:
    """Denoise `(frames, channels)` blocks at the model's rate, given each channel's standard deviation."""
    kind = RecurrentNetwork if any(each.name == "state" for each in session.get_inputs()) else Network
    networks = [kind(session, deviation) for deviation in deviations]
    advance, lead, fade = networks[0].advance, networks[0].lead, networks[0].fade
    ramp = np.linspace(0, 1, fade, dtype=np.float32)[:, None]
    handover = None
    for piece, is_last in _overlapping(blocks, networks[0].size, advance):
        channels = zip(networks, np.ascontiguousarray(piece.T), strict=True)
        denoised = np.stack([network.run(channel, is_last=is_last) for network, channel in channels], axis=1)
        used = denoised[0 if handover is None else lead : None if is_last else advance + lead]
        if handover is not None:
            used[:fade] = ramp * used[:fade] + (1 - ramp) * handover
        handover = denoised[advance + lead :][:fade]
        yield used


def _overlapping(blocks: Iterable[Floats], size: int, advance: int) -> Iterator[tuple[Floats, bool]]:
    """Each piece and whether it is the last, which may be shorter."""
    held = None
    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        while len(held) > size:
            yield held[:size], False
            held = held[advance:]
    if held is not None and len(held):
        yield held, True
