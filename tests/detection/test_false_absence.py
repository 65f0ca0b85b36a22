"""Nothing may pass for the absence of calls unless somebody, or the model, could have heard them."""

import json
from pathlib import Path

import numpy as np
import pytest
from songs import HERTZ, RATE, song, write_song

from wildear import WildearError, WildearWarning
from wildear.annotations import Event, read_csv, read_events
from wildear.benchmarks.beans.folders import _known_windows
from wildear.dsp.types import ArrayAudio
from wildear.encoding.views import View
from wildear.learning.pieces import list_pieces
from wildear.learning.settings import Source
from wildear.recognition.detection.descent import Course, Lesson
from wildear.recognition.detection.excerpts import cut_excerpts
from wildear.recognition.detection.fit_windows import Pooled, WindowFit
from wildear.recognition.detection.matching import Tally, tally_events
from wildear.recognition.detection.takes import Take, scaled_calls
from wildear.recognition.labels import Annotated
from wildear.recordings.find import find_recordings
from wildear.workflows.classify import classify
from wildear.workflows.datasets import cut_dataset
from wildear.workflows.detect import detect, open_detections
from wildear.workflows.embed import embed
from wildear.workflows.playback import denoise_selections
from wildear.workflows.recognisers import load_model
from wildear.workflows.train import train
from wildear.workflows.train.fine_tune.windows import _windows
from wildear.workflows.train.pitches import with_pitches

RAVEN = ".Table.1.selections.txt"
NOTES = [Event(1.0, 1.1, "=high"), Event(2.0, 2.1, "low")]


@pytest.fixture
def detected(model, tmp_path):
    """Two recordings with the tables of `detect` beside them. Only the second's was corrected."""
    for name in "ab":
        write_song(tmp_path / f"in/site/{name}.wav", NOTES, 5)
    detect(model, tmp_path / "in", tmp_path / "in", workers=1)
    (tmp_path / f"in/site/b{RAVEN}").write_text("Begin Time (s)\tEnd Time (s)\n1\t1.1\n")
    return tmp_path / "in"


def test_only_a_corrected_table_gives_a_training_set_noise(detected, tmp_path, monkeypatch):
    monkeypatch.chdir(detected / "site")
    with pytest.warns(WildearWarning, match="own results"):
        cut_dataset([Path()], tmp_path / "out")
    rows = [row for row in read_csv(tmp_path / "out/manifest.csv") if row["kind"] == "noise"]
    assert [(row["recording"], row["start"]) for row in rows] == [("b.wav", "1.6")]


def test_only_a_corrected_table_of_the_recording_gives_gaps_to_adapt_with(detected):
    write_song(detected / "c.wav", NOTES, 5)
    (detected / "c.txt").write_text("1000\t1100\tin milliseconds\n")
    with pytest.warns(WildearWarning, match="own results"), pytest.warns(WildearWarning, match="table is its own"):
        pieces = list_pieces(Source(path="."), find_recordings(detected), hours=1, gaps_only=True)
    assert sorted((each.name, round(each.start, 3)) for each in pieces) == [("site/b.wav", 0), ("site/b.wav", 1.2)]


def test_only_a_corrected_table_gives_controls_and_its_deleted_rows_no_clips(detected, tmp_path):
    with pytest.warns(WildearWarning, match="2 clip.* no control.*own results"):
        calls = denoise_selections(detected, tmp_path / "out", selections=detected, model="gate", workers=1)
    assert calls["recording"].tolist() == ["site/a.wav", "site/a.wav", "site/b.wav"]
    assert calls["control"].notna().tolist() == [False, False, True]


def test_unk_beside_a_pos_is_no_negative(tmp_path):
    table = tmp_path / "a.csv"
    table.write_text("Audiofilename,Starttime,Endtime,A,B,C\na.wav,1,2,POS,UNK,NEG\na.wav,4,5,NEG,POS,NEG\n")
    calls = read_events(table)
    found = [Event(1, 2, name) for name in "ABC"]
    assert tally_events(found, calls) == {"A": Tally(1, 1, 1), "B": Tally(0, 0, 1), "C": Tally(0, 1, 0)}

    (excerpt,) = cut_excerpts(Annotated(table, tuple(calls)), 6, 1, 0, window=1, windows=7)
    course = Course([Lesson(np.ones((6, 1), np.float16), scaled_calls(excerpt.calls, 1), ())], "ABC", 1)
    assert np.argwhere(~course.is_decided[course.owners == 0]).tolist() == [[1, 1]]

    # Both calls sound alike. B is there whenever that is known, and A half of the time.
    windows = [Pooled(start, start + 1, np.float32([start in (1, 4), 1])) for start in range(6)]
    take = Take(excerpt, np.empty(0), excerpt.calls, ())
    head, *_ = WindowFit([take] * 4, [windows] * 4, np.arange(4), "ABC").fit()
    first, second, third = head.probabilities(windows[1].vector)
    assert 0.4 < first < 0.8 and second > 0.95 and third < 0.05


