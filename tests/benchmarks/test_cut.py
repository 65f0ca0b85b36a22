import json

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from wildear.annotations import read_csv
from wildear.cli import app
from wildear.errors import WildearError, WildearWarning
from wildear.recordings.writer import write_audio
from wildear.workflows.datasets import cut_dataset

RATE = 8000
HEADER = "Channel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tSpecies\n"


def record(path, seconds=10, channels=1):
    """Faint noise, with a loud call from 3 to 4 s in the last channel."""
    samples = np.random.default_rng(0).normal(0, 0.01, (seconds * RATE, channels))
    samples[3 * RATE : 4 * RATE, -1] += 0.5 * np.sin(np.arange(RATE))
    write_audio(path, samples, RATE)


@pytest.fixture
def marsh(tmp_path):
    record(tmp_path / "marsh/site/a.WAV")
    (tmp_path / "marsh/site/a.txt").write_text("3\t3.5\t=frog\n3.6\t4\ttoad\n9\t9\tplop\n")
    return tmp_path / "marsh"


def spans(output, kind):
    rows = read_csv(output / "manifest.csv")
    assert {output / row["path"] for row in rows} == set(output.rglob("*.wav"))
    return [(int(row["channel"]), float(row["start"]), float(row["end"])) for row in rows if row["kind"] == kind]


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_spans_become_calls_and_gaps_noise(marsh, tmp_path, rate):
    output = tmp_path / "out"
    cut_dataset([marsh], output, rate=rate)
    assert spans(output, "calls") == [(1, 2.8, 4.2), (1, 8.8, 9.2)]
    assert spans(output, "noise") == [(1, 0, 2.5), (1, 4.5, 8.5)]
    call, call_rate = soundfile.read(output / "calls/marsh/site/a.WAV_000002800.wav")
    assert (call_rate, len(call), call.max()) == (rate, 1.4 * rate, pytest.approx(0.5, abs=0.06))
    assert max(soundfile.read(path)[0].max() for path in (output / "noise/marsh").rglob("*.wav")) < 0.1
    assert "'=frog; toad" in (output / "manifest.csv").read_text()
    assert json.loads((output / "manifest.json").read_text())["format_version"] == 1


def test_no_table_gives_no_noise_but_an_empty_table_is_all_noise(tmp_path):
    record(tmp_path / "wood/unheard.wav", 40)
    record(tmp_path / "wood/empty.wav", 5)
    (tmp_path / "wood/tables").mkdir()
    (tmp_path / "wood/tables/empty.Table.1.selections.txt").write_text(HEADER)
    record(tmp_path / "ships/a.wav", 6)
    result = cut_dataset(tmp_path / "wood", tmp_path / "out", noise=[tmp_path / "ships"])
    assert spans(tmp_path / "out", "calls") == [(1, 0, 20), (1, 20, 40)]
    assert spans(tmp_path / "out", "noise") == [(1, 0, 5), (1, 0, 6)]
    assert result.sources["without_table"].tolist() == [1, 1]


def test_a_call_in_one_channel_keeps_the_others_out_of_the_noise(tmp_path):
    record(tmp_path / "array/a.wav", 5, channels=2)
    (tmp_path / "array/a.txt").write_text(HEADER + "2\t3\t4\t9000\tbat\n")
    with pytest.warns(WildearWarning, match="above the 8000 Hz"):
        cut_dataset([tmp_path / "array"], tmp_path / "out")
    assert spans(tmp_path / "out", "calls") == [(2, 2.8, 4.2)]
    assert spans(tmp_path / "out", "noise") == [(1, 0, 2.5), (2, 0, 2.5)]


def test_marking_a_source_later_withdraws_its_noise_and_leaves_other_sources(marsh, tmp_path):
    output = tmp_path / "out"
    record(tmp_path / "ships/a.wav", 6)
    cut_dataset([marsh], output, noise=[tmp_path / "ships"])
    cut_dataset([marsh], output, unlabelled_species=["marsh"])
    assert spans(output, "noise") == [(1, 0, 6)]
    with pytest.raises(WildearError, match="is no source: choose from marsh"):
        cut_dataset([marsh], output, unlabelled_species=["mash"])


def test_bad_files_are_reported_and_the_rest_is_cut(marsh, tmp_path):
    (marsh / "zero.wav").touch()
    for name, text in [("late", "50\t51\tx\n"), ("typo", "1\t2\tx\n3\toops\ty\n")]:
        record(marsh / f"{name}.wav")
        (marsh / f"{name}.txt").write_text(text)
    (marsh / "typo.Table.1.selections.txt").write_text(HEADER)
    result = CliRunner().invoke(app, ["datasets", "cut", str(marsh), "-o", str(tmp_path / "out"), "--json"])
    assert result.exit_code == 1
    assert all(name in result.stderr for name in ("zero.wav", "late.wav", "typo.txt, line 2"))
    assert json.loads(result.stdout)[0]["recordings"] == 1
    assert len(spans(tmp_path / "out", "noise")) == 2


def test_an_unknown_span_is_neither_call_nor_noise(marsh, tmp_path):
    (marsh / "site/a.txt").write_text("Audiofilename,Starttime,Endtime,A,B\na.WAV,3,4,POS,UNK\na.WAV,6,7,UNK,NEG\n")
    cut_dataset([marsh], tmp_path / "out")
    assert spans(tmp_path / "out", "calls") == [(1, 2.8, 4.2)]
    assert spans(tmp_path / "out", "noise") == [(1, 0, 2.5), (1, 4.5, 5.5), (1, 7.5, 10)]


def test_a_table_whose_recording_is_gone_gives_no_noise_of_another_sites(marsh, tmp_path):
    record(marsh / "other/a.wav")
    (marsh / "site/a.WAV").rename(marsh / "site/b.wav")
    assert "have no recording" in cut_dataset([marsh], tmp_path / "out").problems[0]
    assert not spans(tmp_path / "out", "noise")


def test_a_noise_folder_within_a_source_gives_no_calls(marsh, tmp_path):
    record(marsh / "wind/b.wav", 6)
    cut_dataset([marsh], tmp_path / "out", noise=[marsh / "wind"])
    assert spans(tmp_path / "out", "calls") == [(1, 2.8, 4.2), (1, 8.8, 9.2)]


def test_nothing_of_the_users_is_replaced(marsh, tmp_path):
    (tmp_path / "manifest.csv").write_text("mine")
    with pytest.raises(WildearError, match="--overwrite"):
        cut_dataset([marsh], tmp_path)
    assert (tmp_path / "manifest.csv").read_text() == "mine"
    for _ in range(2):  # an output inside its source is not cut again
        assert cut_dataset([marsh], marsh / "out").sources["recordings"].tolist() == [1]
    for source, output in [(marsh / "out/calls", marsh / "out"), (marsh, marsh)]:
        with pytest.raises(WildearError, match="another output folder"):
            cut_dataset([source], output, overwrite=True)
