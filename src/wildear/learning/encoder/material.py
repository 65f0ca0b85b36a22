"""What pretraining learns from, stored at the encoder's rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wildear.dsp.mel import whisper_features
from wildear.dsp.resampling import resample
from wildear.dsp.salience import salience
from wildear.dsp.synthetic_calls import synthetic_call
from wildear.dsp.synthetic_noise import synthetic_noise
from wildear.dsp.types import Floats
from wildear.encoding.front_ends import ONE_FRAME, RATE
from wildear.errors import WildearError
from wildear.learning.corpus import Clip, Excerpt, Pool, Spot, store
from wildear.learning.encoder.recipe import Recipe, Sound
from wildear.learning.pieces import Piece
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import expansion_of

SYNTHETIC = "<synthetic>"
SYNTHETIC_SECONDS, SYNTHETIC_NOISES = 6, 100
PIECES_A_FILE = 16
MEL_HOP = 160


@dataclass(frozen=True)
class Pools:
    training: Pool
    held_out: Pool
    noise: Pool
    seconds: float


@dataclass(frozen=True)
class Material:
    folder: Path
    recipe: Recipe
    sounds: list[Piece]
    noise: list[Piece]

    def prepare(self) -> Pools:
        recipe, augment = self.recipe, self.recipe.augment
        real = self._store("sounds", self.sounds)
        training, held_out = [each for each in real if not each.held_out], [each for each in real if each.held_out]
        if not training or not held_out:
            raise WildearError("The recordings are nearly all silent or unreadable: give others.")
        weights = {piece.source.name: piece.source.weight for piece in self.sounds}
        if set(weights.values()) == {1}:  # no source is favoured, so every second is as likely as any other
            weights = dict.fromkeys(weights, 0.0)
            for excerpt in real:
                weights[excerpt.source] += excerpt.weight
        weights[SYNTHETIC] = sum(weights.values()) * augment.synthetic / (1 - augment.synthetic)
        calls = self._synthesise(is_noise=False, count=augment.synthetic_clips if augment.synthetic else 0)
        noise = self._store("noise", self.noise)
        if augment.noisy or recipe.contrast_weight:
            noise += self._synthesise(is_noise=True, count=SYNTHETIC_NOISES)
        return Pools(
            Pool(self.folder, training + calls, weights),
            Pool(self.folder, held_out, weights),
            Pool(self.folder, noise, {piece.source.name: piece.source.weight for piece in self.noise}),
            sum({(each.file, each.offset): each.frames for each in training}.values()) / RATE,
        )

    def _store(self, shelf: str, pieces: list[Piece]) -> list[Excerpt]:
        def clips(group: Sequence[Piece]) -> list[Clip]:
            return [
                self._clip(resample(samples, piece.rate * _speed(piece), RATE), piece.source.name, piece.held_out)
                for piece in group
                for samples in piece.readable()
            ]

        groups = [pieces[start : start + PIECES_A_FILE] for start in range(0, len(pieces), PIECES_A_FILE)]
        return store(self.folder, shelf, groups, clips)

    def _synthesise(self, *, is_noise: bool, count: int) -> list[Excerpt]:
        def clips(number: int) -> list[Clip]:
            random = np.random.default_rng([self.recipe.seed, is_noise, number])
            samples = (synthetic_noise if is_noise else synthetic_call)(SYNTHETIC_SECONDS * 2 * RATE, 2 * RATE, random)
            # The pitches suit 32 kHz, and many lie above the band unless they are slowed.
            return [self._clip(resample(samples, 2 * RATE * random.uniform(0.6, 1), RATE), SYNTHETIC, False)]

        return store(self.folder, "synthetic noise" if is_noise else "synthetic calls", range(count), clips)

    def _clip(self, samples: Floats, source: str, held_out: bool) -> Clip:
        """With about a spot for each crop's length, most of them where something calls."""
        if len(samples) < ONE_FRAME or not samples.any():
            return Clip(samples, RATE, [], source)
        crops = len(samples) / RATE / self.recipe.crop_seconds
        count = math.ceil(crops)
        running = np.cumsum(salience(whisper_features(samples)))
        centres = np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1]) * MEL_HOP
        return Clip(samples, RATE, [Spot(centre, crops / count) for centre in centres.tolist()], source, held_out)


def _speed(piece: Piece) -> float:
    """As `embed` does, a time-expanded file first gets its true speed back."""
    asked = piece.source.speed if isinstance(piece.source, Sound) else 1.0
    return asked * expansion_of(open_recording(piece.path, quiet=True))
