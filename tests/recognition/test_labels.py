import json
import wave

import pandas as pd
import pytest

from wildear.errors import WildearError, WildearWarning
from wildear.recognition.labels import BACKGROUND, Clip, read_class_list, read_labels, read_selections

RAVEN = "Begin Time (s)\tEnd Time (s)\tAnnotation\tSite\n"


@pytest.fixture
def make(tmp_path):
    """Writes ten-second recordings and tables, and returns their folder."""

    def make(*recordings, tables=None):
        for name in [*recordings, *(tables or {})]:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        for name in recordings:
            with wave.open(str(tmp_path / name), "wb") as file:
                file.setparams((1, 2, 1000, 0, "NONE", ""))
                file.writeframes(bytes(20000))
        for name, text in (tables or {}).items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path

    return make


def calls(labels):
    return {each.path.name: [(call.start, call.label) for call in each.events] for each in labels.recordings}


def test_class_folders_under_splits(make):
    root = make("train/wren/x/a.WAV", "train/wren/._a.wav", "Val/Noise/b.wav", "test/Me\u0301sange/c.wav")
    expected = {("wren", "train"), (BACKGROUND, "valid"), ("Mésange", "test")}
    for source in (root, [root / "train", root / "Val", root / "test"]):
        clips = read_labels(source).clips
        assert len(clips) == 3
        assert {(clip.label, clip.split) for clip in clips} == expected


def test_a_list_of_clips_as_a_file_a_folder_or_a_data_frame(make, monkeypatch):
    table = "\ufeffPath;Label;Start;End;Split;species\n\nau\\a.wav; 7 ;0,5;2;Test;x\nau/b.wav;8;;;;y\n"
    root = make("au/a.wav", "au/b.wav", tables={"labels.csv": table})
    monkeypatch.chdir(root)
    frame = pd.DataFrame(
        {"path": ["au/a.wav", root / "au/b.wav"], "label": [7.0, 8], "start": [0.5, None], "end": [2, None]}
    ).assign(split=["test", None], species=["x", "y"])
    for source in (root, "labels.csv", frame):
        clips = read_labels(source).clips
        assert clips == [Clip(root / "au/a.wav", "7", 0.5, 2, split="test"), Clip(root / "au/b.wav", "8")]
        assert clips[1].columns["species"] == "y"


def test_beans_manifests(make):
    def line(name, *annotations):
        return json.dumps({"path": f"data/rfcx/{name}", "length": 10, "annotations": annotations})

    tables = {
        "copy/dogs/annotations.train.csv": ',path,label\n0,data/dogs/a.wav,"Mac, old"\n',
        "copy/dogs/annotations.train-low.csv": ",path,label\n0,data/dogs/a.wav,x\n",
        "copy/dogs/annotations.test.csv": ",path,label\n0,data/dogs/b.wav,3\n",
        "copy/rfcx/train.jsonl": line("a.wav", {"st": 1, "ed": 2, "label": 0}),
        "copy/rfcx/valid.jsonl": line("b.wav"),
    }
    root = make(*(f"copy/{name}/{file}.wav" for name in ("dogs", "rfcx") for file in "ab"), tables=tables)
    assert [(c.label, c.split) for c in read_labels(root / "copy/dogs").clips] == [("3", "test"), ("Mac, old", "train")]
    labels = read_labels(root / "copy/rfcx")
    assert calls(labels) == {"a.wav": [(1, "0")], "b.wav": []}
    assert [each.split for each in labels.recordings] == ["train", "valid"]


def test_no_table_is_unlabelled_and_an_empty_one_is_background(make):
    tables = {"train/a.txt": RAVEN + "1\t2\twren\tN\n3\t4\t\tN\n", "test/b.txt": RAVEN, "train/d.txt": ""}
    root = make("train/a.WAV", "test/b.wav", "train/c.wav", "train/d.wav", tables=tables)
    with pytest.warns(WildearWarning) as caught:
        labels = read_labels(root, selections=True)
    assert [str(each.message)[:24] for each in caught] == ["1 recording(s) have no t", "1 row(s) have a blank la"]
    assert calls(labels) == {"a.WAV": [(1, "wren")], "b.wav": [], "d.wav": []}
    assert labels.clips == [Clip(root / "train/a.WAV", "wren", 1, 2, split="train")]
    held_out, annotated, _ = labels.recordings
    assert (held_out.split, annotated.columns) == ("test", {"Site": "N"})
    assert annotated.background(10) == [(0, 1), (2, 3), (4, 10)]


def test_a_table_elsewhere_names_its_recordings(make):
    table = "Audiofilename,Starttime,Endtime,Q\na.wav,1,2,POS\na.wav,3,4,UNK\nb.wav,5,6,NEG\n"
    root = make("audio/a.wav", "audio/b.wav", tables={"tables/all.csv": table})
    for source in (root, root / "tables/all.csv", [root, root / "tables/all.csv"]):
        labels = read_labels(source)
        assert calls(labels) == {"a.wav": [(1, "call")], "b.wav": []}
        assert [each.unknown for each in labels.recordings] == [((3, 4),), ()]


def test_selections_need_no_labels_and_keep_their_columns(make):
    root = make("a.wav", tables={"a.txt": "Begin Time (s)\tEnd Time (s)\tPeak\n1\t2\t440\n"})
    for source in (root, root / "a.wav", root / "a.txt"):
        (clip,) = read_selections(source)
        assert (clip, clip.columns["Peak"]) == (Clip(root / "a.wav", "", 1, 2), "440")


