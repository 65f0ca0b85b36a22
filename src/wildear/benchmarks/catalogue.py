"""The paper's data that has a public address and a checksum, both as its `biodenoising-datasets` code lists them."""

from dataclasses import dataclass

from wildear.errors import WildearError


@dataclass(frozen=True)
class Archive:
    url: str
    md5: str

    @property
    def name(self) -> str:
        return self.url.rsplit("/", 1)[-1]


@dataclass(frozen=True)
class Dataset:
    name: str
    role: str
    """benchmark, calls or noise"""
    description: str
    archives: tuple[Archive, ...]


def _zenodo(record: int, md5s: dict[str, str]) -> tuple[Archive, ...]:
    return tuple(Archive(f"https://zenodo.org/record/{record}/files/{name}", md5) for name, md5 in md5s.items())


DATASETS = {
    each.name: each
    for each in (
        Dataset(
            "biodenoising-validation",
            "benchmark",
            "Clean calls and noises of the Biodenoising benchmark (Miron et al. 2024)",
            (
                Archive(
                    "https://zenodo.org/records/13736465/files/biodenoising_validation_1.0.zip",
                    "05648b477b73f0e71cf98441a98630ef",
                ),
            ),
        ),
        Dataset(
            "gibbons",
            "calls",
            "Annotated recordings of gibbons (Jeantet and Dufourq 2023)",
            _zenodo(
                7997739,
                {
                    "Annotations.zip": "edc5fd17c860d9bbafc8895a90da28fd",
                    "Audio_1.zip": "348936dbac82e46651eb703ac0f1223d",
                    "Audio_2.zip": "54bf496b776a612d206d8bd5a6f692ac",
                    "Audio_3.zip": "264c67854af78a2aa99a58d830960500",
                    "Audio_4.zip": "4a3ff80d3f13b3c47e218a5c0a15a419",
                },
            ),
        ),
        Dataset(
            "lemurs",
            "calls",
            "Annotated recordings of lemurs (Dufourq et al. 2022)",
            _zenodo(
                6331594,
                {
                    "Annotations1.zip": "1a4f202beec54e2892d0f762d96ce613",
                    "Annotations2.zip": "7637e2b3934c5cf56ef1431f15ae6440",
                    "Annotations3.zip": "3de9d2350b7bc791d6783dcd268cd608",
                    "Audio1.zip": "d5759942065acc1cb02d662ad33c4885",
                    "Audio2.zip": "6d52bd36f9e0c0b35cf8c10bef67ca33",
                    "Audio3.zip": "8c3b10dec6c54a36f5016440ceb3efd8",
                },
            ),
        ),
        Dataset(
            "macaques",
            "calls",
            "Coo calls of macaques (Fukushima et al. 2015)",
            (
                Archive(
                    "https://archive.org/download/macaque_coo_calls/macaques.zip", "f353f93a955ea8fc81e3bd82b2c6fc81"
                ),
            ),
        ),
        Dataset(
            "orchive",
            "calls",
            "Orca calls from the Orchive (Ness et al. 2013)",
            (
                Archive(
                    "https://storage.googleapis.com/ml-bioacoustics-datasets/orchive-dataset.tar.gz",
                    "daa5965ba3d878b96f6f14b2e84215fd",
                ),
            ),
        ),
        Dataset(
            "thyolo",
            "calls",
            "Annotated recordings of the Thyolo alethe (Dufourq et al. 2022)",
            _zenodo(
                6328244,
                {
                    "Annotations.zip": "68a74edb724c90fd6010ff8e3ea8a4f9",
                    "Audio.zip": "5ccf10e4de716a5f583eea591d49f220",
                },
            ),
        ),
        Dataset(
            "watkins",
            "calls",
            "Watkins Marine Mammal Sound Database (Woods Hole Oceanographic Institution, New Bedford Whaling Museum)",
            (Archive("https://archive.org/download/watkins_202104/watkins.zip", "afef4877fb0b91c9952a68e436707179"),),
        ),
        Dataset(
            "whydah",
            "calls",
            "Annotated recordings of whydahs (Dufourq et al. 2022)",
            _zenodo(
                6330711,
                {
                    "Annotations.zip": "7971c980656775a615d64d8d754dab99",
                    "Audio.zip": "2d93245786f9f17e5717c4b890d3196d",
                },
            ),
        ),
        Dataset(
            "xeno-canto",
            "calls",
            "Annotated songs of 22 birds from Xeno-canto (Jeantet and Dufourq 2023)",
            _zenodo(
                7828148,
                {"Annotation.zip": "31606f08b7001d93a4a7796dd77ae18e", "Audio.zip": "17260b6dbffb367dfaf57d609089cf75"},
            ),
        ),
        Dataset(
            "deepship",
            "noise",
            "Ships under water: the part of DeepShip that is on GitHub (Irfan et al. 2021)",
            (
                Archive(
                    "https://github.com/irfankamboh/DeepShip/archive/refs/heads/main.zip",
                    "b9dbf354cfb1d459dbf1ca8292209b00",
                ),
            ),
        ),
    )
}


def find_dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise WildearError(f"There is no data set {name!r}: choose one of {', '.join(DATASETS)}.")
    return DATASETS[name]
