"""What stores and models note of the encoder that their vectors came from."""

from dataclasses import asdict, dataclass

from wildear.encoding.encoder import Encoder
from wildear.encoding.pooling import Pooling
from wildear.encoding.views import View


@dataclass(frozen=True)
class EncoderRecord:
    """Enough to load the same encoder again, and to notice that it has changed."""

    encoder: str
    fingerprint: str
    pooling: Pooling
    precision: str

    @staticmethod
    def of(encoder: Encoder) -> "EncoderRecord":
        return EncoderRecord(encoder.source, encoder.fingerprint, encoder.pooling, encoder.precision)


@dataclass(frozen=True)
class StoreSettings(EncoderRecord):
    width: int
    window: float | None
    """Real seconds. None if each row is an annotated call."""
    hop: float | None
    speed: float
    denoise: bool

    @property
    def view(self) -> View:
        return View(self.speed, self.denoise)

    @property
    def selections(self) -> bool:
        return self.window is None

    def differences(self, other: "StoreSettings") -> list[str]:
        """In words, as `window 3.0, not 5.0`. The same encoder at another path is no difference."""
        ours, theirs = asdict(self), asdict(other)
        if self.fingerprint != other.fingerprint or (self.width != other.width and self.pooling == other.pooling):
            return [f"the encoder {self.encoder} ({self.fingerprint}), not {other.encoder} ({other.fingerprint})"]
        if self.selections != other.selections:
            return ["annotated calls, not windows" if self.selections else "windows, not annotated calls"]
        if self.view != other.view:
            return [f"the view {self.view}, not {other.view}"]
        names = ("pooling", "precision", "window", "hop")
        return [f"{name} {ours[name]}, not {theirs[name]}" for name in names if ours[name] != theirs[name]]
