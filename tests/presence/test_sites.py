from datetime import UTC, date, datetime

import pytest

from wildear.errors import WildearError, WildearWarning
from wildear.recognition.detection.record import Analysed
from wildear.recognition.sites import Clock, read_sites, unset_clocks


def sites_of(paths, table=None):
    sites = read_sites([Analysed(path=path, origin="D:\\wood\\" + path.replace("/", "\\")) for path in paths], table)
    return [sites.site(path) for path in paths]


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "sites.csv").write_text(text, encoding="utf-8")
        return tmp_path / "sites.csv"

    return write


def test_sites_are_folders_without_dates_and_cards():
    expected = {
        "oak/a.wav": "oak",
        "oak/20240501/a.wav": "oak",
        "2024-05/oak/Data/a.wav": "oak",
        "oak/2024/05/01/a.wav": "oak",
        "oak/card 2/a.wav": "oak",
        "card1/a.wav": "card1",
        "north/oak/a.wav": "north/oak",
        "2001/a.wav": "2001",
        "S4A01_20240501_120000.wav": "S4A01",
        "20240501_120000.wav": "wood",
    }
    assert sites_of(list(expected)) == list(expected.values())


def test_a_table_names_folders_files_or_prefixes(table):
    text = "\ufeffMy sites\n\nFolder;Site Name\nD:\\Wood\\a\\;Oak\na/odd.wav;Elm\n7;Ash\nS4A01;Fir\n"
    paths = ["a/x.wav", "a/odd.wav", "007/may/x.wav", "S4A01_20240501_120000.wav"]
    assert sites_of(paths, table(text)) == ["Oak", "Elm", "Ash", "Fir"]


def test_numbered_sites_are_not_confused_with_months_or_takes(table):
    assert sites_of(["1/02/2.wav", "2/01/1.wav"], table("site,habitat\n1,wood\n2,marsh\n")) == ["1", "2"]


def test_a_site_without_recordings_is_named(table):
    with pytest.warns(WildearWarning, match="Elm"):
        assert sites_of(["a/x.wav"], table("folder,site\na,Oak\nb,Elm\n")) == ["Oak"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("folder,site\nb,Oak\n", "no row for 1 recording.*a/x.wav"),
        ("folder,site\na,Oak\nA,Elm\n", "lines 2 and 3"),
        ("folder,site\na,\n", "line 2: a has no site"),
        ("x,y\n1,2\n", "columns folder and site"),
        ("", "columns folder and site"),
    ],
)
def test_bad_tables_are_refused(table, text, message):
    with pytest.raises(WildearError, match=message):
        sites_of(["a/x.wav"], table(text))


def test_survey_days():
    clock, time = Clock.of("europe/london", "12:00"), datetime(2024, 5, 2, 10, 30)
    assert clock.day(time.replace(tzinfo=UTC), 1799) == date(2024, 5, 1)
    assert clock.day(time.replace(tzinfo=UTC), 1800) == date(2024, 5, 2)
    assert clock.local(time) == time
    assert Clock.of("UTC-3:30", "0", "UTC+1").local(time) == datetime(2024, 5, 2, 6)


@pytest.mark.parametrize("options", [("Mars/Olympus",), ("UTC+25",), ("",), (None, "24:00"), (None, "noon")])
def test_bad_clock_options_are_refused(options):
    with pytest.raises(WildearError, match="such as"):
        Clock.of(*options)


def test_an_archive_from_2000_is_not_a_reset():
    assert unset_clocks([datetime(2000, 1, 1), datetime(2000, 3, 1), None]) == [True, True, False]
    assert not any(unset_clocks([datetime(2000, 6, 1)]))
    assert not any(unset_clocks([datetime(1999, 12, 1), datetime(2000, 1, 1)]))
