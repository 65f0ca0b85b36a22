import pytest
from songs import notes, write_song

from wildear.recognition.detection import fit_frames, fitting
from wildear.recognition.labels import read_labels
from wildear.workflows.encoders import load_encoder
from wildear.workflows.recognisers import Recogniser
from wildear.workflows.train.detector import train_detector


@pytest.fixture(scope="session")
def train():
    """Briefly, and on MFCCs."""

    def run(labels, updates=3, encoder=None, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(fit_frames, "UPDATES", (updates, updates))
            patch.setattr(fitting, "count_copies", lambda *_, **__: 1)
            return train_detector(labels, encoder or load_encoder("mfcc"), workers=1, **options)

    return run


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    for seed in range(3):
        write_song(folder / f"{seed}.wav", notes(14, seed), 14, table=True, seed=seed)
    write_song(folder / "quiet.wav", [], 9, table=True, seed=9)
    return read_labels(folder)


@pytest.fixture(scope="session")
def model(train, labelled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    detector = train(labelled, updates=90)
    detector.save(folder)
    return Recogniser(detector, folder)
