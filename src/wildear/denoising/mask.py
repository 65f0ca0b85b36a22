"""The mask network, run block by block at the recording's own rate."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wildear.denoising.blocks import in_blocks
from wildear.denoising.front_end import FEATURE_REACH, apply_masks, chunks, features, without_offset
from wildear.denoising.grid import CELLS_A_STEP, Grid
from wildear.dsp.types import Audio, Floats
from wildear.models.card import GRAPH_FILE, read_card
from wildear.models.session import resolve_device, shared_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

NETWORK_REACH = 11  # steps on each side that can change a mask
BLOCK_STEPS, BLOCK_FRAMES = 208, 1_250_000  # the most of each: longer blocks waste less on context, but take memory


class MaskDenoiser:
    """It holds no session, so it is cheap to send to a worker."""

    def __init__(self, folder: Path, *, device: str = "auto", block_steps: int = BLOCK_STEPS) -> None:
        self.name = read_card(folder).name
        self.graph = folder.absolute() / GRAPH_FILE
        self.device = "cpu" if device == "auto" else device  # the graph is int8, which is made for processors
        self.block_steps = block_steps

    def stream(self, audio: Audio, *, threads: int) -> Iterator[Floats]:
        grid, session = Grid.at(audio.rate), shared_session(self.graph, device=resolve_device(self.device))
        return in_blocks(
            audio,
            lambda samples, keep: self._denoise(session, samples, keep, grid),
            frames=min(self.block_steps, BLOCK_FRAMES // grid.step) * grid.step,
            reach=(FEATURE_REACH + NETWORK_REACH) * grid.step,
            threads=threads,
        )

    def _denoise(self, session: "InferenceSession", samples: Floats, keep: slice, grid: Grid) -> Floats:
        """Each stage takes only as much of the context as it can reach."""
        padded = without_offset(samples, grid)
        steps = slice(max(keep.start // grid.step - NETWORK_REACH, 0), -(-keep.stop // grid.step) + NETWORK_REACH)
        masks = session.run(None, {"features": features(padded, len(samples), grid, steps)[None]})[0][0]
        first_mask = steps.start * CELLS_A_STEP
        parts = []
        for start, stop in chunks(range(keep.start // grid.cell, -(-keep.stop // grid.cell)), grid):
            sound = padded[start * grid.cell : (stop + 2) * grid.cell]
            parts.append(
                apply_masks(sound, masks[start - first_mask : stop + 1 - first_mask], grid)[grid.cell : -grid.cell]
            )
        return np.concatenate(parts)[: keep.stop - keep.start]
