"""From crops to what the student, the teacher and the units each need. Loader processes run this."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from wildear.dsp.mel import kaldi_mfcc, whisper_features
from wildear.dsp.salience import salience
from wildear.dsp.types import Floats
from wildear.encoding.front_ends import FRAME_RATE, RATE, network_input
from wildear.learning.encoder.crops import Cropper
from wildear.learning.loop import Batch
from wildear.models.card import ModelCard

MASK_STARTS, MASK_SPAN, LEAST_SPANS = 0.08, 10, 2


def draw_mask(frames: int, random: Generator) -> NDArray[np.bool_]:
    """Spans may overlap, so they cover a little over half of the frames."""
    places = max(frames - MASK_SPAN + 1, 1)
    count = min(max(int(MASK_STARTS * frames + random.random()), LEAST_SPANS), places)
    mask = np.zeros(frames, bool)
    for start in random.choice(places, count, replace=False):
        mask[start : start + MASK_SPAN] = True
    return mask


@dataclass(frozen=True)
class Batches:
    cropper: Cropper
    seconds: float
    masked_share: float
    student: ModelCard
    teacher: ModelCard | None
    units: ModelCard | None
    """None for MFCCs."""
    with_partners: bool

    def __call__(self, random: Generator) -> Batch:
        """The crops with a `mask` come first in `inputs`, and any partners last."""
        crops = self.cropper.crops(self.seconds, random, alike=self.with_partners)
        clean = [crop.samples for crop in crops]
        heard = [self.cropper.as_heard(crop, random) for crop in crops]
        masked = max(round(self.masked_share * len(crops)), 1)
        frames = len(clean[0]) * FRAME_RATE // RATE + 1
        batch = {"mask": torch.from_numpy(np.stack([draw_mask(frames, random) for _ in range(masked)]))}
        if self.with_partners:
            heard += [self.cropper.partner(crop, random) for crop in crops]
        batch["inputs"] = _inputs(self.student, heard)
        if self.with_partners:
            is_mel = self.student.architecture == "whisper"
            levels = batch["inputs"].numpy() if is_mel else map(whisper_features, heard)
            batch["salience"] = _stack(salience(each[::2]) for each in levels)
        if self.teacher:
            batch["teacher"] = _inputs(self.teacher, clean)
        if not self.units:
            batch["units"] = _stack(kaldi_mfcc(samples)[::2] for samples in clean[:masked])
        elif self.units != self.teacher:
            batch["units"] = _inputs(self.units, clean[:masked])
        return batch


def _inputs(card: ModelCard, crops: Iterable[Floats]) -> Tensor:
    return _stack(network_input(card.architecture, card.dimensions, samples) for samples in crops)


def _stack(arrays: Iterable[Floats]) -> Tensor:
    return torch.from_numpy(np.stack(list(arrays)))
