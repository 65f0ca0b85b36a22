import csv
import json
import shutil
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
import soundfile
from recordings import builders
from songs import RATE, song, write_song
from typer.testing import CliRunner

from wildear import WildearError, WildearWarning
from wildear.annotations import Event, read_csv, read_events
from wildear.cli import app
from wildear.recognition.detection.scanner import Scanner
from wildear.recognition.labels import Annotated, read_labels, read_selections
from wildear.recordings.find import find_recordings
from wildear.workflows.detect import Choices, detect, detect_rows, find_events, open_detections
from wildear.workflows.embed import embed
from wildear.workflows.playback.calls import find_tables, read_calls
from wildear.workflows.recognisers import Recogniser
from wildear.workflows.summarize import summarize

RAVEN = ".Table.1.selections.txt"
NOTE = [Event(1.0, 1.1, "=high")]


@pytest.fixture
def run(model, tmp_path):
    def statuses(inputs="in", output="out", *, format="raven", overwrite=False, workers=1, **choices):
        options = {"format": format, "overwrite": overwrite, "workers": workers, "cluster": None}
        _, rows = detect_rows(model, tmp_path / inputs, tmp_path / output, Choices(**choices), **options)
        return {row["path"]: row["problem"] or row["status"] for row in rows}

    return statuses


@pytest.fixture
def three(tmp_path):
    for seed, (name, events) in enumerate([("a", NOTE), ("b", []), ("site/c", NOTE)]):
        write_song(tmp_path / f"in/{name}.wav", events, 10.6, seed=seed)
    return tmp_path / "out"


def texts(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*") if path.suffix in (".txt", ".csv")
    }


def test_tables_are_exact_and_the_same_for_any_workers(run, three, tmp_path):
    run(), run(output="four", workers=4)
    assert texts(three) == texts(tmp_path / "four")
    assert (three / f"b{RAVEN}").read_text().splitlines()[0].endswith("Annotation\tScore")
    assert read_events(three / f"b{RAVEN}") == []
    _, last = csv.DictReader((three / "all-recordings.selections.txt").read_text().splitlines(), delimiter="\t")
    assert float(last["File Offset (s)"]) == pytest.approx(1, abs=0.02)
    assert last["Begin Time (s)"] == str(round(21.2 + float(last["File Offset (s)"]), 6))
    assert ",'=high," in (three / "detections.csv").read_text()
    rows = read_csv(three / "detections.csv")
    assert [(row["path"], row["channel"], row["time"], row["zone"]) for row in rows] == [
        (path, "1", "", "unknown") for path in ("a.wav", "site/c.wav")
    ]
    quiet = open_detections(three).top_scores().query("path == 'b.wav'")
    assert set(quiet.label) == {"low", "=high"} and not quiet.detected.any()


def test_a_rerun_does_only_what_is_missing_or_changed(run, three, tmp_path, monkeypatch):
    run()
    before = texts(three)
    with monkeypatch.context() as patch:
        patch.setattr(Scanner, "scan", None)
        (three / f"a{RAVEN}").unlink()
        (three / "detections.csv").unlink()
        assert list(run().values()) == ["done", "up to date", "up to date"] and texts(three) == before
        run(format="audacity"), run(format="csv")
    assert [read_events(three / name)[0].label for name in ("a.labels.txt", "a.detections.csv")] == ["=high"] * 2
    write_song(tmp_path / "in/b.wav", NOTE, 5)
    assert list(run().values()) == ["up to date", "done", "up to date"]
    assert set(run(threshold=1).values()) == {"done"}
    assert read_csv(three / "detections.csv") == [] and not (three / "a.labels.txt").exists()


def test_a_rerun_mends_deleted_records_and_notices_another_model(run, three, model, tmp_path):
    run()
    before = texts(three)
    shutil.rmtree(three / "detections-by-recording")
    assert set(run().values()) == {"done"}
    record = open_detections(three).file_of("a.wav")
    record.write_bytes(record.read_bytes()[:-9])
    with pytest.warns(WildearWarning, match="damaged"):
        assert list(run().values()) == ["done", "up to date", "up to date"]
    (three / "detections.json").unlink()
    assert set(run().values()) == {"up to date"} and texts(three) == before
    frames = replace(model.model.frames, networks=model.model.frames.networks[:1])
    detect(Recogniser(replace(model.model, frames=frames)), tmp_path / "in", three, workers=1)
    assert texts(three) != before


