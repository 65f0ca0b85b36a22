import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
from recordings.builders import guan, triggered, wav
from sounds import write_noisy
from typer.testing import CliRunner

import wildear
from wildear import WildearError, WildearWarning
from wildear.cli import app
from wildear.encoding.mfcc import MfccEncoder

pytestmark = pytest.mark.filterwarnings("error::wildear.WildearWarning")
MFCC = MfccEncoder.at()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["a.WAV", "site=1/b.wav", "site=1/mésange.wav"]):
        write_noisy(tmp_path / "in" / name, seconds=4, seed=seed)
    return tmp_path / "in"


def embed(inputs="in", output="store", **options):
    return wildear.embed(inputs, output, **{"encoder": "mfcc"} | options)


def command(*arguments, inputs="in"):
    result = CliRunner().invoke(app, ["embed", inputs, "-o", "store", "--encoder", "mfcc", "--json", *arguments])
    return result.exit_code, [row["status"] for row in json.loads(result.stdout)]


def names(store):
    return [each.path for each in store.recordings]


def table(path, *rows):
    path.write_text("".join(f"{start}\t{end}\t{label}\n" for start, end, label in rows), encoding="utf-8")


def test_the_store_holds_what_python_gives_and_pandas_opens_it(folder):
    store = embed(encoder="default", window=3)
    frame = store.to_frame()
    assert list(frame) == ["path", "channel", "start", "end", "real_start", "real_end", "vector"]
    assert frame.iloc[-2:, :4].to_numpy().tolist() == [["site=1/mésange.wav", 1, *each] for each in ((0, 3), (3, 4))]
    expected = wildear.load_encoder().embed(*soundfile.read(folder / "a.WAV"), window=3)
    np.testing.assert_array_equal(store.vectors()[:2], expected)
    plain = pd.read_parquet("store/vectors").sort_values(["path", "start"], ignore_index=True)
    pd.testing.assert_frame_equal(plain, frame)
    assert np.stack(plain.vector).dtype == np.float32


def test_embedding_imports_no_heavy_library():
    heavy = "{'pandas', 'scipy', 'sklearn', 'torch'} & set(sys.modules)"
    code = f"import sys, wildear; wildear.embed('in', 'store', encoder='mfcc').vectors(); sys.exit({heavy} or 0)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_workers_change_nothing():
    one, four = (embed(output=f"store{workers}", window=0.1, hop=0.015, workers=workers) for workers in (1, 4))
    assert len(one.vectors()) == 3 * 261
    np.testing.assert_array_equal(one.vectors(), four.vectors())


def test_bad_and_tiny_files_do_not_stop_the_others(folder):
    (folder / "empty.wav").touch()
    soundfile.write(folder / "short.wav", np.zeros(256), 48_000)
    write_noisy(folder / "lossy.ogg")
    assert command() == (1, ["done", "failed", "done", "done", "done", "done"])
    store = wildear.open_store("store")
    assert np.isfinite(store.vectors()).all()
    assert store.to_frame().groupby("path").end.max()[["lossy.ogg", "short.wav"]].tolist() == [2, 0.005313]


def test_an_empty_folder_is_named(tmp_path):
    (tmp_path / "nothing").mkdir()
    with pytest.raises(WildearError, match="found in nothing"):
        embed("nothing")
    assert not (tmp_path / "store").exists()


def test_a_rerun_mends_a_thinned_store(folder):
    store = embed(window=3)
    assert command() == (0, ["up to date"] * 3)
    store.file_of("a.WAV").unlink()
    (store.folder / "manifest.json").unlink()
    write_noisy(folder / "new.wav", seed=7)
    write_noisy(folder / "site=1/b.wav", seed=8)
    with pytest.raises(WildearError, match=r"window 3\.0, not 2\.0"):
        embed(window=2)
    assert command() == (0, ["done", "done", "done", "up to date"])
    pd.testing.assert_frame_equal(wildear.open_store("store").to_frame(), embed(output="fresh").to_frame())


