import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from typer.testing import CliRunner
from voices import train, voice, write, write_annotated, write_classes

import wildear
from wildear import WildearError, WildearWarning
from wildear.annotations.spreadsheet import read_csv
from wildear.cli import app
from wildear.recognition.labels import read_labels
from wildear.workflows.classify import run

pytestmark = pytest.mark.filterwarnings("error::wildear.WildearWarning")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    clips = write_classes(folder / "clips", {"owl": 8, "wren": 8, "background": 8})
    (clips / "wren").rename(clips / "=wren")
    return train(clips, folder / "model").folder


@pytest.fixture(autouse=True)
def survey(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_classes("in", {"owl": 2, "wren": 1}, seed=500)


def command(model, *arguments):
    result = CliRunner().invoke(app, ["classify", str(model), "in", "-o", "t.csv", "--json", *arguments])
    return result.exit_code, [row["status"] for row in json.loads(result.stdout)]


def test_a_rerun_does_only_what_changed_and_equals_a_fresh_run_on_other_workers(model):
    assert command(model, "--workers", "1") == (0, ["done"] * 3)
    lines = Path("t.csv").read_text().splitlines()
    assert lines[0] == "path,label,score" and lines[3].startswith("wren/0.wav,'=wren,")
    write("in/owl/1.wav", voice("wren", seed=1))
    Path("in/owl/0.wav").rename("in/zed.wav")
    assert command(model, "--workers", "1") == (0, ["done", "up to date", "done"])
    assert list(wildear.classify(model, "in", "fresh.csv", workers=3).label) == ["=wren", "=wren", "owl"]
    assert Path("fresh.csv").read_bytes() == Path("t.csv").read_bytes()
    other = train(write_classes("clips", {"owl": 5, "tit": 5}), "other").folder
    assert command(other, "--workers", "1") == (0, ["done"] * 3)


def test_an_interrupted_run_goes_on(model, monkeypatch):
    def interrupted(tasks, **_):
        tasks[0].run(threads=1, advance=lambda _: None)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run, "run_tasks", interrupted)
        wildear.classify(model, "in", "t.csv")
    Path(".t.csv.progress/9.jsonl").write_text('[1, "owl/1.wav", "cut sh')
    assert not Path("t.csv").exists()
    assert command(model) == (0, ["up to date", "done", "done"])


def test_a_failure_has_a_row_with_its_reason(model):
    Path("in/bad.wav").write_bytes(b"")
    assert command(model, "--workers", "1") == (1, ["failed", "done", "done", "done"])
    row = read_csv(Path("t.csv"))[0]
    assert (row["label"], row["score"]) == ("", "") and "is empty" in row["problem"]
    with pytest.warns(WildearWarning, match="bad.wav is empty"):
        assert wildear.classify(model, "in", workers=1).label.isna().sum() == 1


def test_an_edited_table_or_another_sites_is_never_replaced_unasked(model):
    wildear.classify(model, "in", "t.csv")
    with pytest.raises(WildearError, match="results of other recordings"):
        wildear.classify(model, write_classes("site-b", {"owl": 2}, seed=600), "t.csv")
    Path("t.csv").write_text(Path("t.csv").read_text().replace(",owl,", ",dove,"))
    with pytest.raises(WildearError, match="has been edited"):
        wildear.classify(model, "in", "t.csv")
    assert command(model, "--overwrite") == (0, ["up to date"] * 3)


def test_channels_are_heard_apart(model):
    owl = voice("owl", seed=3)
    write("in/opposed.wav", np.column_stack([owl, -owl]))
    write("in/right.wav", np.column_stack([np.zeros_like(owl), 10 * voice("quiet"), owl]))
    found = wildear.classify(model, ["in/opposed.wav", "in/right.wav"])
    assert list(found.label) == ["owl", "owl"] and found.decided_by_channel[1] == 3


def test_calls_keep_their_columns(model):
    write_annotated("calls/a/x.wav", [("wren", "first"), ("owl", "second")])
    wildear.classify(model, "calls", "t.csv", selections=True)
    rows = read_csv(Path("t.csv"))
    assert [(row["path"], row["Annotation"], row["label"]) for row in rows] == [
        ("a/x.wav", "first", "=wren"),
        ("a/x.wav", "second", "owl"),
    ]
    assert ",-12.5," in Path("t.csv").read_text()
    Path("list.csv").write_text("path,start,end,label\ncalls/a/x.wav,3,3.3,mine\n")
    row = wildear.classify(model, "list.csv", selections=True).iloc[0]
    assert (row.original_label, row.label) == ("mine", "owl")
    with pytest.raises(WildearError, match="put it outside"):
        wildear.classify(model, "calls", "calls/t.csv", selections=True)


def test_the_command_imports_nothing_heavy(model):
    script = (
        "import sys; from wildear.cli import app\n"
        f"app(['classify', {str(model)!r}, 'in', '-o', 't.csv'], standalone_mode=False)\n"
        "assert not {'pandas', 'sklearn', 'torch', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert len(read_csv(Path("t.csv"))) == 3


def test_the_encoder_is_a_scikit_learn_transformer(survey):
    import pandas as pd

    names = ["owl", "wren"] * 4
    sounds = [voice(name, 0.3 + seed / 50, seed) for seed, name in enumerate(names)]
    transformer = wildear.EncoderTransformer("mfcc", rate=16000, workers=1)
    assert cross_val_score(make_pipeline(transformer, LogisticRegression()), sounds, names, cv=2).min() == 1
    paths = [write(f"{seed}.wav", sound, subtype="FLOAT") for seed, sound in enumerate(sounds)]
    for given in (paths, pd.DataFrame({"path": paths, "end": [None] * 8}), pd.Series(map(str, paths))):
        np.testing.assert_allclose(transformer.transform(given), transformer.fit_transform(sounds), atol=1e-4)
    with pytest.raises(WildearError, match=r"gone\.wav"):
        transformer.transform([*paths, "gone.wav"])


def test_its_table_does_not_become_the_labels_until_it_is_corrected(model):
    wildear.classify(model, "in", "in/labels.csv")
    with pytest.warns(WildearWarning, match="own results"):
        assert read_labels("in").classes == ["owl", "wren"]
    Path("in/labels.csv").write_text(Path("in/labels.csv").read_text().replace(",owl,", ",dove,"))
    assert read_labels("in").classes == ["=wren", "dove"]


def test_a_table_that_is_edited_during_a_run_is_kept(model, monkeypatch):
    wildear.classify(model, "in", "t.csv")
    usual = run.run_tasks
    monkeypatch.setattr(run, "run_tasks", lambda *a, **k: Path("t.csv").write_text("mine") and usual(*a, **k))
    with pytest.raises(WildearError, match="has been edited"):
        wildear.classify(model, "in", "t.csv")
    assert Path("t.csv").read_text() == "mine"


@pytest.mark.parametrize("method", ["classify", "detect"])
def test_an_output_in_place_of_the_rate_is_named_and_a_column_of_paths_is_read(model, method):
    import pandas as pd

    use = getattr(wildear.load_model(model), method)
    with pytest.raises(WildearError, match=r"output='out\.csv'"):
        use("in/owl/0.wav", "out.csv")
    assert use(pd.Series(["in/owl/0.wav"]), workers=1).label.tolist() == ["owl"]


def test_the_transformer_takes_a_time_expansion():
    sound = voice("wren")
    slowed = wildear.EncoderTransformer("mfcc", rate=1600, time_expansion=10, workers=1).transform([sound])
    np.testing.assert_allclose(slowed, wildear.EncoderTransformer("mfcc", rate=16000).transform([sound]), atol=1e-4)
