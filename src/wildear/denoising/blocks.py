"""Running a function of bounded reach over sound of any length, in bounded memory and without seams."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from wildear.cores import in_order
from wildear.dsp.types import Audio, Floats

BlockFunction = Callable[[Floats, slice], Floats]
"""Takes one channel of a block with its context, and returns the part that the slice names, processed."""


def with_context(blocks: Iterable[Floats], reach: int) -> Iterator[tuple[list[Floats], slice]]:
    """Yield each block between `reach` frames of its neighbours, and where in those parts the block lies."""
    remaining = iter(blocks)
    before: list[Floats] = []
    block = next(remaining, None)
    while block is not None:
        following = next(remaining, None)
        after = [] if following is None else [following[:reach]]
        lead = sum(map(len, before))
        yield [*before, block, *after], slice(lead, lead + len(block))
        before, block = [block[-reach:].copy()], following


def in_blocks(audio: Audio, function: BlockFunction, *, frames: int, reach: int, threads: int) -> Iterator[Floats]:
    """Apply `function` to each channel of each block of `frames`. Reading and writing overlap with the work."""

    def run(parts: list[Floats], keep: slice, channel: int) -> Floats:
        return function(np.concatenate([part[:, channel] for part in parts]), keep)

    tasks = (
        (parts, keep, channel)
        for parts, keep in with_context(audio.blocks(frames), reach)
        for channel in range(audio.channels)
    )
    results = in_order(lambda task: run(*task), tasks, threads)
    while channels := list(islice(results, audio.channels)):
        yield channels[0][:, None] if len(channels) == 1 else np.stack(channels, axis=1)
