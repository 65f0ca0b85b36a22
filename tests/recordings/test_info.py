import json

import numpy as np
import pytest
from recordings.builders import sound, triggered
from typer.testing import CliRunner

from wildear.cli import app
from wildear.cli.output import print_rows
from wildear.recordings.writer import write_audio
from wildear.workflows.info import info


@pytest.fixture
def folder(tmp_path):
    triggered(tmp_path / "a.WAV", {3: 126})
    write_audio(tmp_path / "site" / "b [1]_20200102_030405.flac", sound(8000, 2), 8000, note="by a model")
    (tmp_path / "z.wav").touch()
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(app, ["info", *map(str, arguments)])


def test_the_data_frame_has_a_row_for_every_file(folder):
    table = info([folder])
    assert table["frames"].dropna().tolist() == [4000, 8000]
    assert table["duration"].dropna().tolist() == [2.25, 1]
    assert table["start"].dropna().tolist() == ["2024-02-03T21:05:09+05:30", "2020-01-02T03:04:05"]
    assert table["start_source"].dropna().tolist() == ["AudioMoth comment", "file name; zone unknown"]
    assert table["problem"].notna().tolist() == [False, False, True]


def test_json_and_exit_status(folder):
    result = run(folder, "--json")
    rows = json.loads(result.stdout)
    assert (rows[1]["format"], rows[1]["channels"], rows[1]["note"]) == ("FLAC/PCM_16", 2, "by a model")
    assert rows[2]["rate"] is None and "is empty" in rows[2]["problem"] and "z.wav" in result.stderr
    assert [result.exit_code, run(folder / "site").exit_code, run(folder / "z.wav").exit_code] == [1, 0, 2]


def test_rows_print_as_an_aligned_table_or_as_strict_json(capsys):
    rows = [{"name": "a\n[b]", "count": np.int64(12), "score": np.nan}, {"name": "c", "count": 3, "score": None}]
    print_rows(rows)
    assert capsys.readouterr().out == "name   count\na [b]     12\nc          3\n"
    print_rows(rows, as_json=True)
    assert json.loads(capsys.readouterr().out)[0] == {"name": "a\n[b]", "count": 12, "score": None}
