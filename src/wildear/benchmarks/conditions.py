"""What a benchmark compares, and running its work on every core."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from wildear.cores import available_cores
from wildear.denoising.protocol import Denoiser, denoise_channel
from wildear.dsp.types import Audio, Floats
from wildear.errors import WildearError
from wildear.progress import progress

Conditions = Mapping[str, Sequence[Denoiser]]
"""Each row of the table by name, with one denoiser for each seed that it was trained from."""
Row = dict[str, Any]
Task = TypeVar("Task")


class Untouched:
    """The baseline that leaves the noise in."""

    name = "noisy"

    def stream(self, audio: Audio, *, threads: int) -> Iterator[Floats]:
        return audio.blocks(1 << 20)


def estimates(conditions: Conditions, noisy: Floats, rate: int) -> Iterator[tuple[Row, Floats]]:
    """Yield which model and seed made each denoised sound, and the sound."""
    for name, denoisers in conditions.items():
        for seed, denoiser in enumerate(denoisers):
            estimate = denoise_channel(denoiser, noisy, rate)
            if estimate.shape != noisy.shape or not np.isfinite(estimate).all():
                raise WildearError(f"The model {name} gave NaN, infinity or another length: check it or leave it out.")
            yield {"model": name, "seed": seed}, estimate


def gather(
    description: str, work: Callable[[Task], list[Row]], tasks: Sequence[Task], workers: int | None
) -> pd.DataFrame:
    """The rows of all tasks, in order. Threads share the models, and the heavy steps release the interpreter."""
    rows: list[Row] = []
    with progress(description, len(tasks)) as advance, ThreadPoolExecutor(workers or available_cores()) as pool:
        try:
            for more in pool.map(work, tasks):
                rows += more
                advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
    return pd.DataFrame(rows)