def test_fine_tuning_and_beans_leave_out_windows_with_an_undecided_class(tmp_path):
    write_song(tmp_path / "a.wav", [], 6)
    recording = Annotated(tmp_path / "a.wav", (Event(1, 2, "A", unsure=("B",)), Event(4, 5, "B")))
    assert {item.labels for item in _known_windows(recording, 1)} == {(), ("B",)}
    (excerpt,) = cut_excerpts(recording, 6, 1, 0, window=1, windows=7)
    audio = ArrayAudio(np.ones((6000, 1), np.float32), 1000)
    assert {tuple(held) for _, held in _windows(excerpt, audio, View(), 1, 1000)} == {(), ("B",)}


@pytest.fixture(scope="module")
def knowing(model, labelled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("knowing")
    with_pitches(model.model, labelled, model.encoder, None).save(folder)
    return load_model(folder)


def test_a_model_knows_how_high_its_calls_lie(knowing, labelled):
    assert dict(zip(knowing.classes, knowing.classifier.pitches, strict=True)) == pytest.approx(HERTZ, abs=100)
    bats = with_pitches(knowing.model, labelled, knowing.encoder, 2)
    assert sorted(bats.windows.pitches) == pytest.approx([1800, 6000], abs=200)


@pytest.mark.parametrize("as_store", [False, True])
def test_a_recording_that_cannot_hold_a_class_is_no_effort(knowing, tmp_path, as_store):
    source = tmp_path / "in"
    for rate in (4000, 8000):
        write_song(source / f"{rate}.wav", NOTES[1:], 4, rate=rate)
    if as_store:
        embed(source, source := tmp_path / "store", encoder="mfcc", workers=1)
    with pytest.warns(WildearWarning, match=r"4000\.wav holds nothing above 2000 Hz.*=high near.*--species"):
        detect(knowing, source, tmp_path / "out", workers=1)
    effort = [(each.status, each.analysed) for each in open_detections(tmp_path / "out").recordings]
    assert effort == [("failed", 0), ("analysed", 4)]
    detect(knowing, source, tmp_path / "out", species=["low"], workers=1)
    assert [each.status for each in open_detections(tmp_path / "out").recordings] == ["analysed"] * 2


def test_samples_are_checked_at_their_true_rate_and_classify_needs_one_class(knowing):
    sound = song(NOTES, 3)
    for run in (detect, classify):
        with pytest.raises(WildearError, match="nothing above 800 Hz"):
            run(knowing, sound, rate=RATE // 10)
        assert len(run(knowing, sound, rate=RATE // 10, time_expansion=10))
    assert len(classify(knowing, sound, rate=4000)) == 1


def test_train_stores_the_pitches(tmp_path):
    for seed, note in enumerate(NOTES * 3):
        write_song(tmp_path / f"in/{note.label}/{seed}.wav", [note], 2.5, seed=seed)
    train(tmp_path / "in", tmp_path / "model", encoder="mfcc", views="plain", workers=1)
    assert load_model(tmp_path / "model").classifier.pitches == pytest.approx((3000, 900), abs=100)


def test_a_model_without_pitches_runs_as_before(knowing, model, tmp_path):
    knowing.save(tmp_path)
    card = json.loads((tmp_path / "model.json").read_text())
    del card["settings"]["pitches"]
    (tmp_path / "model.json").write_text(json.dumps(card))
    old, sound = load_model(tmp_path), song(NOTES, 3)
    assert old.model.fingerprint == model.model.fingerprint != knowing.model.fingerprint
    assert detect(old, sound, rate=RATE).equals(detect(knowing, sound, rate=RATE))
    with pytest.warns(WildearWarning, match="may miss every call"):
        detect(old, sound, rate=4000)
