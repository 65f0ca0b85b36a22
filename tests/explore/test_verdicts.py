"""Labels on disk, and training from them."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from marsh import NORTH, WHISTLES, embed, places, scene, spot, teach, write

import wildear
from wildear.annotations import read_events
from wildear.errors import WildearError, WildearWarning
from wildear.recognition.labels import read_labels
from wildear.recognition.verdicts import read_verdicts, undo
from wildear.workflows.explore import exports
from wildear.workflows.explore.exports import write_labels_csv, write_labels_raven
from wildear.workflows.explore.opening import open_session


def said(folder):
    return {(each.start, each.label, each.confirmed) for each in read_verdicts(folder)}


def clips(source):
    return {(clip.path, clip.start, clip.end, clip.channel, clip.label) for clip in read_labels(source).clips}


def test_reading_creates_nothing(session):
    assert read_verdicts(session.folder) == []
    assert not (session.folder / "labels.sqlite").exists()


def test_answers_replace_what_they_contradict(session):
    answer, here = session.notebook.answer, [spot(session, 2)]
    answer(here, "background", "owl")
    assert said(session.folder) == {(2, "owl", False), (2, "background", True)}
    answer(here, "yes", "owl")
    answer(here, "yes", "frog")
    assert said(session.folder) == {(2, "owl", True), (2, "frog", True)}
    answer(here, "yes", "toad", instead_of="owl")
    assert said(session.folder) == {(2, "owl", False), (2, "toad", True)}
    answer(here, "clear")
    assert said(session.folder) == set()


def test_undo_restores_but_spares_another_tabs_later_word(session):
    answer, here = session.notebook.answer, [spot(session, 2)]
    first, second = answer(here, "yes", "owl"), answer(here, "no", "owl")
    undo(session.folder, second)
    assert said(session.folder) == {(2, "owl", True)}
    open_session(session.folder).notebook.answer(here, "no", "owl")
    undo(session.folder, first)
    assert said(session.folder) == {(2, "owl", False)}


def test_writers_at_once_lose_nothing(session):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda start: session.notebook.answer([spot(session, start)], "yes", "owl"), range(12)))
    assert said(session.folder) == {(start, "owl", True) for start in range(12)}


def test_class_names_keep_one_spelling(session):
    session.notebook.answer([spot(session, 2)], "yes", " Tawny  owl")
    session.notebook.answer([spot(session, 3)], "no", "tawny OWL")
    session.notebook.rename("Tawny owl", "Strix aluco")
    assert said(session.folder) == {(2, "Strix aluco", True), (3, "Strix aluco", False)}
    for name in ("", "Background", "NA", "UNK", "not heard", "nocall", "x" * 81, "a\0b"):
        with pytest.raises(WildearError):
            session.notebook.answer([spot(session, 2)], "yes", name)


@pytest.mark.parametrize(
    ("statement", "problem"), [("PRAGMA user_version = 2", "newer"), ("CREATE TABLE mine (x)", "another program's")]
)
def test_other_databases_are_left_alone(marsh, statement, problem):
    with closing(sqlite3.connect(marsh / "store/labels.sqlite")) as database:
        database.execute(statement)
    with pytest.raises(WildearError, match=problem):
        open_session(marsh / "store")


def test_a_damaged_database_is_named(marsh):
    (marsh / "store/labels.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(WildearError, match="is damaged"):
        open_session(marsh / "store")


def test_labels_outlast_other_windows_and_still_train(marsh, session):
    teach(session)
    embed(marsh, window=1.25, hop=0.25, overwrite=True)
    again = session.refreshed()
    assert again is not session
    assert again.state()["classes"] == [{"name": "whistle", "yes": 2, "no": 3}]
    again.train()
    path, start = places(again.queue("found", "whistle")["items"])[0]
    assert (path, round(start)) in WHISTLES


def test_labels_follow_a_renamed_recording_and_not_its_name(marsh, session):
    teach(session)
    shutil.move(marsh / "in" / NORTH, marsh / "in/north/renamed.wav")
    write(marsh / "in" / NORTH, scene(50))
    write(marsh / "in/south/20240501_230000.wav", scene(51))
    embed(marsh, overwrite=True)
    again = open_session(marsh / "store")
    assert {each.path for each in again.notebook.verdicts()} == {"north/renamed.wav"}
    assert again.state()["orphans"] == 2


def test_no_to_one_class_is_not_background_for_another(marsh, session):
    teach(session)
    assert sorted(label for *_, label in clips(marsh / "store")) == ["background"] * 3 + ["whistle"] * 2
    session.notebook.answer([spot(session, 4, "north/20240502_010000.wav")], "yes", "=hum")
    session.notebook.answer([spot(session, 0)], "no", "=hum")
    write_labels_csv(session, marsh / "labels.csv")
    with pytest.warns(WildearWarning, match="2 clip.s. were rejected for one class"):
        direct = clips(marsh / "store")
    assert sorted(label for *_, label in direct) == ["=hum", "background", "whistle", "whistle"]
    assert (marsh / "in" / NORTH, 0, 1, 0, "background") in direct
    with pytest.warns(WildearWarning, match="2 row.s. have a blank label"):
        assert clips(marsh / "labels.csv") == direct


def test_the_raven_table_holds_the_confirmed_calls(marsh, session):
    teach(session)
    write_labels_raven(session, marsh / "table.txt")
    events = read_events(marsh / "table.txt")
    calls = [(each.start, each.sequence_start, each.label) for each in events if each.kind == "call"]
    assert calls == [(2, 2, "whistle"), (4, 20, "whistle")]


def test_the_raven_table_makes_no_background_of_what_was_not_heard(marsh, session):
    teach(session)
    session.notebook.answer([spot(session, 5, "north/20240502_230000.wav")], "background")
    write_labels_raven(session, marsh / "table.txt")
    recordings = read_labels(marsh / "table.txt").recordings
    assert [each.background(16) for each in recordings] == [[(0, 1), (14, 15)], [(5, 6)], [(0, 1)]]
    assert [call.label for each in recordings for call in each.events] == ["whistle"] * 2


def test_a_detector_from_the_raven_table_finds_the_calls_that_were_not_heard(marsh, session):
    teach(session)
    write_labels_raven(session, marsh / "table.txt")
    model = wildear.train(marsh / "table.txt", encoder="mfcc", slow=1, workers=1)
    found = model.detect(marsh / "in" / NORTH)
    assert {2, 6, 11} <= set(found["start"])


def test_background_on_one_channel_is_not_exported_for_the_other(tmp_path):
    write(tmp_path / "in/a.wav", np.stack([scene(0, 3), scene(1, 3, whistle=[0, 1])], axis=1))
    embed(tmp_path)
    session = open_session(tmp_path / "store")
    left = [spot(session, start, "a.wav") for start in range(3)]
    session.notebook.answer([left[0]._replace(channel=2)], "yes", "whistle")
    session.notebook.answer([left[1], left[2], left[2]._replace(channel=2)], "background")
    write_labels_raven(session, tmp_path / "table.txt")
    assert read_labels(tmp_path / "table.txt").recordings[0].background(3) == [(2, 3)]


def test_a_command_for_windows_quotes_what_its_shell_would_run(monkeypatch):
    monkeypatch.setattr(exports, "sys", SimpleNamespace(platform="win32"))
    typed = exports.command("detect", r"C:\R&D\model", "D:\\my cards\\", "-o", r"C:\found")
    assert typed == r'wildear detect "C:\R&D\model" "D:\my cards\\" -o C:\found'


@pytest.mark.parametrize("name", ["store", "found"])
def test_train_takes_the_folder(marsh, name):
    teach(open_session(marsh / name))
    model = wildear.train(marsh / name, encoder="mfcc", views="plain", workers=1)
    assert model.training["examples"] == {"background": 3, "whistle": 2}


def test_train_says_when_nothing_is_labelled(marsh):
    with pytest.raises(WildearError, match="label some with `wildear explore`"):
        read_labels(marsh / "store")
