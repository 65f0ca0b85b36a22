"""Everything that decides what `wildear pretrain` makes. The defaults of the fields are the paper's."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from wildear.learning.settings import Optimiser, Settings, Share, Source, Speed

RANDOM, MFCC_UNITS, NO_TEACHER = "random", "mfcc", "none"
Size = Literal["small", "base", "large"]
HUBERT_ADAM = Optimiser(
    name="adam",
    learning_rate=2e-4,
    schedule="triangle",
    warm_up=0.32,
    betas=(0.9, 0.98),
    eps=1e-6,
    weight_decay=0.01,
    clip_norm=10,
)


class Sound(Source):
    speed: Annotated[float, Field(ge=1 / 256, le=256)] = 1.0
    """As on a tape: 0.1 brings bats into the encoder's band."""
    select: Literal["all", "animals", "random"] = "all"
    """Where `path` is a segment list of AudioSet or VGGSound: its animals, or as many segments drawn at random."""

    @property
    def name(self) -> str:
        return f"{super().name} {self.speed} {self.select}"


class Augment(Settings):
    speed: Speed = 1.0
    """Crops are played up to this many times faster or slower."""
    noisy: Share = 0.0
    """How often the student hears noise that its teacher and units do not."""
    snr_db: tuple[float, float] = (0.0, 25.0)
    colour_db: NonNegativeFloat = 0.0
    """The spread of random equalising, as by another microphone or distance."""
    synthetic: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of made-up calls."""
    synthetic_clips: PositiveInt = 1000


class Recipe(Settings):
    name: str | None = None
    terms: str | None = None
    size: Size = "small"
    dimensions: dict[str, Any] = {}
    """Overrides those of `size`. With `start_from`, only `depth` may change, and keeps that many blocks."""
    start_from: str = RANDOM
    stages: NonNegativeInt = 2
    minutes: PositiveFloat | None = None
    """Of training, over all stages. Takes the place of `steps`, and suits any machine."""
    steps: PositiveInt = 100_000
    """For each stage."""
    batch_seconds: PositiveFloat = 700.0
    """Of sound in a step, over all processes."""
    pass_seconds: PositiveFloat = 87.5
    """About what one process holds at once. Gradients accumulate up to `batch_seconds`."""
    crop_seconds: Annotated[float, Field(ge=0.5, le=20)] = 15.625
    optimiser: Optimiser = HUBERT_ADAM
    seed: NonNegativeInt = 0
    workers: NonNegativeInt | None = None

    units: str = MFCC_UNITS
    """What the first stage clusters: "mfcc", or an encoder."""
    units_layer: NonNegativeInt | None = None
    """Of that encoder. By default, the middle one."""
    inner_layer: NonNegativeInt | None = None
    """Of a stage's network, which the next stage clusters. By default, the middle one."""
    clusters: Annotated[int, Field(ge=2)] = 200
    cluster_starts: PositiveInt = 20
    cluster_share: Share = 0.1
    """Of the sound, which k-means is fitted on. It gets at least five minutes, and at most 2 GB of frames."""
    masked_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Of each batch's crops, which are masked."""
    masked_weight: NonNegativeFloat = 1.0
    unit_width: PositiveInt = 256

    teacher: str = NO_TEACHER
    teacher_layers: list[NonNegativeInt] | None = None
    """For each of the student's blocks, the teacher's layer that it is regressed onto. By default, evenly spread."""
    teacher_weight: NonNegativeFloat = 1.0
    contrast_weight: NonNegativeFloat = 0.0
    """Of telling which two crops, in different noise, come from one recording."""

    sounds: list[Sound] = []
    noise: list[Source] = []
    hours: PositiveFloat | None = None
    """The most that is sampled. By default all, or with `minutes`, six minutes for each."""
    augment: Augment = Augment()
    validation_batches: PositiveInt = 32


def defaults_for(size: Size, *, start_from: str) -> dict[str, Any]:
    """What differs from the paper's base model."""
    if start_from != RANDOM:
        # Its former self holds it in place: on little sound, masked prediction alone forgets more than it learns.
        return _LAPTOP | {
            "stages": 1,
            "crop_seconds": 5,
            "minutes": 10,
            "teacher": start_from,
            "units": start_from,
            "masked_share": 0.25,
            "masked_weight": 0.1,
            "optimiser": HUBERT_ADAM.model_dump() | {"learning_rate": 3e-5, "warm_up": 0.1, "clip_norm": 1},
            "augment": {"noisy": 0.5},
        }
    if size == "small":
        muon = Optimiser(learning_rate=1.5e-3, weight_decay=0.05)
        return _LAPTOP | {"minutes": 30, "unit_width": 128, "optimiser": muon.model_dump()}
    if size == "large":
        optimiser = HUBERT_ADAM.model_dump() | {"warm_up": 32 / 150, "clip_norm": 1}
        return {
            "steps": 150_000,
            "batch_seconds": 450,
            "pass_seconds": 56.25,
            "unit_width": 768,
            "optimiser": optimiser,
        }
    return {}


_LAPTOP = {"batch_seconds": 32, "pass_seconds": 32, "crop_seconds": 2, "cluster_starts": 2, "validation_batches": 12}
