import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner
from voices import train, voice, write, write_annotated, write_classes

import wildear
from wildear import WildearError, WildearWarning
from wildear.cli import app
from wildear.encoding.views import PLAIN, View
from wildear.recognition import probe, validation
from wildear.recognition.groups import group_examples
from wildear.recognition.labels import Annotated, Clip, Labels
from wildear.workflows.clips import Job
from wildear.workflows.train import classifier, describe, field, mixtures

pytestmark = pytest.mark.filterwarnings("error::wildear.WildearWarning")


@pytest.fixture(autouse=True)
def clips(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_classes(tmp_path / "clips", {"owl": 6, "wren": 6})


def table(folder):
    return pd.DataFrame({"path": str(path), "label": path.parent.name} for path in sorted(folder.glob("*/*.wav")))


def weights(model):
    return model.model.head.weights


def test_the_command_trains_with_the_shipped_encoder_and_the_model_suits_a_default_store(clips):
    for path in clips.glob("*/*.wav"):
        write(path, voice(path.parent.name, 0.8, seed=int(path.stem)))
    result = CliRunner().invoke(app, ["train", "clips", "-o", "model", "--workers", "1"])
    assert result.exit_code == 0 and "held out by recording: 100.0% (95% interval 7" in result.stdout
    assert sorted(path.name for path in Path("model").iterdir()) == ["model.json", "weights.safetensors"]
    assert str(clips.parent) not in Path("model/model.json").read_text()
    model = wildear.load_model("model")
    assert model.model.views == (PLAIN,)
    assert model.classify(voice("wren", seed=50), 16000).label[0] == "wren"
    write("new/a.wav", voice("owl", 0.8, seed=51))
    with pytest.warns(WildearWarning, match="never heard background"):
        assert list(model.detect(wildear.embed("new", "store", workers=1).folder, workers=1).label) == ["owl"]


def test_test_rows_and_the_order_of_rows_change_nothing(clips):
    rows = table(clips)
    wrong = table(write_classes(clips.parent / "more", {"owl": 3}, seed=7)).assign(label="wren", split="test")
    mixed = train(pd.concat([wrong, rows]).sample(frac=1, random_state=0))
    assert np.array_equal(weights(mixed), weights(train(rows)))
    assert mixed.training["test_examples"] == 3


def test_groups_are_days_where_known_and_never_split_a_recording_or_its_copy(tmp_path):
    names = ["a/20240501_050000.wav", "b/20240501_210000.wav", "a/20240502_050000.wav", "c.wav", "copy.wav", "d.wav"]
    paths = [
        write(tmp_path / name, voice("owl", seed=seed)) for name, seed in zip(names, [0, 1, 2, 3, 3, 4], strict=True)
    ]
    examples = [Clip(path, "owl", columns={"Site": site}) for path, site in zip(paths, "xyxyzw", strict=True)]
    assert group_examples(examples).numbers.tolist() == [0, 0, 1, 2, 2, 3]
    assert group_examples(examples, "recording").numbers.tolist() == [0, 1, 2, 3, 3, 4]
    assert group_examples(examples, "site").numbers.tolist() == [0, 1, 0, 1, 1, 2]
    with pytest.raises(WildearError, match=r"no column 'plot'.*Site"):
        group_examples(examples, "plot")


def test_classes_that_lie_in_one_group_are_unmeasured(clips):
    with pytest.warns(WildearWarning, match="2 of 2 classes lie in one site.*owl with 6"):
        model = train(table(clips).assign(site=lambda rows: rows.label), group_by="site")
    assert model.training["accuracy"] is None and "unmeasured" in describe(model)[2]
    assert model.classify(voice("owl", seed=9), 16000).label[0] == "owl"


def test_one_class_asks_for_background():
    with pytest.raises(WildearError, match=r"All 5 example.*'owl'.*--background"):
        train(write_classes("one", {"owl": 5}))


def test_a_class_of_one_example_is_learned_and_named():
    with pytest.warns(WildearWarning, match=r"1 of 3 classes have 1 example \(tit\)"):
        model = train(write_classes("uneven", {"owl": 20, "wren": 20, "tit": 1}))
    assert model.training["examples"] == {"owl": 20, "tit": 1, "wren": 20}
    assert model.classify(voice("tit", seed=5), 16000).label[0] == "tit"


def test_an_unreadable_clip_is_named_and_a_lost_class_stops(clips):
    (clips / "owl/0.wav").write_bytes(b"")
    with pytest.warns(WildearWarning, match="0.wav is empty"):
        result = CliRunner().invoke(app, ["train", "clips", "-o", "m", "--encoder", "mfcc", "--slow", "1", "--json"])
    assert (result.exit_code, json.loads(result.stdout)[0]["examples"]) == (1, {"owl": 5, "wren": 6})
    (clips / "tit").mkdir()
    (clips / "tit/0.wav").write_bytes(b"")
    with pytest.warns(WildearWarning), pytest.raises(WildearError, match="class 'tit' can be read"):
        train(clips)


def test_a_rerun_keeps_or_renews_its_own_model_and_spares_any_other(clips):
    train(clips, "model")
    written = Path("model/weights.safetensors").stat().st_mtime_ns
    train(clips, "model")
    assert Path("model/weights.safetensors").stat().st_mtime_ns == written
    assert train(write_classes(clips, {"tit": 5}, seed=900), "model").classes == ["owl", "tit", "wren"]
    other = write_classes("other", {"owl": 5, "tit": 5})
    with pytest.raises(WildearError, match="holds another model"):
        train(other, "model")
    assert train(other, "model", overwrite=True).classes == ["owl", "tit"]


def test_views_can_be_fixed(clips):
    assert train(clips, views="plain, denoised-slow2").model.views == (PLAIN, View(0.5, denoise=True))
    assert train(clips, views=None, speed_up=2).model.views == (View(2.0),)
    for options, message in [({"views": "loud"}, "no view 'loud'"), ({"slow": 2}, "leave out --slow")]:
        with pytest.raises(WildearError, match=message):
            train(clips, **options)


def test_ultrasound_is_slowed_without_being_asked():
    for seed in range(10):
        name = ["wren", "tit"][seed % 2]
        note = np.concatenate([voice(each, 0.04, seed, rate=256_000, pace=20) for each in ("quiet", name, "quiet")])
        write(f"bats/{name}/{seed}.wav", note, 256_000)
    model = train("bats", views=None)
    assert model.model.views[0].speed <= 0.25 and model.training["accuracy"]["value"] == 1
    with pytest.raises(WildearError, match="add --slow"):
        train("bats", views=None, denoise=True)


def test_a_large_set_chooses_views_on_a_sample(monkeypatch):
    for module, name in ((classifier, "MOST_EXACT"), (probe, "MOST_EXACT"), (validation, "MOST_TO_CHOOSE_FROM")):
        monkeypatch.setattr(module, name, 10)
    model = train(write_classes("many", {"owl": 15, "wren": 15}), views=None)
    assert model.model.views == (PLAIN,)
    assert (model.training["accuracy"]["value"], model.training["accuracy"]["examples"]) == (1, 6)


def test_the_control_tells_a_place_from_a_caller():
    for seed in range(8):
        name = ["owl", "wren"][seed % 2]
        write_annotated(f"voices/{seed}.wav", [(name, name)] * 3, seed)
        write_annotated(f"places/{seed}.wav", [("tit", name)] * 3, seed, hum=[200, 6000][seed % 2])
    assert not train("voices", selections=True).training["control"]["above_chance"]
    with pytest.warns(WildearWarning, match="the place and not the animal"):
        model = train("places", selections=True)
    assert "beside each call: 100.0%" in "".join(describe(model))


def test_field_recordings_let_one_class_be_found_with_false_alarms_counted(monkeypatch):
    monkeypatch.setattr(mixtures, "MOST_AN_EXAMPLE", 6)
    monkeypatch.setattr(mixtures, "DECOYS", 4)
    for day in range(1, 9):
        write(
            f"field/{day % 2}/2024050{day}_050000.wav", np.tile(voice("wren", 1, seed=day), 6) + voice("", 6, 50 + day)
        )
    owls = write_classes("owls", {"owl": 6}) / "owl"
    model = train(owls, background="field", window=1)
    alarms = model.training["false_alarms"]
    assert model.training["examples"] == {"background": 36, "owl": 6}
    assert (alarms["count"], round(alarms["hours"] * 3600)) == (0, 12) and alarms["high"] > 1000
    night = np.tile(voice("wren", 1, seed=20), 10) + voice("", 10, 21)
    assert model.classify(night, 16000).label[0] == "background"
    night[68000:76000] += voice("owl", seed=22)
    assert model.classify(night, 16000).label[0] == "owl"
    assert model.detect(night, 16000)[["start", "end"]].to_numpy().tolist() == [[4, 5]]
    with pytest.warns(WildearWarning, match="background with 6"):
        lines = describe(train(owls, background="field/0/20240502_050000.wav", window=1))
    assert "False alarms an hour are unmeasured" in lines[-1]


def test_a_missing_or_changed_encoder_is_named_and_an_own_one_moves_with_the_model(clips):
    shutil.copytree(wildear.load_encoder().folder, "mine")
    train(clips, "model", encoder="mine")
    Path("mine").rename("model/encoder")
    with pytest.raises(WildearError, match=r"needs the encoder .*mine"):
        wildear.classify("model", clips)
    with pytest.raises(WildearError, match="is now another"):
        wildear.load_model("model", encoder="mfcc").classify(clips)
    card = json.loads(Path("model/model.json").read_text())
    card["settings"]["encoder"]["encoder"] = "./encoder"
    Path("model/model.json").write_text(json.dumps(card))
    wildear.load_model("model").save("moved")
    shutil.rmtree("model")
    assert wildear.load_model("moved").classify(voice("owl", seed=40), 16000).label[0] == "owl"


def test_a_copy_of_a_test_clip_is_not_learned_from(clips):
    rows = table(clips)
    held = pd.DataFrame({"path": [shutil.copy(rows.path[0], "held.wav")], "label": "owl", "split": "test"})
    with pytest.warns(WildearWarning, match=r"copies of ones marked test.*0\.wav"):
        model = train(pd.concat([rows, held]))
    assert np.array_equal(weights(model), weights(train(rows[1:])))


def test_a_date_column_with_times_of_day_still_groups_by_day(clips):
    dates = ["2024-05-01 05:00", "2024-05-01T21:30:00+01:00", "2024-05-02 05:00"]
    examples = [Clip(clips / f"owl/{n}.wav", "owl", columns={"Date": date}) for n, date in enumerate(dates)]
    assert group_examples(examples).numbers.tolist() == [0, 0, 1]


def test_field_sound_leaves_out_all_that_is_labelled_and_keeps_a_day_together():
    names = ["20240501_050000", "20240501_060000", "20240502_050000", "20240503_050000"]
    paths = [write(f"field/{name}.wav", voice("", 3, seed)) for seed, name in enumerate(names)]
    with pytest.warns(WildearWarning, match="1 recording.*not taken as background"):
        assert field.field_recordings("field", Labels(recordings=[Annotated(paths[3], split="test")])) == paths[:3]
    for given, groups in [(paths[:3], [-1, -1, -2]), (paths[:2], [-1, -2])]:
        assert [each.group for each in field.field_excerpts(given, 1, 60, None, Job(workers=1))] == groups


def test_a_probe_replaces_neither_a_fine_tuned_model_nor_its_encoder(clips):
    train(clips, "model")
    card = json.loads(Path("model/model.json").read_text())
    card["training"] |= {"fine_tuning": {}, "fingerprint": "another"}
    Path("model/model.json").write_text(json.dumps(card))
    with pytest.raises(WildearError, match="holds a fine-tuned model"):
        train(clips, "model")
    shutil.copytree(wildear.load_encoder().folder, "mine")
    with pytest.raises(WildearError, match="holds the encoder"):
        train(clips, "mine", encoder="mine", overwrite=True)


def test_an_annotated_recording_that_cannot_be_read_fails_every_command():
    for seed in range(5):
        write_annotated(f"calls/{seed}.wav", [("owl", "owl"), ("wren", "wren")], seed)
    Path("calls/0.wav").write_bytes(b"")
    for command in (
        "train calls -o model --encoder mfcc --views plain",
        "evaluate model calls",
        "classify model calls -o found.csv",
    ):
        with warnings.catch_warnings(action="ignore"):
            assert CliRunner().invoke(app, [*command.split(), "--selections", "--workers", "1"]).exit_code == 1
    assert pd.read_csv("found.csv").problem.notna().tolist() == [True] * 2 + [False] * 8
