import json

import pytest
from typer.testing import CliRunner

import wildear
from wildear.cli import app
from wildear.errors import WildearError


@pytest.fixture
def small(survey):
    survey.add("a/a.wav", "2024-05-01T22:00", calls=[5, {"start": 9, "score": 0.1}])
    survey.add("b/a.wav", "2024-05-02T22:00", 5)
    return survey


def test_the_command_prints_a_table_or_json(small):
    lines = CliRunner().invoke(app, ["summarize", str(small.folder)]).stdout.splitlines()
    assert lines[1].split() == ["a", "2024-05-01", "owl", "10.0", "10.0", "1", "0.9", "unreviewed"]
    rows = json.loads(CliRunner().invoke(app, ["summarize", str(small.folder), "--by", "Site, day", "--json"]).stdout)
    assert len(rows) == 8
    assert rows[2] == {"site": "a", "day": "2024-05-02", "label": "owl", "minutes": 0, "minutes_spanned": 0} | {
        "count": None,
        "top_score": None,
        "status": "NA",
        "flags": "",
    }


def test_rows_by_a_column_of_the_sites_table(small, tmp_path):
    sites = tmp_path / "sites.csv"
    sites.write_text("folder,site,Habitat type,status\na,Oak,wood,x\nb,Elm,wood,x\nc,Reed,marsh,x\n")
    assert small.owls("minutes status", by="habitat_type", sites=sites) == [(0, "NA"), (15, "unreviewed")]
    assert small.owls("site minutes", by="site", sites=sites) == [("Elm", 5), ("Oak", 10), ("Reed", 0)]
    for options, message in [
        ({"by": "soil"}, "choose among .*Habitat type"),
        ({"by": "status"}, "rename"),
        ({"output": sites, "overwrite": True}, "is an input"),
        ({"output": tmp_path / "table.xlsx"}, "ends with .csv"),
        ({"dead_below": 90}, "below full scale"),
    ]:
        with pytest.raises(WildearError, match=message):
            small.owls("site", sites=sites, **options)


def test_csv_keeps_text_and_edits(small, tmp_path):
    output = tmp_path / "table.csv"
    wildear.summarize(small.folder, output, by="site")
    wildear.summarize(small.folder, output)
    lines = output.read_text().splitlines()
    assert lines[0] == "site,day,label,minutes,minutes_spanned,count,top_score,status,flags"
    assert lines[2:4] == ["a,2024-05-01,'=frog,10.0,10.0,0,,not detected,", "a,2024-05-02,owl,0.0,0.0,,,NA,"]
    output.write_text(edited := output.read_text().replace("unreviewed", "confirmed"))
    with pytest.raises(WildearError, match="--overwrite"):
        wildear.summarize(small.folder, output)
    assert output.read_text() == edited
    wildear.summarize(small.folder, output, overwrite=True)
    assert output.read_text().splitlines() == lines


def test_an_edited_detections_table_is_mentioned(small):
    (small.folder / "detections.csv").write_text("path;start\n")
    with pytest.warns(wildear.WildearWarning, match="changes to them are not read"):
        assert wildear.summarize(small.folder / "detections.csv")["count"].sum() == 1


def test_empty_and_damaged_results_are_refused(survey):
    with pytest.raises(WildearError, match="holds no results"):
        survey.owls("site")
    survey.add("a.wav", None)
    file = survey.results.file_of("a.wav")
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(WildearError, match="damaged"):
        survey.owls("site")
