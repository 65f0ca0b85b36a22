"""Everything that decides what `wildear adapt` makes."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from wildear.learning.settings import Optimiser, Settings, Share, Source, Speed


class Remix(Settings):
    snr_db: tuple[float, float] = (-8.0, 10.0)
    faint_noise: Share = 0.0
    """How often the noise is up to 15 dB fainter still."""
    noise_only: Share = 0.15
    call_only: Share = 0.0
    """With this or `faint_noise`, a student also learns to keep what noise is left in its targets."""
    second_call: Share = 0.0
    second_noise: Share = 0.35
    scene_change: Share = 0.15
    reverberation: Share = 0.5
    repeat: Share = 0.3
    """How often a short call is repeated, and not padded."""
    call_speed: Speed = 1.15
    """Calls are played up to this many times faster or slower."""
    noise_speed: Speed = 1.2
    vary: Share = 0.4
    """Scales the chances of random equalising, swelling, trimming and drier reverberation."""


# Held-out remixes are plain, and as loud as the paper's benchmark.
HELD_OUT_REMIX = Remix.model_validate(
    dict.fromkeys(Remix.model_fields, 0) | {"snr_db": (-5, 10), "call_speed": 1, "noise_speed": 1}
)
# Nobody cuts out a moment of noise alone.
CUT_OUT_REMIX = {"noise_only": 0, "call_only": 0.6, "snr_db": (5, 25), "second_call": 0, "reverberation": 0.2}


class Recipe(Settings):
    name: str | None = None
    terms: str | None = None
    architecture: Literal["mask", "dns48", "dns64", "cleanunet"] = "mask"
    dimensions: dict[str, Any] = {}
    start_from: str = "default"
    """A model, or "random"."""
    teacher: str = "default"
    """A model, "gate", "noisereduce", or "none" for the noisy recordings themselves."""
    time_scaled_teacher: bool = False
    rounds: PositiveInt = 3
    minutes: PositiveFloat = 10.0
    steps: list[PositiveInt] | None = None
    """For each round. Takes the place of `rounds` and `minutes`, and makes a run repeatable."""
    seed: NonNegativeInt = 0
    workers: NonNegativeInt | None = None

    calls: list[Source] = []
    noise: list[Source] = []
    impulses: list[Source] = []
    noise_from_gaps: bool = False
    hours: PositiveFloat | None = None
    """The most that is sampled from the calls, and from the noise. By default, six minutes a minute of training."""
    select_clear: bool = True
    """Favour excerpts where the teacher had little to remove."""
    favour_loudest: Annotated[float, Field(ge=1)] = 60.0
    """With `select_clear`, how much likelier the call with the best SNR is than the worst: its target is the truest."""
    calls_dominate: bool = False
    """The recordings are known to be mostly call, so the gate steps in where a teacher removes much more than it."""
    synthetic_calls: Share = 0.03
    medleys: Share = 0.0
    """Of the synthetic calls, those that are songs of unlike syllables."""
    synthetic_noise: Share = 0.35
    synthetic_clips: PositiveInt = 150

    rates: dict[Annotated[int, Field(ge=1000, le=500_000)], PositiveFloat] = {}
    """Each rate's share of the batches. By default, the recordings' own."""
    example_seconds: list[PositiveFloat] = [1.0, 2.0, 4.0, 4.0, 4.0, 8.0]
    cut_outs: Share = 0.0
    """The share of batches that are calls cut out with no margin, so that there is no noise floor to hear."""
    batch_seconds: PositiveFloat = 32.0
    validation_examples: PositiveInt = 96
    remix: Remix = Remix()
    loss: Literal["snr", "l1", "l1+stft"] = "snr"
    faint_weight: NonNegativeFloat = 0.0
    """Of the loss on a call's faint edges. It also keeps noise that a teacher let through, more in every round.

    If it is not given and the starting mask network is the teacher, `ADAPTING_DEFAULTS` apply.
    """
    faint_excess: Share = 0.0
    """How much noise that is left around a call counts in that loss, beside what is missing from the call."""
    noise_only_weight: NonNegativeFloat = 0.3
    """Of an example without a call, in the `snr` loss. More leaves fewer call-like scraps of noise."""
    optimiser: Optimiser = Optimiser()
    last_optimiser: Optimiser | None = None
    """For a last round that is far longer than the others, and so needs a lower rate and more decay."""

    @property
    def round_count(self) -> int:
        return len(self.steps) if self.steps else self.rounds

    @model_validator(mode="after")
    def check(self) -> Self:
        if max(self.synthetic_calls, self.synthetic_noise) == 1 or not self.example_seconds or self.steps == []:
            raise ValueError("synthetic shares must be under 1, and example_seconds and steps must not be empty")
        return self


# A mask network that teaches itself without these shaves more off its calls in every round.
ADAPTING_DEFAULTS = {"faint_weight": 0.3, "faint_excess": 0.2}


def defaults_for(architecture: str) -> dict[str, Any]:
    """What differs from the defaults above, which are the mask network's."""
    if architecture == "mask":
        return {}
    return {
        "start_from": "random",
        "rounds": 1,
        "rates": {16000: 1.0},
        "example_seconds": [2.0],
        "batch_seconds": 8.0,
        "validation_examples": 16,
        "loss": "l1+stft" if architecture == "cleanunet" else "l1",
        "optimiser": Optimiser(name="adam", learning_rate=3e-4, schedule="cyclic", weight_decay=0, clip_norm=10),
    }
