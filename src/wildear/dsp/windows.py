"""The one windowing: a stream of blocks to windows on a fixed grid."""

from collections.abc import Iterable, Iterator

import numpy as np

from wildear.dsp.types import Floats


def cut_windows(
    blocks: Iterable[Floats], length: int, hop: float, *, whole_last: bool = False
) -> Iterator[tuple[int, Floats]]:
    """Yield each window of `length` frames with its first frame. `hop` may be fractional, and does not drift.

    Sound that no whole window reaches makes a last, shorter one. With `whole_last`, that one is moved back
    instead, to be as long as the others.
    """
    held = np.empty(0, np.float32)
    origin = count = covered = 0  # `held` begins at frame `origin`
    for block in blocks:
        held = np.concatenate([held, block]) if len(held) else block
        end = origin + len(held)
        while (start := round(count * hop)) + length <= end:
            yield start, held[start - origin : start - origin + length]
            count, covered = count + 1, start + length
        kept = max(end - length, origin)
        held, origin = held[kept - origin :], kept
    start, end = round(count * hop), origin + len(held)
    if end > max(start, covered):
        start = origin if whole_last else start
        yield start, held[start - origin :]
