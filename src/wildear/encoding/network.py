"""The encoder of a model folder: AVES, Whisper, the shipped one, or one that a user pretrained."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wildear.dsp.salience import salience
from wildear.dsp.types import Floats
from wildear.encoding.encoder import Encoder
from wildear.encoding.front_ends import FRAME_RATE, RATE, network_input
from wildear.encoding.pooling import Pooling
from wildear.errors import WildearError
from wildear.models.card import EXACT_GRAPH_FILE, GRAPH_FILE, WEIGHTS_FILE, read_card
from wildear.models.session import check_device, resolve_device, shared_session
from wildear.recordings.identity import content_digest

WINDOW, LONGEST = 3.0, 10.0
BAND = (50.0, RATE / 2)
MOST_POOLED_BLOCKS = 4
SHORTEST_FAST_WAVEFORM = RATE // 2  # over fewer frames, rounding errors do not average out


@dataclass(frozen=True, kw_only=True)
class NetworkEncoder(Encoder):
    """Its graphs take `inputs`, a batch of one, and give `layer_0` to `layer_<depth>` as `(1, frames, width)`."""

    folder: Path
    architecture: str
    dimensions: dict[str, Any]
    layers: tuple[int, ...]
    with_spectrum: bool
    """Whether the frames begin with the mel bands themselves."""
    device: str
    """As it was asked for. On a cluster, only a worker knows whether it has a GPU."""

    @staticmethod
    def open(folder: Path, *, source: str, pooling: Pooling, precision: str, device: str) -> "NetworkEncoder":
        card = read_card(folder)
        if card.kind != "encoder":
            raise WildearError(f"{folder} holds a model of kind {card.kind!r}: give an encoder.")
        if missing := [name for name in (GRAPH_FILE, EXACT_GRAPH_FILE, WEIGHTS_FILE) if not (folder / name).is_file()]:
            raise WildearError(f"{folder} has no {missing[0]}: copy the model again.")
        layers = pooled_layers(card.dimensions["depth"]) if pooling == "layers" else (card.dimensions["depth"],)
        with_spectrum = pooling == "layers" and card.architecture == "whisper"
        check_device(device)
        return NetworkEncoder(
            name=card.name,
            source=source,
            fingerprint=content_digest(folder / WEIGHTS_FILE)[:12],
            rate=RATE,
            window=card.window or WINDOW,
            longest=card.settings.get("longest", LONGEST),
            band=BAND,
            frame_rate=FRAME_RATE,
            frame_width=len(layers) * card.dimensions["width"] + with_spectrum * card.dimensions.get("bands", 80),
            statistics=("mean", "deviation") if pooling == "layers" else ("mean",),
            pooling=pooling,
            precision=precision,
            terms=card.terms,
            folder=folder,
            architecture=card.architecture,
            dimensions=card.dimensions,
            layers=layers,
            with_spectrum=with_spectrum,
            device=device,
        )

    def encode(self, samples: Floats) -> Floats:
        inputs, layers = self.run(samples, self.layers)
        if self.with_spectrum:
            layers.insert(0, inputs[::2])
        return np.concatenate(layers, axis=1)

    def emphasis(self, samples: Floats, frames: Floats) -> Floats | None:
        """Calls count for more than the pauses between them, so a vector says what called and not how often."""
        if self.pooling == "last":
            return None
        if self.with_spectrum:
            return salience(frames[:, : self.dimensions.get("bands", 80)])
        return salience(network_input("whisper", {}, samples)[::2][: len(frames)])

    def run(self, samples: Floats, layers: tuple[int, ...]) -> tuple[Floats, list[Floats]]:
        """The network's input, and the `(frames, width)` outputs of these layers."""
        device = resolve_device(self.device)
        is_fast = self.precision == "fast" and device == "cpu"  # a GPU gains nothing from the int8 graph
        is_fast &= self.architecture != "hubert" or len(samples) >= SHORTEST_FAST_WAVEFORM
        session = shared_session(self.folder / (GRAPH_FILE if is_fast else EXACT_GRAPH_FILE), device=device)
        inputs = network_input(self.architecture, self.dimensions, samples)
        outputs = session.run([f"layer_{layer}" for layer in layers], {"inputs": inputs[None]})
        return inputs, [output[0] for output in outputs]


def pooled_layers(depth: int) -> tuple[int, ...]:
    """Layer 0 and up to four blocks, evenly spread and ending with the last."""
    return tuple(sorted({round(depth * step / MOST_POOLED_BLOCKS) for step in range(MOST_POOLED_BLOCKS + 1)}))
