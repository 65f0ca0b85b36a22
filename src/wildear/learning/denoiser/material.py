"""What a run learns from: each round's targets, and the noise and impulse responses that they are remixed with."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator

from wildear.denoising.gate import Gate
from wildear.denoising.grid import HIGHEST_RATE, Grid, apparent_rate
from wildear.dsp.metrics import energy
from wildear.dsp.mixing import equalise, peak_normalise
from wildear.dsp.resampling import resample
from wildear.dsp.synthetic_calls import synthetic_call, synthetic_medley
from wildear.dsp.synthetic_noise import synthetic_noise
from wildear.dsp.types import Floats
from wildear.errors import WildearError, warn
from wildear.learning.corpus import Clip, Excerpt, Pool, Spot, favour_loudest, store
from wildear.learning.denoiser.recipe import Recipe
from wildear.learning.denoiser.stretches import call_free
from wildear.learning.denoiser.targets import ALREADY_CLEAN_DB, Teacher, call_spots, plain, removed_db
from wildear.learning.pieces import Piece

SYNTHETIC = "<synthetic>"
EXCERPT_SECONDS = 4
NOISE_HOP_SECONDS = 2
LEAST_NOISE_SECONDS = 2.0
PADDING_LEVEL = 0.004  # of the peak; collections pad short noises with silence


@dataclass
class Material:
    folder: Path
    recipe: Recipe
    calls: list[Piece]
    noise: list[Piece]
    """If empty, noise is found between the calls."""
    impulses: list[Piece]
    _noise_so_far: list[Excerpt] = field(default_factory=list, init=False)

    @cached_property
    def rates(self) -> dict[int, float]:
        """Each training rate's share of the batches."""
        if self.recipe.rates:
            return self.recipe.rates
        seconds: Counter[int] = Counter()
        for piece in self.calls:
            seconds[round(self._heard_rate(piece))] += round(piece.seconds * 1000)
        return dict(seconds.most_common(4))

    def call_pools(self, shelf: str, teacher: Teacher) -> tuple[Pool, Pool]:
        """Targets to train on, and held-out ones."""
        excerpts = store(self.folder, shelf, self.calls, lambda piece: self._targets(piece, teacher))
        if not excerpts:
            raise WildearError(
                "No calls were found: the teacher heard none clearly above the noise. "
                "Add recordings with louder calls, or try --teacher gate."
            )
        if self.recipe.select_clear:
            excerpts = favour_loudest(excerpts, self.recipe.favour_loudest)
        return self._pools(excerpts, self.calls, self.synthetic_calls, self.recipe.synthetic_calls)

    def noise_pools(self, shelf: str, teacher: Teacher) -> tuple[Pool, Pool]:
        if self.noise:
            excerpts = store(self.folder, "noise", self.noise, self._given_noise)
        else:
            # Earlier rounds' noise stays. Else a student that kept some would never meet it as noise again.
            self._noise_so_far += store(self.folder, shelf, self.calls, lambda piece: self._found_noise(piece, teacher))
            excerpts = self._noise_so_far
        seconds = sum({each.file: each.frames / apparent_rate(each.rate) for each in excerpts}.values())
        if seconds < LEAST_NOISE_SECONDS:
            cause = "that is not digital silence" if self.noise else "free of calls, so an animal may never pause"
            raise WildearError(
                f"No noise was found: there is only {seconds:.1f} s {cause}. "
                "Give --noise a folder of recordings from the site without animals."
            )
        return self._pools(excerpts, self.noise or self.calls, self._synthetic_noise, self.recipe.synthetic_noise)

    def impulse_pool(self) -> Pool:
        def clips(piece: Piece) -> list[Clip]:
            return [Clip(samples, piece.rate, [Spot(0)], piece.source.name) for samples in piece.readable()]

        return Pool(self.folder, store(self.folder, "impulses", self.impulses, clips), _weights(self.impulses))

    @cached_property
    def synthetic_calls(self) -> list[Excerpt]:
        def make(frames: int, rate: int, random: Generator) -> Floats:
            is_medley = self.recipe.medleys and random.random() < self.recipe.medleys
            return (synthetic_medley if is_medley else synthetic_call)(frames, rate, random)

        return self._synthesise("synthetic calls", make, 5, 1) if self.recipe.synthetic_calls else []

    @cached_property
    def _synthetic_noise(self) -> list[Excerpt]:
        return self._synthesise("synthetic noise", synthetic_noise, 12, 3) if self.recipe.synthetic_noise else []

    def _synthesise(
        self, shelf: str, make: Callable[[int, int, Generator], Floats], seconds: int, thin: int
    ) -> list[Excerpt]:
        def clips(number: int) -> list[Clip]:
            samples = make(
                seconds * HIGHEST_RATE, HIGHEST_RATE, np.random.default_rng([self.recipe.seed, thin, number])
            )
            return [Clip(samples, HIGHEST_RATE, [Spot(int(np.abs(samples).argmax()))], SYNTHETIC)]

        return store(self.folder, shelf, range(-(-self.recipe.synthetic_clips // thin)), clips)

    def _pools(self, real: list[Excerpt], pieces: list[Piece], made: list[Excerpt], share: float) -> tuple[Pool, Pool]:
        """Held-out sound is never synthetic. If all that was found lies on one side, it serves for both."""
        weights = _weights(pieces)
        training = [each for each in real if not each.held_out] or real
        held_out = [each for each in real if each.held_out]
        if not held_out:
            warn("There was too little sound to hold any out, so the scores flatter the model: add recordings.")
        weights[SYNTHETIC] = sum(weights[source] for source in {each.source for each in training}) * share / (1 - share)
        return Pool(self.folder, training + made, weights), Pool(self.folder, held_out or real, weights)

    def _heard_rate(self, piece: Piece) -> float:
        return apparent_rate(piece.rate) if self.recipe.architecture == "mask" else piece.rate

    def _recorded(self, piece: Piece) -> list[tuple[Floats, int]]:
        """The piece as its teacher gets it, and its rate."""
        rate = piece.rate if self.recipe.architecture == "mask" else max(self.rates)
        recorded = [resample(peak_normalise(samples), piece.rate, rate) for samples in piece.readable()]
        if lowest := piece.source.lowest_hz:
            recorded = [equalise(samples, rate, [lowest / 2, lowest], [-50, 0]) for samples in recorded]
        return [(samples, rate) for samples in recorded if len(samples)]

    def _targets(self, piece: Piece, teacher: Teacher) -> list[Clip]:
        clips = []
        for recorded, rate in self._recorded(piece):
            target = teacher(recorded, rate)
            if self.recipe.calls_dominate and energy(target) < 0.6 * energy(recorded):
                gated = plain(Gate())(recorded, rate)
                target = gated if energy(gated) > 0.8 * energy(recorded) else target
            heard = apparent_rate(rate)
            spots = call_spots(target, recorded, int(EXCERPT_SECONDS * heard), select_clear=self.recipe.select_clear)
            # A teacher shaves faint endings off. A recording that hardly needs one teaches the student to keep them.
            is_clean = self.recipe.select_clear and removed_db(target, recorded) > ALREADY_CLEAN_DB
            versions = [target, recorded] if is_clean else [target]
            clips += [Clip(samples, heard, spots, piece.source.name, piece.held_out) for samples in versions]
        return clips

    def _found_noise(self, piece: Piece, teacher: Teacher) -> list[Clip]:
        return [
            _noise_clip(call_free(recorded, teacher(recorded, rate), Grid.at(rate)), apparent_rate(rate), piece)
            for recorded, rate in self._recorded(piece)
        ]

    def _given_noise(self, piece: Piece) -> list[Clip]:
        # Noise is slowed down or sped up by as much as the first piece of calls is.
        usual = self.calls[0] if not self.recipe.rates else None
        rate = piece.rate * (self._heard_rate(usual) / usual.rate if usual else 1)
        clips = []
        for samples in piece.readable():
            sounding = np.flatnonzero(np.abs(samples - np.median(samples)) > PADDING_LEVEL * np.abs(samples).max())
            clips.append(_noise_clip(samples[sounding[0] : sounding[-1] + 1], rate, piece))
        return clips


def _weights(pieces: list[Piece]) -> dict[str, float]:
    return {piece.source.name: piece.source.weight for piece in pieces}


def _noise_clip(samples: Floats, rate: float, piece: Piece) -> Clip:
    hop = int(NOISE_HOP_SECONDS * rate)
    centres = range(min(len(samples), hop) // 2, len(samples), hop)
    weight = min(len(samples) / hop, 1)
    return Clip(samples, rate, [Spot(centre, weight) for centre in centres], piece.source.name, piece.held_out)
