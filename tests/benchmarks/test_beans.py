"""BEANS: its layouts on small generated copies, its scores, and its models."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.metrics import average_precision_score
from songs import notes, write_song
from typer.testing import CliRunner

import wildear
from wildear import WildearError, WildearWarning
from wildear.annotations import Event
from wildear.benchmarks.beans.data import SPLITS, windows
from wildear.benchmarks.beans.finding import find_sets
from wildear.benchmarks.beans.results import t_scores
from wildear.cli import app
from wildear.learning.transfer.metrics import average_precision, figure

CLIPS = {
    "watkins": ("watkins/annotations.{}.csv", 44100, 3),
    "bats": ("egyptian_fruit_bats/annotations.{}.csv", 250000, 5),
    "cbi": ("cbi/annotations.{}.csv", 44100, 10),
    "humbugdb": ("HumBugDB/data/metadata/{}.csv", 44100, 3),
    "dogs": ("dogs/annotations.{}.csv", 44100, 10),
    "esc50": ("esc50/meta/esc50.{}.csv", 44100, 5),
    "speech-commands": ("speech_commands/{}.csv", 16000, 1),
}
DETECTION = {"dcase": 2, "enabirds": 2, "hiceas": 10, "rfcx": 10, "hainan-gibbons": 4}
PITCHES = {"Whale, fin": 500, "7": 2500}
pytestmark = pytest.mark.filterwarnings("ignore:.*as published")


def tone(path, hertz, seconds=0.3, seed=0, within=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    time = np.arange(round(seconds * 8000)) / 8000
    start, end = within or (0, seconds)
    sound = 0.3 * np.sin(2 * np.pi * hertz * time) * (time >= start) * (time < end)
    soundfile.write(path, sound + np.random.default_rng(seed).normal(0, 0.01, len(time)), 8000)


@pytest.fixture(scope="module")
def beans(tmp_path_factory):
    root = tmp_path_factory.mktemp("beans")
    for seed, split in enumerate(SPLITS):
        for manifest, *_ in CLIPS.values():
            folder = f"data/{manifest.split('/')[0]}"
            rows = [{"path": f"{folder}/wav/{split}{hz}.wav", "label": name} for name, hz in PITCHES.items()]
            for row in rows:
                tone(root / row["path"], PITCHES[row["label"]], seed=seed)
            (path := root / "data" / manifest.format(split)).parent.mkdir(parents=True, exist_ok=True)
            pd.DataFrame(rows).assign(filename="gone.mp3", start=99, channels="2 (stereo)").to_csv(path)
        for name, window in DETECTION.items():
            path = f"data/{name.replace('-', '_')}/{split}.wav"
            tone(root / path, 900, 2 * window, seed, within=(0, window / 2))
            calls = [{"st": 0, "ed": window / 2, "label": 9}]
            line = json.dumps({"path": path, "length": 2 * window, "annotations": calls})
            (root / path).with_suffix(".jsonl").write_text(line + "\n")
    return root


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("folders")
    rows = [(f"{hz}-{n}.wav", name, "test" if n > 4 else "train") for name, hz in PITCHES.items() for n in range(7)]
    for seed, (path, name, _) in enumerate(rows):
        tone(root / "classify/tones" / path, PITCHES[name], seed=seed)
    pd.DataFrame(rows, columns=["path", "label", "split"]).to_csv(root / "classify/tones/labels.csv", index=False)
    for seed, split in enumerate(["train", "train", "test"]):
        write_song(root / f"detect/notes/{split}/{seed}.wav", notes(8, seed), 8, table=True, seed=seed)
    return root


def test_all_twelve_layouts_are_read_by_their_protocol(beans):
    with pytest.warns(WildearWarning, match="2 classes here and 31 as published"):
        sets = {each.name: each for each in find_sets([beans])}
    assert sets.keys() == CLIPS.keys() | DETECTION.keys()
    for name, (_, rate, seconds) in CLIPS.items():
        assert (sets[name].classes, sets[name].rate) == (("7", "Whale, fin"), rate)
        first, _ = sets[name].heard("test", rate, np.asarray, 1)
        assert len(first) == rate * seconds and first[: rate // 4].any() and not first[rate // 3 :].any()
    for name, window in DETECTION.items():
        label = {"enabirds": "OTHR", "hainan-gibbons": "1"}.get(name, "9")
        expected = [(0, (label,)), (window / 2, ()), (window, ())]
        assert [(item.start, item.labels) for item in sets[name].splits["valid"]] == expected
    assert len(sets["enabirds"].classes) == 34
    assert [each.name for each in find_sets([beans / "data/HumBugDB"])] == ["humbugdb"]


def test_windows_need_a_fifth_of_the_shorter_and_only_a_minute_is_read(beans, tmp_path):
    events = [Event(1.7, 9, "long"), Event(1.95, 2.05, "short"), Event(1, 1, "point")]
    assert [item.labels for item in windows(tmp_path, 4.9, events, 2, 1)] == [("short",), *[("long", "short")] * 2]
    shutil.copytree(beans / "data/dcase", tmp_path / "dcase")
    manifest = tmp_path / "dcase/test.jsonl"
    manifest.write_text(manifest.read_text().replace('"length": 4', '"length": 300'))
    assert len(find_sets([tmp_path])[0].splits["test"]) == 59
    manifest.unlink()
    with pytest.raises(WildearError, match=r"test\.jsonl is missing"):
        find_sets([tmp_path])


def test_average_precision_groups_ties_unless_told_not_to():
    random = np.random.default_rng(0)
    scores, truth = random.integers(4, size=60) * 1.0, random.random(60) < 0.3
    assert average_precision(scores, truth) == pytest.approx(average_precision_score(truth, scores))
    tied = [average_precision(np.ones(2), np.array(order), group_ties=False) for order in ([1, 0], [0, 1])]
    assert tied == [1, 0.5]
    assert figure(np.eye(2), np.array([[1, 0], [0, 0]]), multi_label=True) == 0.5  # a class without calls is zero


def test_t_scores_standardise_each_set_that_all_models_ran_on():
    rows = [("a", "x", "detection", 0.1), ("b", "x", "detection", 0.2), ("a", "z", "detection", 0.9)]
    rows += [("a", "y", "auxiliary", 0.5), ("b", "y", "auxiliary", 0.5)]
    table = t_scores(pd.DataFrame(rows, columns=["model", "set", "kind", "test"]))
    assert table.round(6).to_dict("list") == {
        "model": ["a", "b"],
        "detection": [40, 60],
        "auxiliary": [50, 50],
        "total": [45, 55],
    }


def test_classical_baselines_and_a_probe_on_folders_are_kept_until_the_data_changes(folders, tmp_path, monkeypatch):
    pytest.importorskip("xgboost")
    data = shutil.copytree(folders, tmp_path / "data")
    options = {"baselines": "classical", "encoders": "default", "results": tmp_path / "kept", "workers": 1}
    scores = wildear.benchmark_beans(data, **options).scores
    found = scores.set_index(["model", "set"])["test"]
    assert len(found) == 12
    assert found["logistic", "tones"] == found["default (probe)", "tones"] == 1
    assert found[:, "notes"].min() > 0.7

    hard = wildear.benchmark_beans(data, baselines="svm", sets="notes", hard_predictions=True, results=tmp_path).scores
    assert hard["model"].item() == "svm (hard)" and hard["test"].item() != found["svm", "notes"]

    monkeypatch.setattr("wildear.workflows.beans.score_shallow", None)
    assert wildear.benchmark_beans(folders, **options).scores.equals(scores)
    tone(data / "classify/tones/500-0.wav", 600)
    with pytest.raises(TypeError):
        wildear.benchmark_beans(data, **options)


def test_the_command_prints_rows(beans, tmp_path):
    arguments = ["benchmark", "beans", beans / "data", "--set", "speech-commands", "--set", "dcase", "-o", tmp_path]
    arguments = [*map(str, arguments), "--baseline", "logistic", "--baseline", "tree"]
    rows = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)
    assert [row["table"] for row in rows] == ["scores"] * 4 + ["t_scores"] * 2
    assert [(row["metric"], row["test"]) for row in rows[:4:2]] == [("accuracy", 1), ("mAP", 1)]
    assert CliRunner().invoke(app, arguments).stdout.split()[:3] == ["model", "speech-commands", "dcase"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baselines": "resnet34"}, "no baseline 'resnet34'"),
        ({"baselines": "vggish-s"}, "--pretraining"),
        ({"sets": "cats"}, "choose from tones, notes"),
        ({"encoders": "mfcc", "fine_tune": True}, "no weights"),
        ({"learning_rates": "fast"}, "learning rates"),
        ({"epochs": 0}, "0 epochs"),
    ],
)
def test_mistakes_are_named_before_any_work(folders, tmp_path, options, message):
    with pytest.raises(WildearError, match=message):
        wildear.benchmark_beans(folders, results=tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_an_encoder_is_fine_tuned_by_the_plain_protocol(folders, tmp_path):
    options = {"fine_tune": True, "epochs": 3, "learning_rates": [1e-9, 1e-4], "sets": "tones"}
    (row,) = wildear.benchmark_beans(folders, results=tmp_path, **options).scores.itertuples()
    assert (row.model, row.test) == ("default (fine-tuned)", 1) and row.chosen.startswith("rate=0.0001")
    assert [path.suffix for path in tmp_path.iterdir()] == [".json"]


def test_a_topline_learns_from_both_collections(folders, tmp_path):
    pytest.importorskip("transformers")
    from wildear.benchmarks.beans import toplines

    fsd, audioset = tmp_path / "lists/fsd", tmp_path / "lists/audioset"
    tone(fsd / "FSD50K.dev_audio/12.wav", 400)
    (fsd / "FSD50K.ground_truth").mkdir()
    (fsd / "FSD50K.ground_truth/dev.csv").write_text('fname,labels,mids,split\n12,"A,B","/m/a,/m/dog",train\n')
    for video in ("Ybalanced000", "animal00000", "other000000"):
        tone(audioset / f"audio/{video}.wav", 800)
    (audioset / "balanced_train_segments.csv").write_text('# YTID\nbalanced000, 0.0, 10.0, "/m/a"\n')
    (audioset / "unbalanced_train_segments.csv").write_text(
        'animal00000, 0, 10, "/m/dog"\nother000000, 0, 10, "/m/b"\n'
    )
    ontology = [{"id": "/m/0jbk", "child_ids": ["/m/dog"]}, {"id": "/m/dog", "child_ids": []}]
    (audioset / "ontology.json").write_text(json.dumps(ontology))

    splits = toplines.read_pretraining(tmp_path / "lists").splits
    labels = {item.path.stem: item.labels for item in [*splits["train"], *splits["valid"]]}
    assert labels == {"12": ("/m/a", "/m/dog"), "Ybalanced000": ("/m/a",), "animal00000": ("/m/dog",)}
    options = {"epochs": 1, "learning_rates": 1e-4, "pretraining": tmp_path / "lists", "pretraining_epochs": 1}
    scores = wildear.benchmark_beans(folders, baselines="resnet18-s", sets="tones", results=tmp_path, **options).scores
    assert scores["model"].tolist() == ["resnet18-s"]
    assert [path.name for path in tmp_path.glob("pretrained-resnet18-*/*")] == ["weights.safetensors"]
