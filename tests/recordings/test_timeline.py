import numpy as np
import pytest
from recordings.builders import MOTH_COMMENT, bext, chunk, comment, guan, triggered, wamd, wav

from wildear.errors import WildearError
from wildear.recordings.metadata import names
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import expansion_of, read_timeline


def timeline(path, **options):
    return read_timeline(open_recording(path), **options)


def start(path):
    found = timeline(path).start
    return found and (found.time.isoformat(), found.source)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("0123456789ABCDEF_20230714_051500T.WAV", "2023-07-14T05:15:00"),
        ("POND-2_0+1_20230714$051500.wav", "2023-07-14T05:15:00"),
        ("site998877-B_20230714_051500_250.wav", "2023-07-14T05:15:00.250000"),
        ("20230714T051500.25-0330_00900.wav", "2023-07-14T05:15:00.250000-03:30"),
        ("202307 4T051500+0930_REC [-12.5 130.8].flac", "2023-07-04T05:15:00+09:30"),
        ("20230714-051500Z.mp3", "2023-07-14T05:15:00+00:00"),
        ("20230714_051500-061500.wav", "2023-07-14T05:15:00"),
        ("20230714_051500-2300.wav", "2023-07-14T05:15:00"),
        ("20230714_051500.64B0D9D4.WAV", "2023-07-14T05:15:00"),
        ("20231231_240000.wav", "2024-01-01T00:00:00"),
        ("20230714051500.wav", "2023-07-14T05:15:00"),
        ("owl 2023-07-14 05.15.00.m4a", "2023-07-14T05:15:00"),
        ("5122.230714051500.wav", "2023-07-14T05:15:00"),
        ("230714_051500.wav", "2023-07-14T05:15:00"),
        ("marsh_230714_0515.wav", "2023-07-14T05:15:00"),
        ("x_0515-14072023.wav", "2023-07-14T05:15:00"),
        ("64B0D9D4.WAV", "2023-07-14T05:15:00+00:00"),
        ("230714_0012.wav", None),
        ("20230714.WAV", None),
        ("00000012.WAV", None),
        ("20231314_051500.wav", None),
        ("20230714_051500-2.wav", None),
        ("920230714_0515001.wav", None),
    ],
)
def test_names(name, expected):
    time = names.start(name)
    assert (time and time.isoformat()) == expected


@pytest.mark.parametrize(
    ("chunks", "time", "source"),
    [
        (comment(MOTH_COMMENT), "2024-02-03T21:05:09+05:30", "AudioMoth comment"),
        (comment(MOTH_COMMENT.replace("+5:30", "")), "2024-02-03T21:05:09+00:00", "AudioMoth comment"),
        (comment(MOTH_COMMENT.replace("+5:", "-0:")), "2024-02-03T21:05:09-00:30", "AudioMoth comment"),
        (comment(MOTH_COMMENT.replace(" (UTC+5:30)", "")), "2024-02-03T21:05:09", "AudioMoth comment"),
        (guan("Timestamp:  2022-05-06 22:00:01-0400\0"), "2022-05-06T22:00:01-04:00", "GUANO"),
        (wamd({16: b"\xff" * 9, 5: b"2016-04-05 18:00:01.500"}), "2016-04-05T18:00:01.500000", "wamd"),
        (wamd({5: b"2016-04-05 18:00:01Z"}) + guan("Timestamp:2017-01-01T01:01:01"), "2017-01-01T01:01:01", "GUANO"),
        (
            wamd({5: b"2016-04-05 18:00:01Z"}) + guan("Timestamp:2016-04-05T18:00:01"),
            "2016-04-05T18:00:01+00:00",
            "wamd",
        ),
        (bext(), "2021-03-04T05:06:07", "bext"),
        (bext(b"REAPER"), "2010-01-01T12:00:00", "file name"),
        (bext(when=b"0000-00-0000:00:00"), "2010-01-01T12:00:00", "file name"),
        (
            guan("Timestamp:2020-01-01", "junk", "TE:nan") + chunk(b"wamd", b"\5\0\xff"),
            "2010-01-01T12:00:00",
            "file name",
        ),
        (comment(MOTH_COMMENT.replace("03/02", "33/02")), "2010-01-01T12:00:00", "file name"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_start_and_its_source(tmp_path, chunks, time, source):
    assert start(wav(tmp_path / "20100101_120000.wav", after=chunks)) == (time, source)


@pytest.mark.parametrize(
    ("stem", "time", "source"),
    [
        ("5122.230714051500", "2023-07-14T05:15:00+00:00", "file name, zone from SoundTrap log"),
        ("5122.230714171500", "2023-07-14T17:15:00+12:00", "file name, zone from SoundTrap log"),
        ("reef", "2023-07-14T05:14:59+00:00", "SoundTrap log"),
    ],
)
def test_soundtrap_log(tmp_path, stem, time, source):
    (tmp_path / f"{stem}.log.xml").write_text('<ST><WavFileHandler SamplingStartTimeUTC="2023-07-14T05:14:59"/>')
    assert start(wav(tmp_path / f"{stem}.wav")) == (time, source)


def test_time_expansion(tmp_path):
    plain = timeline(wav(tmp_path / "a.wav"))
    assert (plain.time_expansion, plain.duration, plain.start, plain.time_at(0)) == (None, 0.25, None, None)
    for chunks in (guan("TE: 10"), wamd({15: b"\n\0"})):
        slowed = timeline(wav(tmp_path / "a.wav", after=chunks))
        assert (slowed.true_rate, slowed.duration, slowed.elapsed(0.1)) == (160000, 0.025, 0.01)
        assert [expansion_of(open_recording(tmp_path / "a.wav"), given) for given in (None, 5)] == [10, 5]
    assert timeline(tmp_path / "a.wav", time_expansion=5).duration == 0.05
    with pytest.raises(WildearError, match="above 0"):
        timeline(tmp_path / "a.wav", time_expansion=0)


def test_gaps_delay_all_later_sound(tmp_path):
    found = timeline(triggered(tmp_path / "renamed.wav", {3: 126, 9: 251}))
    offset = (tmp_path / "renamed.wav").read_bytes().index(b"data") + 8
    assert [gap.frame for gap in found.gaps] == [(3 * 512 - offset) // 2, (9 * 512 - offset) // 2]
    assert found.duration == 0.25 + 2 + 4
    np.testing.assert_allclose(found.elapsed([0.01, 0.1, 0.25]), [0.01, 2.1, 6.25])
    assert found.time_at(0.1).isoformat() == "2024-02-03T21:05:11.100000+05:30"


def test_only_triggered_files_have_gaps(tmp_path):
    assert timeline(triggered(tmp_path / "20240203_210509T.WAV", {3: 126}, before=b"")).gaps
    assert not timeline(triggered(tmp_path / "bat.wav", {3: 126}, before=comment(MOTH_COMMENT))).gaps
