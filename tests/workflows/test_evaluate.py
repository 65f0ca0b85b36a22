import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner
from voices import train, write_annotated, write_classes

import wildear
from wildear import WildearError, WildearWarning
from wildear.cli import app

pytestmark = pytest.mark.filterwarnings("error::wildear.WildearWarning")
MARKUP = "<b>wren"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(folder, **columns):
    paths = sorted(Path(folder).absolute().glob("*/*.wav"))
    labels = [path.parent.name.replace("wren", MARKUP) for path in paths]
    return pd.DataFrame({"path": paths, "label": labels, **columns})


def test_clips_get_figures_and_a_page_with_the_errors():
    tests = table(write_classes("b", {"owl": 3, "wren": 2}, seed=500), split="test")
    tests.loc[0, "label"] = MARKUP
    pd.concat([table(write_classes("a", {"owl": 6, "wren": 6})), tests]).to_csv("labels.csv", index=False)
    train("labels.csv", "model")
    result = CliRunner().invoke(app, ["evaluate", "model", "labels.csv", "--json", "--workers", "1"])
    (figures,) = json.loads(result.stdout)
    assert (figures["clips"], figures["accuracy"], figures["balanced_accuracy"]) == (5, 0.8, pytest.approx(5 / 6, 1e-3))
    assert [(row["precision"], row["recall"]) for row in figures["by_class"]] == [(1, 0.6667), (0.6667, 1)]
    page = Path("model-evaluation.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;wren, taken for owl" in page and MARKUP not in page and page.count("<audio") == 1
    assert wildear.evaluate("model", tests).confusion().to_numpy().tolist() == [[2, 1], [0, 2]]
    Path("mine.html").write_text("notes")
    with pytest.raises(WildearError, match="not written by wildear"):
        wildear.evaluate("model", tests, "mine.html")


def test_what_the_model_learned_from_or_does_not_know_is_told():
    model = train(write_classes("a", {"owl": 6, "wren": 6}))
    with pytest.warns(WildearWarning, match="figures flatter"):
        assert wildear.evaluate(model, "a", workers=1).summary["trained_on"] == 12
    write_classes("b", {"owl": 3, "tit": 1}, seed=500)
    with pytest.warns(WildearWarning) as told:
        summary = wildear.evaluate(model, ["a", "b"], workers=1).summary
    assert (summary["clips"], summary["accuracy"], summary["trained_on"]) == (4, 0.75, 0)
    assert "Left out 12" in str(told[0].message) and "tit (1)" in str(told[1].message)
    with pytest.raises(WildearError, match="knows none of the labels"):
        wildear.evaluate(model, write_classes("c", {"tit": 2}, seed=700))


def test_events_get_f1_and_curves():
    for seed in range(5):
        write_annotated(f"a/{seed}.wav", [("owl", "owl"), ("wren", "wren")] * 2, seed)
    write_annotated("b/0.wav", [("owl", "owl"), ("wren", "wren"), ("owl", "owl"), ("owl", "wren")], 9)
    result = wildear.evaluate(train("a", "model", views=None), "b", "page.html", workers=1)
    assert [result.summary[name] for name in ("calls", "event_f1", "precision", "recall")] == [4, 0.75, 0.75, 0.75]
    assert result.by_class().recall.tolist() == [1, 0.5] and 0.5 < result.summary["mean_average_precision"] < 0.9
    page = Path("page.html").read_text(encoding="utf-8")
    assert page.count("<polyline") == 2 and "False alarm: owl" in page and "Missed: wren" in page


def test_a_classifier_is_scored_on_the_windows_of_annotated_recordings():
    model = train(write_classes("a", {"owl": 8, "background": 8}), window=0.5)
    write_annotated("b/0.wav", [("owl", "owl")] * 3, 9)
    summary = wildear.evaluate(model, "b", workers=1).summary
    assert (summary["average_precision_of"], summary["mean_average_precision"], summary["recall"]) == ("windows", 1, 1)
