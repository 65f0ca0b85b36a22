"""A classifier's verdict on a clip or a whole recording."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wildear.cores import in_order
from wildear.dsp.types import ArrayAudio, Audio, Floats
from wildear.dsp.windows import cut_windows
from wildear.encoding.encoder import Encoder
from wildear.recognition.classifier import Classifier
from wildear.recognition.hearing import BLOCK_SAMPLES, Cut, Sound, hear
from wildear.recognition.labels.records import BACKGROUND

MUCH_LONGER = 2  # than the clips that it learned from


class Verdict(NamedTuple):
    probabilities: Floats
    channel: int | None
    """The one that decided it. None if there is only one."""
    start: float = 0.0
    """Seconds into the sound of the window that decided it."""


@dataclass(frozen=True)
class Scorer:
    """Of several channels or windows, the one decides in which some class other than background is likeliest."""

    model: Classifier
    encoder: Encoder

    def score(self, sound: Sound, cut: Cut, *, time_expansion: float = 1.0, threads: int = 1) -> Verdict:
        if not self._needs_windows(sound.audio, time_expansion):
            return self._whole(sound, cut, time_expansion, threads)
        return max(self.over_windows(sound, cut, time_expansion=time_expansion, threads=threads), key=self._strength)

    def over_windows(
        self, sound: Sound, cut: Cut, *, time_expansion: float = 1.0, threads: int = 1
    ) -> Iterator[Verdict]:
        def judged(window: tuple[int, Floats]) -> Verdict:
            verdict = self._whole(Sound(ArrayAudio(window[1], sound.audio.rate)), cut, time_expansion, 1)
            return verdict._replace(start=window[0] / sound.audio.rate)

        return in_order(judged, self._windows(sound.audio, time_expansion), threads)

    def _whole(self, sound: Sound, cut: Cut, time_expansion: float, threads: int) -> Verdict:
        heard = hear(self.encoder, self.model.views, sound, cut, time_expansion=time_expansion, threads=threads)
        rows = self.model.probabilities(heard.vectors.reshape(len(heard.channels), -1))
        best = max(map(Verdict, rows, heard.channels), key=self._strength)
        return best if sound.audio.channels > 1 else best._replace(channel=None)

    def _needs_windows(self, audio: Audio, time_expansion: float) -> bool:
        """One call in an hour would be pooled away, and the hour called background."""
        model = self.model
        if BACKGROUND not in model.classes and not model.head.multi_label:
            return False
        longest = MUCH_LONGER * (model.longest or model.window) * time_expansion
        return not isinstance(audio, ArrayAudio) or len(audio.samples) > longest * audio.rate

    def _windows(self, audio: Audio, time_expansion: float) -> Iterator[tuple[int, Floats]]:
        length = max(round(self.model.window * time_expansion * audio.rate), 1)
        return cut_windows(audio.blocks(BLOCK_SAMPLES // audio.channels), length, length, whole_last=True)

    def _strength(self, verdict: Verdict) -> float:
        return float(np.max(verdict.probabilities, where=np.not_equal(self.model.classes, BACKGROUND), initial=0))