def test_a_call_over_the_end_is_cut_and_a_broken_recording_left_out(make):
    root = make("a.wav", tables={"a.txt": "9\t12\tx\n", "b.wav": "", "b.txt": "1\t2\tx\n"})
    with pytest.warns(WildearWarning) as caught:
        (recording,) = read_labels(root).recordings
    assert recording.events[0].end == 10
    assert "run past the end" in str(caught[0].message)
    assert "b.wav is empty" in str(caught[1].message)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("labels.csv", "path,label\na.wav,x\nc.wav,x\nd.wav,y\n", r"2 of 3 .*c.wav, d.wav"),
        ("labels.csv", "path,label,start,end\na.wav,x,11,12\n", r"1 label.*11 s in .*a.wav, which lasts 10 s"),
        ("labels.csv", "path,label,channel\na.wav,x,2\n", "channel 2 of .*a.wav, which has 1"),
        ("labels.csv", "path,label\na.wav,Wren\nb.wav,wren\n", r"'Wren' \(1\) and 'wren' \(1\)"),
        ("labels.csv", "path,label\na.wav,\n", "None of the 1 clip"),
        ("labels.csv", "path,label,split\na.wav,x,holdout\n", r"'holdout' \(1\)"),
        ("labels.csv", "path,species,class\na.wav,x,y\n", r"species, class.*--label-column"),
        ("labels.csv", "path,label,split\na.wav,x,\n./a.wav,x,test\n", r"1 clip.*a.wav in train and test"),
        ("labels.csv", "path,label,start_ms,end_ms\na.wav,x,1,2\n", "start_ms: give times in seconds"),
        ("labels.csv", "path,split,wood\na.wav,train,North\n", "None of the 1 clip"),
        ("labels.csv", "path,label,start,end\na.wav,x,NA,2\n", "line 2.*no start"),
        ("labels.csv", "path,label\n", "No labels were found"),
        ("labels.csv", "clip,label\na.wav,x\n", "columns path and label"),
        ("gone.txt", "1\t2\tx\n", r"1 table\(s\) have no recording .*gone.txt"),
        ("notes.txt", "windy", r"2 recording\(s\) but no labels"),
    ],
)
def test_a_fault_is_named_and_counted(make, name, text, message):
    with pytest.raises(WildearError, match=message):
        read_labels(make("a.wav", "b.wav", tables={name: text}))


def test_a_table_never_lands_on_another_sites_recording(make):
    root = make("north/a.wav", "south/b.wav", tables={"north/a.txt": "1\t2\tx\n", "south/a.txt": "3\t4\tx\n"})
    with pytest.raises(WildearError, match=r"no recording .*south"):
        read_labels(root)


def test_a_species_list_is_trimmed_and_unknown_names_are_reported(make):
    root = make(tables={"list.txt": "\ufeffwren  \r\n\r\n Me\u0301sange\nParus major_Great Tit\ndodo\n"})
    with pytest.warns(WildearWarning, match=r"1 name.*dodo"):
        found = read_class_list(root / "list.txt", ["Mésange", "Wren", "great tit", "owl"])
    assert found == ["Wren", "Mésange", "great tit"]


def test_class_folders_named_one_by_one_keep_their_splits(make):
    root = make("train/owl/a.wav", "train/train/b.wav", "test/owl/c.wav", "test/train/d.wav")
    expected = {(label, split) for label in ("owl", "train") for split in ("train", "test")}
    for source in (root, sorted(root.glob("*/*"))):
        assert {(clip.label, clip.split) for clip in read_labels(source).clips} == expected
    assert read_labels(sorted(root.glob("test/*"))).clips[0] == Clip(root / "test/owl/c.wav", "owl")


def test_a_folder_of_examples_is_one_class_only_on_request(make):
    root = make("owl/a.wav", "owl/b.wav")
    assert read_labels(root / "owl", one_class=True).classes == ["owl"]
    with pytest.raises(WildearError, match=r"2 recording.*--background"):
        read_labels(root / "owl")


def test_a_test_folder_stays_held_out_when_a_shell_lists_its_files(make):
    root = make("train/a.wav", "test/b.wav", tables={"train/a.txt": "1\t2\tx\n", "test/b.txt": "1\t2\tx\n"})
    for pattern in ("*/*.wav", "*/*.txt", "*/*"):
        assert [each.split for each in read_labels(sorted(root.glob(pattern))).recordings] == ["test", "train"]


def test_tables_in_a_folder_of_their_own_and_in_two_exports_count_once(make):
    tables = {"tables/a.txt": "1.0\t2.0\twren\n5\t6\twren\n", "tables/a.selections.txt": RAVEN + "1.00001\t2\twren\n"}
    root = make("audio/a.wav", tables=tables)
    for source in (root, [root / "audio", root / "tables"], sorted(root.glob("tables/*"))):
        assert calls(read_labels(source)) == {"a.wav": [(1.00001, "wren"), (5, "wren")]}


def test_unk_and_na_are_no_classes_in_any_table(make):
    root = make("a.wav", tables={"a.txt": RAVEN + "1\t2\twren\n3\t4\tUNK\n5\t6\tNA\n"})
    with pytest.warns(WildearWarning, match="1 row.*blank"):
        labels = read_labels(root)
    assert (labels.classes, labels.recordings[0].unknown) == (["wren"], ((3, 4), (5, 6)))
