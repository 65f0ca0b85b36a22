"""Demucs and CleanUNet on recordings of any rate, level and length."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wildear.denoising.waveform_pieces import run_in_pieces
from wildear.dsp.resampling import resample_blocks
from wildear.dsp.types import Audio, Floats
from wildear.errors import WildearError, warn
from wildear.models.card import CARD_FILE, GRAPH_FILE, read_card
from wildear.models.session import ModelError, resolve_device, shared_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

BLOCK_FRAMES = 1 << 16
# The networks divide by the deviation plus 0.001, which would fade a quiet recording. One below this is raised to it.
LOWEST_DEVIATION = 0.02
# They never met an offset. A mean beyond this many deviations is taken for the recorder's, and removed.
LARGEST_MEAN = 0.25

Process = Callable[[Iterable[Floats]], Iterator[Floats]]


class WaveformDenoiser:
    """Reads the sound twice: for each channel's level, and to denoise it."""

    def __init__(self, folder: Path, *, device: str = "auto") -> None:
        card = read_card(folder)
        if not card.rate:
            raise WildearError(f"{folder / CARD_FILE} does not give the model's rate: copy the model again.")
        self.name, self.rate = card.name, card.rate
        self.graph, self.device = folder.absolute() / GRAPH_FILE, device

    def stream(self, audio: Audio, *, threads: int) -> Iterator[Floats]:
        if audio.rate > self.rate:
            warn(
                f"{self.name} denoises only below {self.rate / 2000:g} kHz, so in a {audio.rate / 1000:g} kHz "
                "recording all above that is kept as it was, noise included: the default model treats the whole band."
            )
        session = self._session(threads)
        mean, deviation = _moments(resample_blocks(audio.blocks(BLOCK_FRAMES), audio.rate, self.rate), audio.channels)
        offset = np.where(np.abs(mean) > LARGEST_MEAN * deviation, mean, 0)
        # Silence has the factor 0, which also undoes whatever the network makes out of nothing.
        factor = np.minimum(deviation / LOWEST_DEVIATION, 1)
        divisor = np.maximum(factor, 1e-6)

        def denoise(blocks: Iterable[Floats]) -> Iterator[Floats]:
            levelled = ((block - offset) / divisor for block in blocks)
            return (block * factor for block in run_in_pieces(session, levelled, deviation / divisor))

        if audio.rate == self.rate:
            return denoise(audio.blocks(BLOCK_FRAMES))
        return _within_band(denoise, audio, self.rate)

    def _session(self, threads: int) -> InferenceSession:
        session = shared_session(self.graph, threads=threads, device=resolve_device(self.device))
        if "hop" not in session.get_modelmeta().custom_metadata_map:
            raise ModelError(f"{self.graph} is not the network that its card describes: copy the model again.")
        return session


def _moments(blocks: Iterable[Floats], channels: int) -> tuple[Floats, Floats]:
    """Each channel's mean and unbiased standard deviation."""
    count, total, squares = 0, np.zeros(channels), np.zeros(channels)
    for block in blocks:
        count += len(block)
        total += block.sum(axis=0, dtype=np.float64)
        squares += np.square(block, dtype=np.float64).sum(axis=0)
    mean = total / max(count, 1)
    variance = np.maximum(squares - total * mean, 0) / max(count - 1, 1)
    return mean.astype(np.float32), np.sqrt(variance).astype(np.float32)


def _within_band(process: Process, audio: Audio, rate: int) -> Iterator[Floats]:
    """Process the sound at another rate. Only the change is resampled back, so what that rate cannot hold stays."""
    # Resampling rounds lengths, and this much silence keeps the change from ending before the sound does.
    slack = np.zeros((math.ceil(rate / audio.rate) + 1, audio.channels), np.float32)

    def changes(blocks: Iterable[Floats]) -> Iterator[Floats]:
        differences = (after - before for before, after in _beside(process, resample_blocks(blocks, audio.rate, rate)))
        return resample_blocks(chain(differences, [slack]), rate, audio.rate)

    return (before + change for before, change in _beside(changes, audio.blocks(BLOCK_FRAMES)))


def _beside(process: Process, blocks: Iterable[Floats]) -> Iterator[tuple[Floats, Floats]]:
    """Pair each stretch of a process's output with the input at the same time. Output beyond the input is dropped."""
    waiting: deque[Floats] = deque()

    def remembered() -> Iterator[Floats]:
        for block in blocks:
            waiting.append(block)
            yield block

    for output in process(remembered()):
        while len(output) and waiting:
            block = waiting.popleft()
            if len(block) > len(output):
                waiting.appendleft(block[len(output) :])
            yield block[: len(output)], output[: len(block)]
            output = output[len(block) :]
