"""Whether an encoder can hear what stands out in some recordings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from wildear.annotations.event import Event
from wildear.encoding.encoder import Encoder
from wildear.encoding.views import View


def check_band(
    encoder: Encoder,
    view: View,
    recordings: Sequence[Path],
    *,
    events: Mapping[Path, Sequence[Event]] | None = None,
    time_expansion: float | None = None,
) -> None:
    """Stop, and name the option that would help, if most of the sound lies outside the encoder's band."""
