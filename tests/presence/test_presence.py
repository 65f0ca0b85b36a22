import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from wildear.errors import WildearError
from wildear.recognition.clock import Clock

MAY = "2024-05-01T22:00"


def test_every_site_has_every_day(survey):
    survey.add("s2/a.wav", MAY, calls=[5, {"start": 9, "score": 0.7}])
    survey.add("s2/b.wav", "2024-05-03T22:00", calls=[{"start": 9, "score": 0.2}])
    survey.add("s10/a.wav", MAY, 4)
    assert survey.owls("site day minutes count top_score status") == [
        ("s2", "2024-05-01", 10, 2, 0.9, "unreviewed"),
        ("s2", "2024-05-02", 0, None, None, "NA"),
        ("s2", "2024-05-03", 10, 0, 0.2, "not detected"),
        ("s10", "2024-05-01", 4, 0, None, "not detected"),
        ("s10", "2024-05-02", 0, None, None, "NA"),
        ("s10", "2024-05-03", 0, None, None, "NA"),
    ]
    assert not survey.said
    assert survey.owls("site minutes", by="day,site")[:2] == [("s2", 10), ("s10", 4)]
    assert survey.owls("month week minutes count", by=["month", "week"]) == [("2024-05", "2024-W18", 24, 2)]
    assert survey.owls("recording count", by="recording,day") == [("s2/a.wav", 2), ("s2/b.wav", 0), ("s10/a.wav", 0)]


def test_a_recording_is_split_where_the_day_starts(survey):
    survey.add("a/a.wav", "2024-05-01T23:50", 30, [599, 600, 700])
    assert survey.owls("day minutes count") == [("2024-05-01", 10, 1), ("2024-05-02", 20, 2)]
    assert survey.owls("day minutes count", day_starts="12:00") == [("2024-05-01", 30, 3)]
    hours = survey.owls("hour minutes", by="hour", day_starts="12:00")
    assert (len(hours), hours[0], hours[11:13]) == (24, (12, 0), [(23, 10), (0, 20)])


@pytest.mark.parametrize(("began", "hours", "at_one"), [("2024-10-26T11:00Z", 25, 120), ("2024-03-30T12:00Z", 23, 0)])
def test_daylight_saving(survey, began, hours, at_one):
    survey.add("a/a.wav", began, 26 * 60, range(1800, 26 * 3600, 3600))
    options = {"timezone": "Europe/London", "day_starts": "12:00"}
    assert survey.owls("minutes count", **options) == [(60 * hours, hours), (60 * (26 - hours), 26 - hours)]
    assert survey.owls("hour minutes", by="day,hour", **options)[13] == (1, at_one)


@pytest.mark.parametrize("zone", ["Australia/Lord_Howe", "America/Santiago"])
def test_agrees_with_counting_minute_by_minute(survey, zone):
    generator, clock, heard = random.Random(0), Clock.of(zone, "5:20"), set()
    for number in range(20):
        site, minutes = generator.choice("ab"), generator.randrange(1, 400)
        start = datetime(2024, 4, 6, 10, tzinfo=UTC) + timedelta(minutes=generator.randrange(1500))
        times = [start + timedelta(minutes=minute) for minute in range(minutes)]
        calls = [60 * minute for minute, time in enumerate(times) if time.minute % 7 == 0]
        survey.add(f"{site}/{number}.wav", start.isoformat(), minutes, calls)
        heard |= {(site, time) for time in times}
    cells = {(site, time): (site, str(clock.day(time)), clock.local(time).hour) for site, time in heard}
    minutes, counts = (
        Counter(cells.values()),
        Counter(cell for (_, time), cell in cells.items() if time.minute % 7 == 0),
    )
    rows = survey.owls("site day hour minutes count", by="site,day,hour", timezone=zone, day_starts="5:20")
    assert {row[:3]: row[3:] for row in rows if row[3]} == {cell: (minutes[cell], counts[cell]) for cell in minutes}


def test_unknown_zones_are_never_guessed(survey):
    survey.add("a/a.wav", "2024-05-01T23:30")
    survey.add("b/a.wav", "2024-05-01T23:30Z")
    with pytest.raises(WildearError, match=r"different zones \(UTC, unknown\).*--timezone"):
        survey.owls("day")
    assert survey.owls("minutes", by="site") == [(10,), (10,)]
    assert survey.owls("minutes", timezone="Europe/Paris") == [(10,), (0,), (0,), (10,)]
    assert "--recorder-timezone" in survey.said
    assert survey.owls("day", timezone="Europe/Paris", recorder_timezone="UTC") == [("2024-05-02",)] * 2
    assert not survey.said


def test_copies_overlaps_and_channels_count_once(survey):
    stereo = [10, {"start": 10.1, "channel": 1}, {"start": 20, "channel": 1}, 30, 30.5]
    survey.add("stereo/a.wav", MAY, calls=stereo, levels_db=[-45, -45])
    survey.add("copied/a.wav", MAY, calls=[10], digest="same")
    survey.add("copied/renamed.wav", None, calls=[10], digest="same")
    survey.add("overlap/a.wav", MAY, calls=[10, {"start": 400, "length": 0.1}])
    survey.add("overlap/b.wav", "2024-05-01T22:05", calls=[{"start": 100.6, "length": 0.1}, 500])
    survey.add("series/a.wav", MAY, calls=[599])
    survey.add("series/b.wav", "2024-05-01T22:10", calls=[0])
    assert survey.owls("site minutes count flags") == [
        ("copied", 10, 1, "overlap"),
        ("overlap", 15, 3, "overlap"),
        ("series", 20, 2, ""),
        ("stereo", 10, 4, ""),
    ]
    assert survey.owls("minutes count", by="recording")[:4] == [(10, 1), (10, 1), (10, 2), (10, 2)]


