"""The summary of MFCCs that BEANS's classical baselines use. It needs no network."""

from dataclasses import dataclass

from wildear.dsp.mel import beans_mfcc
from wildear.dsp.types import Floats
from wildear.encoding.encoder import Encoder

MFCC = "mfcc"


@dataclass(frozen=True, kw_only=True)
class MfccEncoder(Encoder):
    @staticmethod
    def at(rate: int = 16_000) -> "MfccEncoder":
        return MfccEncoder(
            name=MFCC,
            source=f"{MFCC}@{rate}",
            fingerprint=f"beans-{rate}",
            rate=rate,
            window=3.0,
            longest=10.0,
            band=(20.0, rate / 2),
            frame_rate=rate / int(0.01 * rate),
            frame_width=20,
            statistics=("mean", "deviation", "minimum", "maximum"),
            terms="MIT",
        )

    def encode(self, samples: Floats) -> Floats:
        return beans_mfcc(samples, self.rate)