def test_tables_of_a_person_are_never_replaced(run, three, tmp_path):
    own = write_song(tmp_path / "in/a.wav", NOTE, 10.6, table=True).with_suffix(RAVEN)
    text = own.read_text()
    for _ in range(2):
        assert "--overwrite" in run(output="in")["a.wav"] and own.read_text() == text
    run()
    edited = three / f"a{RAVEN}"
    edited.write_text(text)
    assert run()["a.wav"] == "up to date" and "edited" in run(threshold=0.3)["a.wav"]
    assert edited.read_text() == text
    assert run(threshold=0.3, overwrite=True)["a.wav"] == "done" and edited.read_text() != text
    (three / "detections.csv").write_text("checked by ear")
    with pytest.raises(WildearError, match=r"detections\.csv was not written by wildear"):
        run()


def test_other_recordings_join_the_folder_and_never_displace_any(run, three, tmp_path):
    run()
    write_song(tmp_path / "card/a.wav", [], 4, seed=5)
    write_song(tmp_path / "card/d.wav", NOTE, 4)
    write_song(tmp_path / "card/d.aiff", NOTE, 5)
    assert "another a.wav" in run("card")["a.wav"]
    assert [row["path"] for row in read_csv(three / "detections.csv")] == ["a.wav", "d.aiff", "d.wav", "site/c.wav"]
    assert [row["status"] for row in read_csv(three / "recordings.csv")][:2] == ["analysed", "failed"]
    assert all((three / f"d.{kind}{RAVEN}").exists() for kind in ("wav", "aiff"))
    with pytest.raises(WildearError, match="another model or settings"):
        run("card", threshold=0.9)
    run("in/site")  # c.wav now, and not both
    assert [row["path"] for row in read_csv(three / "detections.csv")] == ["a.wav", "c.wav", "d.aiff", "d.wav"]


def test_failures_and_dead_microphones_do_not_look_like_absence(run, three, tmp_path):
    run()
    (tmp_path / "in/a.wav").write_bytes(builders.riff(builders.fmt(), builders.chunk(b"data", b"")))
    soundfile.write(tmp_path / "in/dead.wav", np.full(RATE, 0.25), RATE)
    assert "no audio" in run()["a.wav"]
    rows = {row["path"]: row for row in read_csv(three / "recordings.csv")}
    assert (rows["a.wav"]["status"], rows["a.wav"]["analysed_s"], rows["a.wav"]["detections"]) == ("failed", "0.0", "")
    assert (rows["b.wav"]["analysed_s"], rows["b.wav"]["level_db"], rows["dead.wav"]["level_db"]) == (
        "10.6",
        "-40.0",
        "-200.0",
    )
    assert not (three / f"a{RAVEN}").exists()
    write_song(tmp_path / "in/a.wav", NOTE, 3)
    assert run()["a.wav"] == "done"


def test_clock_times_count_what_a_triggered_recorder_left_out(model, tmp_path):
    (tmp_path / "in").mkdir()
    samples = (song(NOTE, 4) * 32767).astype("<i2")
    moth = builders.wav(tmp_path / "in/moth.wav", samples=samples, before=builders.comment(builders.TRIGGERED_COMMENT))
    data = bytearray(moth.read_bytes())
    data[1024:1536] = builders.marker(626)  # 10 s more than its own length
    moth.write_bytes(data)
    write_song(tmp_path / "in/20240203_210509.wav", NOTE, 4)
    named, triggered = detect(model, tmp_path / "in", tmp_path / "out", workers=1).to_dict("records")
    for row, began, lag in [(named, "2024-02-03T21:05:09", 0), (triggered, "2024-02-03T21:05:09+05:30", 10)]:
        elapsed = datetime.fromisoformat(row["time"]) - datetime.fromisoformat(began)
        assert elapsed.total_seconds() == pytest.approx(row["start"] + lag, abs=1e-3)
    assert (named["zone"], triggered["zone"]) == ("unknown", "UTC+05:30")
    assert open_detections(tmp_path / "out").recordings_frame()[["analysed_s", "spanned_s"]].values.tolist() == [
        [4, 4],
        [4, 14],
    ]


