"""Searching by sound, through Python and the command."""

import json
import shutil

import numpy as np
import pytest
import soundfile
from marsh import write
from typer.testing import CliRunner

import wildear
from wildear.annotations import read_csv, read_events
from wildear.cli import app
from wildear.errors import WildearError, WildearWarning
from wildear.workflows.search import open_index

RATE = 16000
NIGHT = "north/20240501_220000.wav"


def whistle(seconds=1.0):
    time = np.arange(round(seconds * RATE)) / RATE
    return 0.4 * np.sin(2 * np.pi * (1500 * time + 600 * time**2)) * np.sin(np.pi * time / seconds)


def scene(seed, *starts, seconds=8):
    sound = 0.01 * np.random.default_rng(seed).standard_normal(seconds * RATE)
    for start in starts:
        sound[start * RATE : (start + 1) * RATE] += whistle()
    return sound


def embed(folder, **options):
    options = {"encoder": "mfcc", "window": 1, "hop": 0.5, "slow": 1, "workers": 1} | options
    return wildear.embed(folder / "in", folder / "store", **options)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    write(folder / "in" / NIGHT, scene(0, 2, 6))
    write(folder / "in/=south.wav", np.stack([scene(1), scene(2, 4)], axis=1))
    write(folder / "call.wav", scene(3, 0, seconds=1))
    embed(folder)
    return folder


@pytest.fixture
def here(original, tmp_path, monkeypatch):
    shutil.copytree(original, tmp_path / "here")
    monkeypatch.setenv("WILDEAR_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"


def places(hits):
    return sorted(zip(hits["path"], hits["start"], hits["channel"], strict=True))


def test_each_call_is_one_hit_from_a_file_or_samples(here):
    hits = wildear.search("store", "call.wav")
    assert list(hits) == ["path", "start", "end", "score", "channel", "time"]
    assert places(hits[:3]) == [("=south.wav", 4.0, 2), (NIGHT, 2.0, 1), (NIGHT, 6.0, 1)]
    assert hits["score"].is_monotonic_decreasing
    assert hits["score"][2] > 0.8 > 0.3 > hits["score"][3]
    assert hits.equals(wildear.search(open_index("store"), *soundfile.read("call.wav")))
    assert hits.equals(wildear.search("store", *soundfile.read("call.wav", dtype="int16"), exact=True))


def test_the_command_finds_a_span_with_its_clock_time(here):
    arguments = ["search", "store", f"in/{NIGHT}", "--start", "6", "--end", "7", "--top", "1"]
    hit = {"path": NIGHT, "start": 6.0, "end": 7.0, "score": 1.0, "channel": 1, "time": "2024-05-01T22:00:06"}
    assert json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout) == [hit]
    assert CliRunner().invoke(app, arguments).stdout.split() == [*hit, *map(str, hit.values())]


def test_the_loudest_channel_is_the_query_unless_one_is_named(here):
    for channel, expected in ((None, 2), (1, 1)):
        hits = wildear.search("store", "in/=south.wav", start=4, end=5, channel=channel, top=1)
        assert places(hits) == [("=south.wav", 4.0, expected)]


