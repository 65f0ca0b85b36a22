"""What every encoder offers. A new kind of encoder defines `encode`, and inherits the rest."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import chain, islice
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from wildear.cores import count_workers, in_order, single_threaded_blas
from wildear.dsp.arrays import as_audio
from wildear.dsp.types import Audio, Floats
from wildear.dsp.windows import cut_windows
from wildear.encoding.pooling import Pooling, Statistic, Summary
from wildear.encoding.views import PLAIN, View
from wildear.errors import WildearError

SHORTEST_HOP = 0.005  # seconds, as the encoder hears them
LONGEST_WINDOW = 3600
SECONDS_A_TURN = 20  # of sound that a thread takes at once, so that handing it over costs little
Result = TypeVar("Result")


class Window(NamedTuple):
    start: float
    """Seconds into the recording, as a player shows them, whatever the view."""
    end: float
    channel: int
    samples: Floats
    """As the encoder hears them."""


@dataclass(frozen=True, kw_only=True)
class Encoder(ABC):
    """Sound in, vectors out. Each window is heard alone, so nothing else can change its vector.

    An encoder holds only paths and numbers: it is cheap to send to another process, which loads its network once.
    """

    name: str
    source: str
    """What `load_encoder` finds it by: a name, or an absolute path."""
    fingerprint: str
    """Changes with the weights."""
    rate: int
    window: float
    """Seconds in a window, unless the caller chooses."""
    longest: float
    """Seconds that it hears at once. Longer sound is heard in pieces, and their frames are pooled together."""
    band: tuple[float, float]
    """The lowest and highest hertz that it tells apart."""
    frame_rate: float
    frame_width: int
    statistics: tuple[Statistic, ...]
    pooling: Pooling = "layers"
    precision: str = "exact"
    terms: str = ""

    @abstractmethod
    def encode(self, samples: Floats) -> Floats:
        """`(frames, frame_width)` for one sample to `longest` seconds at `rate`. Safe to call from several threads."""

    def emphasis(self, samples: Floats, frames: Floats) -> Floats | None:
        """How much each of the frames of these samples counts in their pooled vector. None if all count alike."""
        return None

    @property
    def width(self) -> int:
        return self.frame_width * len(self.statistics)

    def embed(
        self,
        samples: ArrayLike,
        rate: float,
        *,
        window: float | None = None,
        hop: float | None = None,
        slow: float | None = None,
        speed_up: float | None = None,
        denoise: bool = False,
        workers: int | None = None,
    ) -> Floats:
        """One vector a window: `(windows, width)`, or `(windows, channels, width)` for `(frames, channels)`.

        Window `n` starts at `n * hop` seconds, and the last may be shorter than the others. `hop` defaults to
        `window`, and both are real seconds, however the sound is slowed or sped up.
        """
        audio, view = as_audio(samples, rate), View.of(slow=slow, speed_up=speed_up, denoise=denoise)
        threads = count_workers(workers)
        with single_threaded_blas():
            windows = self.windows(audio, view, window=window, hop=hop, threads=threads)
            vectors = np.stack([vector for _, vector in self.map_windows(self.vector, windows, threads)])
        return vectors.reshape(-1, *np.shape(samples)[1:], self.width)

    def embed_clip(
        self,
        samples: ArrayLike,
        rate: float,
        *,
        slow: float | None = None,
        speed_up: float | None = None,
        denoise: bool = False,
    ) -> Floats:
        """One vector for sound of any length: `(width,)`, or `(channels, width)` for `(frames, channels)`."""
        view = View.of(slow=slow, speed_up=speed_up, denoise=denoise)
        with single_threaded_blas():
            return self.pooled(as_audio(samples, rate), view).reshape(*np.shape(samples)[1:], self.width)

    def frames(self, samples: ArrayLike, rate: float) -> Floats:
        """`(frames, frame_width)`, about `frame_rate` a second, or `(frames, channels, frame_width)`."""
        audio = as_audio(samples, rate)
        with single_threaded_blas():
            pieces = [self.encode(each.samples) for each in self.windows(audio, window=self.longest)]
        channels = [np.concatenate(pieces[channel :: audio.channels]) for channel in range(audio.channels)]
        return np.stack(channels, axis=1).reshape(-1, *np.shape(samples)[1:], self.frame_width)

    def spacing(self, view: View, window: float | None, hop: float | None) -> tuple[float, float]:
        """The window and the hop in real seconds, with their defaults filled in."""
        window = self.window * view.speed if window is None else window
        hop = window if hop is None else hop
        shortest = SHORTEST_HOP * view.speed
        for name, seconds in (("window", window), ("hop", hop)):
            if not round(shortest, 9) <= seconds <= LONGEST_WINDOW * view.speed:
                raise WildearError(
                    f"A {name} of {seconds:g} s is not possible: give {shortest:g} to {LONGEST_WINDOW * view.speed:g}."
                )
        return round(float(window), 9), round(float(hop), 9)  # as a user would type them

    def windows(
        self,
        audio: Audio,
        view: View = PLAIN,
        *,
        window: float | None = None,
        hop: float | None = None,
        time_expansion: float = 1.0,
        whole_last: bool = False,
        threads: int = 1,
    ) -> Iterator[Window]:
        """Each window of each channel, in order of time. Sound of any length, however short, has at least one."""
        window, hop = self.spacing(view, window, hop)
        a_second = self.rate / view.speed
        blocks = view.hear(audio, self.rate, time_expansion=time_expansion, threads=threads)
        cut = cut_windows(blocks, round(window * a_second), hop * a_second, whole_last=whole_last)
        first = next(cut, (0, np.zeros((1, audio.channels), np.float32)))  # resampling can leave nothing
        for start, samples in chain([first], cut):
            begin, end = (round(frame / a_second * time_expansion, 6) for frame in (start, start + len(samples)))
            yield from (Window(begin, end, channel, samples[:, channel]) for channel in range(audio.channels))

    def map_windows(
        self, function: Callable[[Floats], Result], windows: Iterator[Window], threads: int
    ) -> Iterator[tuple[Window, Result]]:
        """Each window with what `function` makes of its samples, in order, on several threads."""

        def turns() -> Iterator[list[Window]]:
            size = 1  # grows, so that a short clip still uses every thread
            while turn := list(islice(windows, size)):
                yield turn
                size = min(size + 1, math.ceil(SECONDS_A_TURN * self.rate / len(turn[0].samples)))

        return chain.from_iterable(
            in_order(lambda turn: [(each, function(each.samples)) for each in turn], turns(), threads)
        )

    def vector(self, samples: Floats) -> Floats:
        """The pooled vector of one channel at `rate`."""
        return self._summary(samples).vector

    def pooled(self, audio: Audio, view: View = PLAIN, *, time_expansion: float = 1.0, threads: int = 1) -> Floats:
        """`(channels, width)` over the whole of `audio`, in memory that does not grow with it."""
        window = self.longest * view.speed
        windows = self.windows(audio, view, window=window, time_expansion=time_expansion, threads=threads)
        totals: dict[int, Summary] = {}
        for each, summary in self.map_windows(self._summary, windows, threads):
            totals[each.channel] = totals[each.channel].merge(summary) if each.channel in totals else summary
        return np.stack([total.vector for total in totals.values()])

    def _summary(self, samples: Floats) -> Summary:
        # A piece counts by its samples, so that padding has no weight even where a network needs it.
        size = round(self.longest * self.rate)
        pieces = (samples[start : start + size] for start in range(0, len(samples), size))
        encoded = ((piece, self.encode(piece)) for piece in pieces)
        summaries = (
            Summary.of(frames, self.statistics, weight=len(piece), emphasis=self.emphasis(piece, frames))
            for piece, frames in encoded
        )
        return reduce(Summary.merge, summaries)
