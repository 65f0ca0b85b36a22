import os

import pytest

from wildear.annotations import Event, events_beside, events_by_recording, gaps, read_events, sheet, text
from wildear.annotations.tables import tables_in
from wildear.errors import WildearError

DCASE = "Audiofilename,Starttime,Endtime,A,B\na.wav,1, 2,POS,UNK\na.wav,3,4,NEG,UNK\na.wav,5,6,NEG,NEG\n"
GRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n3\n<exists>\n2\n'
    '"IntervalTier"\n"song"\n0\n3\n3\n0\n1\n""\n1\n2\n"Mésange"\n2\n3\n""\n"TextTier"\n"clicks"\n0\n3\n1\n2.5\n"k"\n'
)


@pytest.fixture
def save(tmp_path):
    def save(contents, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(contents.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("contents", "recording"),
    [
        ("Start (s),End (s),Scientific name,;Common name,Confidence\n3,6.0,Parus major,Tit,0.5\n", None),
        ("\ufeffSTART (S);END (S);Common name;Confidence;File\r\n\r\n3,0; 6,0 ;Tit;0,5;a.wav\r\n", "a.wav"),
        ("filepath,start,end,scientific_name,common_name,confidence,model\na.wav,3,6,P m,Tit,0.5,x\n", "a.wav"),
        ("Begin Time (s)\tEnd Time (s)\tSpecies Code\tCommon Name\tConfidence\n3\t6\tgretit1\tTit\t0.5\n", None),
        ("INDIR,FOLDER,IN FILE,OFFSET,DURATION,common_name,confidence\nx,y,a.wav,3,3,Tit,0.5\n", "x/y/a.wav"),
        ("Marsh\nonset\tduration\tlabel\tscore\n3\t3\tTit\t.5\n", None),
        ("3\t6\tTit\t0.5\n", None),
        ("3,0;6,0;Tit\0;0,5\n", None),
        ("file,start,end,site,bird,score\na.wav,3,6,North,Tit,0.5\nTotal,3,6,,,0.5\n", "a.wav"),
    ],
)
def test_birdnet_and_plain_layouts_agree(save, contents, recording):
    assert read_events(save(contents), strict_labels=True) == [Event(3, 6, "Tit", recording=recording, score=0.5)]


def test_kaleidoscope_prefers_the_manual_name_and_counts_channels_from_zero(save):
    rows = "a.wav,1,0.5,2,PIPPIP,PIPPYG\na.wav,0,4,1,PIPPIP,\na.wav,0,6,1,NoID,\na.wav,0,8,1,Noise,\n"
    events = read_events(save("IN FILE,CHANNEL,OFFSET,DURATION,AUTO ID*,MANUAL ID\n" + rows))
    assert events[0] == Event(0.5, 2.5, "PIPPYG", 1, recording="a.wav")
    assert [(each.label, each.kind) for each in events[1:]] == [
        ("PIPPIP", "call"),
        ("NoID", "unknown"),
        ("Noise", "absent"),
    ]


def test_unknown_is_neither_a_call_nor_a_gap(save, tmp_path):
    table, recording = save(DCASE), tmp_path / "a.wav"
    assert [event.kind for event in read_events(table)] == ["call", "unknown", "absent"]
    assert gaps(read_events(table), 10) == [(0, 1), (2, 3), (4, 10)]
    assert events_beside([recording]) == {recording: [Event(1, 2, "A", recording="a.wav", unsure=("B",))]}
    with pytest.raises(WildearError, match=r"marks 1 span\(s\) as unknown"):
        events_by_recording(table, [recording])
    assert [each.start for each in events_by_recording(table, [recording], keep_unknown=True)[recording]] == [1, 3]
    assert [each.start for each in events_by_recording(table, [recording], label_column="A")[recording]] == [1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_textgrids_tiers_are_its_label_columns(save, encoding):
    table = save(GRID, "a.TextGrid", encoding)
    assert read_events(table) == [Event(1, 2, "Mésange"), Event(2.5, 2.5, "k")]
    assert read_events(table, label_column="song") == [Event(1, 2, "Mésange")]
    with pytest.raises(WildearError, match="song, clicks"):
        read_events(table, strict_labels=True)
    with pytest.raises(WildearError, match="not a whole TextGrid"):
        read_events(save(GRID[: GRID.index("Mésange")], "a.TextGrid", encoding))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ('start,end,label\n1,2,"tink\n3,4,b\n', "line 2: A cell does not end"),
        ("start,end,label\n1,5,2,5,a\n", "line 2: There are more cells than columns"),
        ("start,end,label\n0:01,0:02,a\n", "line 2: The start is '0:01'"),
        ("file,start,end\na.wav,1,2\n,3,4\n", "line 3: No recording"),
        (DCASE + "a.wav,7,8,YES,NEG\n", "line 5: A is 'YES'"),
        ('{"path": "a.wav", "annotations": []}\n{"path": "b.wav"\n', "line 2: This is no BEANS record"),
    ],
)
def test_a_fault_is_named(save, contents, message):
    with pytest.raises(WildearError, match=message):
        read_events(save(contents))


def test_lists_of_clips_and_results_are_not_found_as_annotations(save, tmp_path):
    for name in ("detections.csv", "manifest.csv", "labels.csv", "a.csv"):
        save("path,start,end,label\na.wav,1,2,x\n", name)
    assert tables_in(tmp_path) == [tmp_path / "a.csv"]


@pytest.mark.parametrize(("module", "limit"), [(text, "MOST_BYTES"), (text, "MOST_LINES"), (sheet, "MOST_CELLS")])
def test_a_table_past_a_limit_is_refused(save, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(WildearError, match="split it"):
        read_events(save("start,end\n" + "1,2\n" * 20))


def test_a_quoted_cell_may_hold_a_tab(save):
    assert read_events(save('start\tlabel\tend\n1\t"a\tb"\t2\n')) == [Event(1, 2, "a\tb")]


def test_a_utf16_table_is_reported_not_overlooked(save, tmp_path):
    save("1\t2\ta\n", "a.txt", "utf-16")
    with pytest.raises(WildearError, match="UTF-8"):
        events_beside([tmp_path / "a.wav"])


def test_a_folder_is_listed_once(save, tmp_path, monkeypatch):
    recordings = [save("1\t2\ta\n", f"{number}.txt").with_suffix(".wav") for number in range(12)]
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or listdir(folder))
    assert events_beside(recordings) == {path: [Event(1, 2, "a")] for path in recordings}
    assert listed == [tmp_path]