def test_the_query_gets_the_stores_view_and_time_expansion(tmp_path):
    sound = soundfile.read(write(tmp_path / "in/bat.wav", scene(0, 2)))[0]
    store = embed(tmp_path, slow=10, window=0.1, hop=0.1, time_expansion=10)
    clip = sound[2 * RATE : 3 * RATE]
    for hits in (
        wildear.search(store, tmp_path / "in/bat.wav", start=2, end=3),
        wildear.search(store, write(tmp_path / "cut.wav", clip)),
        wildear.search(store, clip, 10 * RATE),
        wildear.search(store, clip, RATE // 2, time_expansion=20),
    ):
        assert (hits["start"][0], hits["score"][0]) == (2.0, 1.0)


def test_a_store_of_annotated_calls_gives_their_labels(here):
    (here / "in" / NIGHT).with_suffix(".txt").write_text("0\t1\twind\n2\t3\twren\n4\t5\twind\n")
    store = wildear.embed("in/north", "calls", encoder="mfcc", selections=True, workers=1)
    assert wildear.search(store, "call.wav", output="hits.csv")["label"].tolist() == ["wren", "wind", "wind"]
    assert open_index(store).table["label"].tolist() == ["wind", "wren", "wind"]


def test_tables_are_replaced_only_while_they_are_as_written(here):
    for name in ("hits.csv", "hits.txt") * 2:
        hits = wildear.search("store", "call.wav", top=3, output=name)
    assert [row["path"] for row in read_csv(here / "hits.csv")] == hits["path"].tolist()
    assert "\n'=south.wav," in (here / "hits.csv").read_text()
    events = read_events("hits.txt")
    assert [(each.start, each.sequence_start, each.channel) for each in events] == [(4, 4, 1), (2, 10, 0), (6, 14, 0)]

    edits = [("hits.csv", "time", "time,verdict"), ("hits.txt", "search hit", "wren")]
    for name, old, new in [*edits, ("hits.csv", ",2.0,3.0,", ",2.1,2.9,"), ("hits.txt", "\t8000.0", "\t3000.0")]:
        (here / name).write_text(edited := (here / name).read_text().replace(old, new, 1))
        with pytest.raises(WildearError, match="--overwrite"):
            wildear.search("store", "call.wav", output=name)
        assert (here / name).read_text() == edited
        wildear.search("store", "call.wav", output=name, overwrite=True)
        assert (here / name).read_text() != edited


def test_clips_are_the_recordings_own_samples_in_order_of_rank(here):
    wildear.search("store", "call.wav", top=5, output="clips")
    kept = min((here / "clips").glob("005*")).rename(here / "clips/kept.wav")
    wildear.search("store", "in/=south.wav", start=4, end=5, top=2, output="clips", overwrite=True)
    listed = [here / "clips" / row["clip"] for row in read_csv(here / "clips/hits.csv")]
    assert sorted((here / "clips").glob("*.wav")) == [*listed, kept]
    assert listed[0].name == "001_south_4.000s.wav"
    assert np.array_equal(soundfile.read(listed[0])[0], soundfile.read("in/=south.wav")[0][4 * RATE : 5 * RATE, 1])
    with pytest.raises(WildearError, match="is the query"):
        wildear.search("store", listed[1], output="clips", overwrite=True)


def test_earlier_clips_go_only_on_request_and_edited_ones_stay(here):
    for top in (2, 2, 4):
        wildear.search("store", "call.wav", top=top, output="clips")
    before = {clip: clip.read_bytes() for clip in sorted((here / "clips").glob("*.wav"))}
    with pytest.raises(WildearError, match=r"3 clip\(s\) of an earlier search"):
        wildear.search("store", "call.wav", top=1, output="clips")
    assert len(before) == 4 and all(clip.read_bytes() == content for clip, content in before.items())

    first, *_, last = before
    last.write_bytes(edited := before[last][:5000] + bytes(100) + before[last][5100:])
    with pytest.raises(WildearError, match=f"{last.name} was not written by wildear, or has been edited"):
        wildear.search("store", "call.wav", top=4, output="clips")
    wildear.search("store", "call.wav", top=1, output="clips", overwrite=True)
    assert sorted((here / "clips").glob("*.wav")) == [first, last] and last.read_bytes() == edited


def test_moved_recordings_are_found_again_and_remembered(tmp_path):
    call = write(tmp_path / "call.wav", scene(3, 0, seconds=1))
    write(tmp_path / "in/a.wav", scene(0, 1, seconds=3))
    store = embed(tmp_path).folder
    (tmp_path / "in").rename(tmp_path / "moved")
    assert wildear.search(store, call)["start"][0] == 1
    with pytest.raises(WildearError, match="--recordings"):
        wildear.search(store, call, output=tmp_path / "clips")
    with pytest.raises(WildearError, match="none of the store's recordings"):
        wildear.search(store, call, recordings=tmp_path)
    assert not (tmp_path / "clips").exists()
    wildear.search(store, call, recordings=tmp_path / "moved")
    wildear.search(store, call, output=tmp_path / "clips")
    assert (tmp_path / "clips/001_a_1.000s.wav").exists()


def test_a_long_query_gets_a_warning(here):
    with pytest.warns(WildearWarning, match="--start and --end"):
        wildear.search("store", scene(0, seconds=11), RATE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"store": "in"}, "not a store"),
        ({"query": "missing.wav"}, "missing.wav"),
        ({"query": whistle()}, "need their rate"),
        ({"query": np.zeros(999), "rate": RATE}, "only silence"),
        ({"rate": RATE}, "its own rate"),
        ({"start": 5}, "ends at 1 s"),
        ({"start": -1}, "0 <= start < end"),
        ({"start": 0.5, "end": 0.5}, "0 <= start < end"),
        ({"end": float("nan")}, "0 <= start < end"),
        ({"channel": 2}, "no channel 2"),
        ({"top": 0}, "1 or more"),
        ({"output": "hits.xlsx"}, "cannot be written as .xlsx"),
        ({"encoder": "mfcc@8000"}, "is now another"),
    ],
)
def test_a_mistake_is_named(here, options, message):
    with pytest.raises(WildearError, match=message):
        wildear.search(**{"store": "store", "query": "call.wav"} | options)