def test_a_killed_run_leaves_a_store_that_opens_and_resumes(tmp_path):
    code = """
import os, wildear, wildear.encoding.mfcc as mfcc
windows, real = iter(range(700)), mfcc.beans_mfcc
mfcc.beans_mfcc = lambda *arguments: os._exit(9) if next(windows, None) is None else real(*arguments)
wildear.embed("in", "store", encoder="mfcc", window=0.01, workers=1)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert len(list(tmp_path.glob("store/vectors/.*.partial"))) == 1
    assert len(wildear.open_store("store").vectors()) == len(pd.read_parquet("store/vectors")) == 400
    assert command("--window", "0.01") == (0, ["up to date", "done", "done"])
    assert not list(tmp_path.glob("store/vectors/.*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": "mfcc@48000"}, "the encoder mfcc@16000"),
        ({"hop": 1}, r"hop 3\.0, not 1\.0"),
        ({"slow": 2}, "plain, not slowed 2 times"),
        ({"denoise": True}, "plain, not denoised"),
    ],
)
def test_settings_are_never_mixed(options, message):
    before = embed().vectors()
    with pytest.raises(WildearError, match=message):
        embed(**options)
    np.testing.assert_array_equal(wildear.open_store("store").vectors(), before)


def test_overwriting_replaces_only_the_stores_own_files(tmp_path):
    embed()
    (tmp_path / "store/vectors/mine.parquet").write_text("kept")
    assert embed("in/a.WAV", window=1, overwrite=True).to_frame().start.tolist() == [0, 1, 2, 3]
    assert (tmp_path / "store/vectors/mine.parquet").read_text() == "kept"


def test_removed_recordings_are_set_aside_even_after_a_move(folder, tmp_path):
    embed()
    folder.rename("moved")
    (tmp_path / "moved/a.WAV").unlink()
    with pytest.warns(WildearWarning, match="1 recording.* gone.*a.WAV"):
        assert command(inputs="moved") == (0, ["up to date"] * 2)
    store = wildear.open_store("store")
    assert store.locate(store.recordings[0]) == tmp_path / "moved/site=1/b.wav"
    assert pd.read_parquet("store/set-aside").path.tolist() == ["a.WAV"] * 2


def test_a_recording_under_a_new_path_is_not_held_twice(folder):
    embed("in/site=1")
    with pytest.warns(WildearWarning, match="2 recording.* another path"):
        assert names(embed()) == ["a.WAV", "site=1/b.wav", "site=1/mésange.wav"]
    (folder / "site=1").rename(folder / "pond")
    (folder / "a.WAV").rename(folder / "c.wav")
    with pytest.warns(WildearWarning, match="3 recording"):
        assert names(embed()) == ["c.wav", "pond/b.wav", "pond/mésange.wav"]


def test_a_second_memory_card_at_the_same_path_adds_to_the_first(folder):
    embed()
    shutil.rmtree(folder)
    write_noisy(folder / "z.wav", seed=9)
    assert len(names(embed())) == len(names(embed())) == 4


def test_another_site_with_the_same_names_replaces_nothing(tmp_path):
    before = embed().vectors()
    write_noisy(tmp_path / "other/a.WAV", seed=9)
    with pytest.raises(WildearError, match=r"holds another a\.WAV, from .*in"):
        embed("other")
    np.testing.assert_array_equal(wildear.open_store("store").vectors(), before)


def test_a_recording_that_now_fails_loses_its_old_vectors(folder):
    embed()
    (folder / "a.WAV").write_bytes(b"")
    assert command() == (1, ["failed", "up to date", "up to date"])
    assert "a.WAV" not in names(wildear.open_store("store"))


def test_damaged_files_are_named_and_made_again(folder):
    store = embed()
    before, file = store.vectors(), store.file_of("a.WAV")
    whole = file.read_bytes()
    for damaged in (whole.replace(before[0, 5].tobytes(), bytes(4)), whole[:-20], b""):
        file.write_bytes(damaged)
        with pytest.raises(WildearError, match=f"{file.name} is damaged"):
            wildear.open_store("store").vectors()
    np.testing.assert_array_equal(embed().vectors(), before)
    file.write_bytes(b"")
    (folder / "a.WAV").unlink()
    with pytest.warns(WildearWarning, match="damaged"):
        assert len(names(embed())) == 2


def test_a_newer_store_is_refused(tmp_path):
    embed()
    manifest = tmp_path / "store/manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(WildearError, match="version 99"):
        embed()


def test_selections(folder):
    table(folder / "a.txt", (0.5, 1.25, "Mésange"), (2, 2, "point"), (3.5, 9, "cut off"))
    table(folder / "site=1/b.txt", (1, 2, "wren"))
    (folder / "site=1/mésange.selections.txt").write_text("Selection\tBegin Time (s)\tEnd Time (s)\n")
    store = embed(selections=True)
    frame = store.to_frame()
    assert frame.label.tolist() == ["Mésange", "point", "cut off", "wren"]
    assert frame.end.tolist() == [1.25, 2, 4, 2]
    assert frame.low_hz.isna().all()
    samples, rate = soundfile.read(folder / "a.WAV")
    np.testing.assert_array_equal(store.vectors()[0], MFCC.embed_clip(samples[8000:20_000], rate))

    table(folder / "a.txt", (0.5, 1.25, "tit"))
    (folder / "site=1/b.txt").unlink()
    with pytest.warns(WildearWarning) as caught:
        assert embed(selections=True).to_frame().label.tolist() == ["tit"]
    assert "lost their table, such as site=1/b.wav" in str(caught[-1].message)


def test_denoised_selections_have_their_surroundings_to_learn_the_noise_from(folder):
    table(folder / "a.txt", (1.8, 2.1, "call"))
    samples, rate = soundfile.read(folder / "a.WAV", dtype="float32")
    expected = MFCC.embed_clip(wildear.denoise(samples, rate)[28_800:33_600], rate)
    found = embed("in/a.WAV", selections=True, denoise=True).vectors()[0]
    assert np.linalg.norm(found - expected) < 0.2 * np.linalg.norm(
        found - MFCC.embed_clip(samples[28_800:33_600], rate)
    )


def test_bats_need_a_factor_and_keep_real_times(tmp_path):
    tone = (8000 * np.sin(2 * np.pi * 0.18 * np.arange(175_000))).astype("<i2")
    wav(tmp_path / "direct.wav", samples=tone, rate=250_000)
    wav(tmp_path / "expanded.wav", samples=tone, rate=25_000, after=guan("TE:10"))
    paths = ["direct.wav", "expanded.wav"]
    with pytest.raises(WildearError, match="--slow 10"):
        embed(paths)
    assert not (tmp_path / "store").exists()
    assert len(embed(paths, "as-it-is", slow=1).vectors()) == 2
    frame, vectors = embed(paths, slow=10).to_frame(), embed(paths, slow=10, window=0.3).vectors()
    assert frame.real_end.tolist() == [0.3, 0.6, 0.7] * 2
    assert frame.end.tolist() == [0.3, 0.6, 0.7, 3, 6, 7]
    np.testing.assert_array_equal(vectors[:3], vectors[3:])


def test_triggered_files_count_the_time_left_out(tmp_path):
    frame = embed(triggered(tmp_path / "moth.wav", {3: 126, 9: 251}), window=0.1).to_frame()
    assert frame.start.tolist() == [0, 0.1, 0.2]
    assert frame.real_start.tolist() == [0, 2.1, 6.2]