def test_time_expansion_shortens_clock_time_and_not_positions(model, tmp_path):
    soundfile.write(tmp_path / "20240203_210500.wav", song(NOTE, 4), RATE // 10)
    (row,) = detect(model, tmp_path, time_expansion=10, workers=1).to_dict("records")
    assert row["start"] == pytest.approx(10, abs=0.2)
    assert float(row["time"].removeprefix("2024-02-03T21:05:")) == pytest.approx(row["start"] / 10, abs=1e-3)


def test_a_store_gives_the_windows_of_its_recordings_and_both_can_move(model, tmp_path):
    write_song(tmp_path / "old/in/a.wav", [Event(4 + n / 4, 4.1 + n / 4, "low") for n in range(4)], 12)
    store = embed(tmp_path / "old/in", tmp_path / "old/store", encoder="mfcc", workers=1)
    with pytest.warns(WildearWarning, match="only windows"):
        stored = detect(model, store.folder, tmp_path / "old/out", workers=1)
    assert stored.equals(detect(model, tmp_path / "old/in", windows=True, workers=1))
    assert stored.query("label == 'low'")[["start", "end"]].values.tolist() == [[3, 6]]
    results = open_detections((tmp_path / "old").rename(tmp_path / "new") / "out")
    assert results.locate(results.recordings[0]) == (tmp_path / "new/in/a.wav").resolve()


@pytest.mark.parametrize("hop", [2.7, 2.01, 0.3])
def test_a_classifier_slides_at_any_overlap_and_never_reports_background(model, hop):
    classifier = replace(model.model.windows, classes=("background", "low"), thresholds=(0.0, 0.0))
    found = find_events(Recogniser(classifier), song([], 7.3, rate=22050), 22050, hop=hop)
    assert [(each.label, each.start, each.end) for each in found] == [("low", 0, 7.3)]


def test_the_command_takes_a_species_list_and_reports_failures(model, three, tmp_path):
    (tmp_path / "list.txt").write_text("\ufefflow  \nMésange\n", encoding="utf-8")
    write_song(tmp_path / "in/b.wav", [Event(2, 2.1, "low")], 3)
    (tmp_path / "in/empty.wav").write_bytes(builders.riff(builders.fmt(), builders.chunk(b"data", b"")))
    arguments = [model.folder, tmp_path / "in", "-o", three, "--species", tmp_path / "list.txt", "--json"]
    with pytest.warns(WildearWarning, match="Mésange"):
        result = CliRunner().invoke(app, ["detect", *map(str, arguments)])
    assert result.exit_code == 1
    assert [row["detections"] for row in json.loads(result.stdout)] == [0, 1, None, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 80}, "0 to 1"),
        ({"format": "xml"}, "raven"),
        ({"hop": 9}, "unheard"),
        ({"species": ["owl"]}, "owl"),
    ],
)
def test_impossible_options_are_named_before_anything_is_written(model, tmp_path, options, message):
    with pytest.raises(WildearError, match=message):
        detect(model, tmp_path, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("format", ["raven", "audacity", "csv"])
def test_results_beside_the_recordings_are_not_taken_for_labels(run, three, tmp_path, format):
    folder = tmp_path / "in"
    (folder / "b.txt").write_text("2\t3\tmine\n")
    run(output="in", format=format)
    for source in (folder, tmp_path, sorted(folder.rglob("*.wav"))):
        with pytest.warns(WildearWarning) as told:
            labels = read_labels(source)
        assert "own results" in str(told[0].message)
        assert (labels.classes, len(labels.recordings)) == (["mine"], 1)


def test_a_corrected_table_is_a_label_and_its_deleted_rows_stay_deleted(run, three, tmp_path):
    folder = tmp_path / "in"
    run()
    assert len(read_selections([folder, three])) == 2
    corrected = three / f"a{RAVEN}"
    corrected.write_text(corrected.read_text().splitlines()[0])
    assert [clip.path.name for clip in read_selections([folder, three])] == ["c.wav"]
    with pytest.warns(WildearWarning):
        assert read_labels([folder, three]).recordings == [Annotated(folder / "a.wav")]
    with pytest.warns(WildearWarning, match=r"1 table.*a\.Table.*not read"):
        summarize(three, by="site")


def test_a_copied_table_is_known_by_its_scores(run, three, tmp_path):
    run()
    shutil.copy(three / f"site/c{RAVEN}", tmp_path / "in/site")
    with pytest.warns(WildearWarning, match="a detector's scores"):
        assert read_labels(tmp_path / "in/site").classes == ["=high"]


def test_each_detection_is_one_playback_clip_though_two_tables_hold_it(run, three, tmp_path):
    run()
    with pytest.warns(WildearWarning, match="no selections"):
        calls = read_calls(find_tables([three]), find_recordings(tmp_path / "in"), label_column=None)
    assert [len(each.calls) for each in calls.values()] == [1, 1]
