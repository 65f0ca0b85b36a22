"""`train --fine-tune`, with tiny encoders of both designs."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from songs import RATE, song, write_song
from typer.testing import CliRunner

import wildear
from wildear import WildearError
from wildear.annotations import Event
from wildear.cli import app
from wildear.learning.encoder_export import save_encoder
from wildear.learning.networks.registry import build_network
from wildear.learning.transfer.sweep import seeded
from wildear.learning.transfer.tagger import Tagger, open_encoder
from wildear.models.card import ModelCard
from wildear.workflows.train import describe
from wildear.workflows.train.fine_tune import run
from wildear.workflows.train.fine_tune.material import hold_out

DIMENSIONS = {
    "whisper": {"width": 32, "depth": 1, "heads": 2, "final_norm": False},
    "hubert": {"width": 32, "depth": 1, "heads": 2, "inner": 32, "channels": 16, "position_kernel": 4},
}
QUICK = {"fine_tune": True, "epochs": 2, "learning_rates": [1e-4], "workers": 1}


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    root = tmp_path_factory.mktemp("encoders")
    for name, dimensions in DIMENSIONS.items():
        card = ModelCard(name, "encoder", name, RATE, dimensions, settings={"longest": 0.5})
        with seeded(0):
            save_encoder(build_network(name, dimensions), card, root / name)
    return root


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    root, rows = tmp_path_factory.mktemp("clips"), []
    for seed in range(20):
        label, seconds = ("low", "=high")[seed % 2], 0.3 + 0.1 * (seed % 5)
        write_song(root / f"{seed}.wav", [Event(0, seconds - 0.01, label)], seconds, seed=seed)
        rows.append((f"{seed}.wav", label, "train"))
    (root / "never.wav").write_bytes(b"reading this would be reported")
    table = pd.DataFrame([*rows, ("never.wav", "low", "test")], columns=["path", "label", "split"])
    table.to_csv(root / "labels.csv", index=False)
    return root


@pytest.mark.parametrize("design", DIMENSIONS)
def test_the_export_moves_with_its_model_and_agrees_with_the_network(encoders, clips, tmp_path, design):
    arguments = ["train", clips, "-o", tmp_path / "model", "--encoder", encoders / design, "--fine-tune", "--json"]
    options = "--epochs 2 --learning-rates 1e-5,1e-4 --mixup --spec-augment --device cpu --workers 1".split()  # noqa: SIM905
    result = CliRunner().invoke(app, [*map(str, arguments), *options], catch_exceptions=False)
    (facts,) = json.loads(result.stdout)
    assert (result.exit_code, facts["unreadable"], facts["test_examples"]) == (0, 0, 1)
    assert facts["accuracy"]["value"] == facts["probe_accuracy"] == 1 and len(facts["fine_tuning"]["validations"]) == 6

    folder = shutil.move(tmp_path / "model", tmp_path / "moved")
    assert {path.name for path in folder.iterdir()} == {"encoder", "model.json", "weights.safetensors"}
    model, sound = wildear.load_model(folder), song([Event(0, 1.1, "low")], 1.2, seed=99)
    body, hearing = open_encoder(folder / "encoder")
    with torch.no_grad():
        vector = Tagger(body, 2).eval().pool(hearing.inputs([sound]))[0].numpy()
    exact = wildear.load_encoder(folder / "encoder", pooling="last", precision="exact")
    np.testing.assert_allclose(exact.vector(sound), vector, atol=1e-3)
    (row,) = model.classify(sound, RATE).itertuples()
    assert row.label == "low" and row.score == pytest.approx(model.classifier.probabilities(vector).max(), abs=0.03)
    assert "A probe on the frozen encoder gets 100.0%" in " ".join(describe(model))


def test_annotated_recordings_make_a_detector_of_windows(encoders, tmp_path):
    calls = [Event(start, start + 0.2, ("low", "=high")[start % 2]) for start in (1, 2, 3, 4)]
    for seed, split in enumerate(["train"] * 4 + ["test"]):
        write_song(tmp_path / f"songs/{split}/{seed}.wav", calls, 5, table=True, seed=seed)
    model = wildear.train(tmp_path / "songs", tmp_path / "model", encoder=encoders / "whisper", **QUICK)
    assert model.training["recordings"] == 4 and model.training["window_f1"]["value"] > 0.9
    assert "It finds windows of 0.4 s." in " ".join(describe(model))
    found = model.detect(song(calls, 5, seed=50), RATE).sort_values("start")
    assert found["label"].tolist() == [call.label for call in calls]
    np.testing.assert_allclose(found["start"], [1, 2, 3, 4], atol=0.21)
    assert wildear.evaluate(model, tmp_path / "songs", workers=1).summary["mean_average_precision"] > 0.9


def test_a_stopped_run_is_protected_and_resumed(encoders, clips, tmp_path, monkeypatch):
    def train(**options):
        return wildear.train(clips, tmp_path, encoder=encoders / "whisper", **QUICK | options)

    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(run, "save_encoder", None)
        train()
    with pytest.raises(WildearError, match="unfinished run"):
        train(epochs=3)
    monkeypatch.setattr(run.Supervised, "loss", None)
    finished = train()
    monkeypatch.setattr(run, "sweep", None)
    assert train().training == finished.training
    with pytest.raises(WildearError, match="starts from"):
        wildear.train(clips, tmp_path, encoder=tmp_path / "encoder", overwrite=True, **QUICK)


def test_no_class_is_held_out_whole():
    folds, groups = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 1, 2, 3, 4])
    labels = [["a"], ["rare"], ["a"], ["b"], ["a"], ["b"]]
    assert np.flatnonzero(hold_out(folds, groups, labels, classes=2, unit="day")).tolist() == [2, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mixup": True}, "need --fine-tune"),
        ({"fine_tune": True, "encoder": "mfcc"}, "no weights"),
        ({"fine_tune": True, "views": "plain,slow2"}, "apply to probes"),
        ({"fine_tune": True, "learning_rates": "1,2"}, "learning rates"),
        ({"fine_tune": True, "group_by": "folder"}, "too few classes span two folders"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(clips, tmp_path, options, message):
    with pytest.raises(WildearError, match=message):
        wildear.train(clips, tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_a_users_own_encoder_folder_is_kept(encoders, clips, tmp_path):
    shutil.copytree(encoders / "hubert", tmp_path / "encoder")
    with pytest.raises(WildearError, match="is not from fine-tuning"):
        wildear.train(clips, tmp_path, encoder=encoders / "whisper", **QUICK)
