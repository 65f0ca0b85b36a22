"""The models that load by name."""

from dataclasses import dataclass
from pathlib import Path

from wildear.models.download import cache_folder

DEFAULT = "default"
GATE = "gate"
DEFAULT_FOLDER = Path(__file__).parent / "shipped" / "denoiser-2"
FIRST_DENOISER = "wildear-denoiser-1"
"""Stores and classifiers with a denoised view hold what it heard, so views keep it whatever the default is."""
SHIPPED_DENOISERS = {
    DEFAULT: DEFAULT_FOLDER,
    "wildear-denoiser-2": DEFAULT_FOLDER,
    FIRST_DENOISER: DEFAULT_FOLDER.with_name("denoiser-1"),
}
SHIPPED_ENCODER = "wildear-encoder-1"
"""Stores and classifiers know it by this name, so a better one must get another."""
SHIPPED_ENCODER_FOLDER = DEFAULT_FOLDER.with_name("encoder")
PUBLISHED_RATE = 16_000
NON_COMMERCIAL = "CC BY-NC 4.0 (non-commercial use only)"
UNKNOWN_TERMS = "Those of the checkpoint it was converted from"


@dataclass(frozen=True)
class Published:
    """A PyTorch checkpoint on its authors' server."""

    name: str
    architecture: str
    description: str
    terms: str
    url: str
    checksum: str | None  # None: its authors publish none

    @property
    def folder(self) -> Path:
        """Where the converted model is kept."""
        return cache_folder() / "models" / self.name

    @property
    def checkpoint(self) -> Path:
        return cache_folder() / "downloads" / self.url.rsplit("/", 1)[-1]


PUBLISHED = {
    model.name: model
    for model in (
        Published(
            name="biodenoising-dns48",
            architecture="dns48",
            description="Demucs trained on animal calls (Earth Species Project)",
            terms=NON_COMMERCIAL,
            url="https://storage.googleapis.com/esp-public-files/biodenoising/model-16kHz-dns48.th",
            checksum=None,
        ),
        Published(
            name="dns48",
            architecture="dns48",
            description="Demucs trained on speech (Meta)",
            terms=NON_COMMERCIAL,
            url="https://dl.fbaipublicfiles.com/adiyoss/denoiser/dns48-11decc9d8e3f0998.th",
            checksum="sha256:11decc9d8e3f0998",
        ),
        Published(
            name="dns64",
            architecture="dns64",
            description="A wider Demucs trained on speech (Meta)",
            terms=NON_COMMERCIAL,
            url="https://dl.fbaipublicfiles.com/adiyoss/denoiser/dns64-a7761ff99a7d5bb6.th",
            checksum="sha256:a7761ff99a7d5bb6",
        ),
        Published(
            name="cleanunet",
            architecture="cleanunet",
            description="CleanUNet trained on speech (NVIDIA)",
            terms="MIT",
            url="https://github.com/NVIDIA/CleanUNet/raw/main/exp/DNS-large-full/checkpoint/pretrained.pkl",
            checksum=None,
        ),
    )
}
NAMES = (*SHIPPED_DENOISERS, GATE, *PUBLISHED)


def _aves(name: str, stem: str, heard: str) -> Published:
    return Published(
        name=name,
        architecture="hubert",
        description=f"{heard} (Earth Species Project)",
        terms="MIT",
        url=f"https://storage.googleapis.com/esp-public-files/{stem}.torchaudio.pt",
        checksum=None,
    )


PUBLISHED_ENCODERS = {
    model.name: model
    for model in (
        _aves("aves-core", "ported_aves/aves-base-core", "AVES on 153 h of everyday sound"),
        _aves("aves-bio", "ported_aves/aves-base-bio", "AVES on core and animal sound, 360 h"),
        _aves("aves-nonbio", "ported_aves/aves-base-nonbio", "AVES on core and random sound, 360 h"),
        _aves("aves-all", "ported_aves/aves-base-all", "AVES on 5,054 h of all kinds of sound"),
        _aves("birdaves-biox-base", "birdaves/birdaves-biox-base", "AVES on bio and Xeno-canto"),
        _aves("birdaves-biox-large", "birdaves/birdaves-biox-large", "Large AVES on bio and Xeno-canto"),
        _aves("birdaves-bioxn-large", "birdaves/birdaves-bioxn-large", "Large AVES on bio, Xeno-canto and iNaturalist"),
    )
}