def test_a_copy_at_another_site_is_flagged_and_pooled_once(survey):
    for site in ("a", "backup"):
        survey.add(f"{site}/a.wav", MAY, calls=[10, 20], digest="same")
    survey.judge("backup/a.wav", 20, False)
    assert survey.owls("minutes count flags") == [(10, 1, "copy at another site")] * 2
    assert survey.owls("minutes count", by="day") == [(10, 1)]


def test_triggered_and_expanded_files_follow_real_time(survey):
    calls = [{"start": 5, "elapsed": 5}, {"start": 50, "elapsed": 3000, "score": 0.3}]
    survey.add("a/triggered.wav", "2024-05-01T23:30", 1, calls, spanned=3600)
    survey.add("b/slow.wav", "2024-05-01T23:59", 2, [{"start": 500, "elapsed": 50}], time_expansion=10)
    survey.judge("a/triggered.wav", 50, True)
    survey.judge("b/slow.wav", 590, True)
    assert survey.owls("minutes minutes_spanned count status") == [
        (0.5, 30, 1, "unreviewed"),
        (0.5, 30, 1, "confirmed"),
        (1, 1, 2, "confirmed"),
        (1, 1, 0, "not detected"),
    ]


def test_verdicts(survey):
    for site in "abcdef":
        survey.add(f"{site}/a.wav", MAY, calls=[10, {"start": 20, "score": 0.6}, {"start": 30, "score": 0.4}])
    survey.add("g/a.wav", MAY, calls=[10, {"start": 10.1, "channel": 1}], levels_db=[-45, -45])
    survey.add("h/a.wav", MAY, calls=[{"start": 10, "length": 9}])
    survey.judge("a/a.wav", 10, True)
    for site in "bcdgh":
        survey.judge(f"{site}/a.wav", 10, False)
    for site in "cd":
        survey.judge(f"{site}/a.wav", 20, False)
    survey.judge("d/a.wav", 30, True)
    survey.judge("e/a.wav", 9, True, label="background", length=15)
    survey.judge("f/a.wav", 10, False, label="=frog")
    survey.judge("f/a.wav", 10, True, label="bat")
    assert survey.owls("count top_score status") == [
        (2, 0.9, "confirmed"),
        (1, 0.6, "unreviewed"),
        (0, 0.4, "not detected"),
        (1, 0.4, "confirmed"),
        (0, 0.4, "not detected"),
        (2, 0.9, "unreviewed"),
        (0, None, "not detected"),
        (1, 0.9, "unreviewed"),
    ]
    assert "did not look for bat" in survey.said


def test_a_bad_microphone_is_never_a_clean_absence(survey):
    survey.add("a/a.wav", MAY, calls=[10], levels_db=[-200])
    survey.add("b/a.wav", MAY, calls=[{"start": 1, "channel": 1}], levels_db=[-45, -95])
    survey.add("c/a.wav", MAY, levels_db=[-80])
    survey.add("d/a.wav", MAY, levels_db=[0])
    survey.add("e/a.wav", MAY, levels_db=[])
    survey.add("f/a.wav", MAY)
    survey.add("f/b.wav", "2024-05-01T23:00", levels_db=[-92])
    assert survey.owls("minutes status flags") == [
        (0, "NA", "dead microphone"),
        (10, "not detected", "dead channel"),
        (10, "not detected", "very quiet"),
        (10, "not detected", "saturated"),
        (10, "not detected", "level unknown"),
        (10, "not detected", "dead microphone"),
    ]
    assert survey.owls("minutes", dead_below=-120)[-1] == (20,)


def test_recordings_without_a_true_date_keep_a_row(survey):
    survey.add("a/a.wav", MAY)
    for number, year in enumerate([1970, 1970, 1980, 2000, 9999]):
        survey.add(f"a/{number}.wav", f"{year}-01-01T00:00Z", calls=[1])
    survey.add("b/a.wav", None, calls=[1])
    survey.add("b/copy.wav", None, calls=[1], digest="b/a.wav")
    assert survey.owls("site day minutes count flags") == [
        ("a", "2024-05-01", 10, 0, ""),
        ("a", None, 50, 5, "unset clock"),
        ("b", "2024-05-01", 0, None, ""),
        ("b", None, 10, 1, "no start time; overlap"),
    ]


def test_a_survey_without_any_date(survey):
    survey.add("a.wav", None, calls=[1])
    assert survey.owls("site day hour count", by="site,day,hour") == [("wood", None, None, 1)]
    assert survey.owls("hour count", by="hour") == [(None, 1)]


def test_years_between_seasons_have_no_rows(survey):
    survey.add("a/a.wav", "2015-01-01T00:00")
    survey.add("a/b.wav", MAY)
    assert survey.owls("day") == [("2015-01-01",), ("2024-05-01",)]


def test_failed_and_unfinished_recordings_are_na(survey):
    survey.fail("a/20240501_233000.wav")
    assert survey.owls("day status flags") == [("2024-05-01", "NA", "failed recording")]
    survey.add("a/20240430_233000.wav", "2024-04-30T23:30Z")
    survey.add("a/late.wav", MAY, calls=[1], settings="earlier")
    assert survey.owls("day status flags", timezone="UTC+2") == [
        ("2024-05-01", "not detected", ""),
        ("2024-05-02", "NA", "failed recording"),
        (None, "NA", "unfinished run"),
    ]
