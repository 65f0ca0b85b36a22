import unicodedata
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wildear.annotations import (
    Event,
    SequenceFile,
    read_events,
    write_audacity,
    write_events_csv,
    write_raven,
    write_raven_sequence,
)
from wildear.errors import WildearError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
labels = st.text("aé鳥 \t\n\"'=+-@,;|\\.1", max_size=8).map(lambda text: unicodedata.normalize("NFC", text).strip())


def spans(scale):
    return st.lists(st.integers(0, 10**8), min_size=2, max_size=2).map(lambda pair: [n / scale for n in sorted(pair)])


events = st.builds(
    lambda times, label, channel, band, score: Event(*times, label, channel, *band, score=score / 10**4),
    *(spans(10**6), labels, st.integers(0, 7), spans(10**3), st.integers(0, 10**4)),
)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "a.txt"


@seeded
@given(st.lists(events, min_size=1, max_size=3))
@example([Event(1, 2, label, 0, 0, 1, score=1) for label in ("=1+1", "a\tb\nc", '"a"', "'=a", "a\\nb")])
def test_tables_round_trip(table, written):
    write_raven(table, iter(written), rate=48000, scores=True)
    assert read_events(table, strict_labels=True) == written
    write_events_csv(table, iter(written), scores=True)
    assert read_events(table, strict_labels=True) == written
    write_audacity(table, iter(written))
    assert read_events(table) == [replace(event, channel=None, score=None) for event in written]


@settings(seeded, max_examples=150)
@given(
    st.sampled_from(
        [
            "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tFile Offset\tBegin File\n1\tS\t1\t1\t2\t1\ta\n",
            "start,end,label,channel\n1,2,a,1\n",
            "Audiofilename,Starttime,Endtime,Q\na,1,2,POS\n",
            "IN FILE,OFFSET,DURATION,CHANNEL\na,1,2,0\n",
            '{"path": "a", "length": 3, "annotations": [{"st": 1, "ed": 2, "label": "a"}]}\n',
            "1\t2\ta\n\\\t3\t4\n",
        ]
    ),
    st.integers(0, 30),
    st.integers(0, 3),
    st.lists(st.sampled_from([*'\t\n,;"\\-.1\0[{', "e999", "NaN", "null"]), max_size=4).map("".join),
)
def test_a_damaged_table_is_read_or_refused_with_a_message(table, contents, from_end, lost, damage):
    at = max(len(contents) - from_end, 0)
    table.write_text(contents[:at] + damage + contents[at + lost :], encoding="utf-8")
    with suppress(WildearError):
        assert all(0 <= event.start <= event.end for event in read_events(table))


def test_a_sequence_adds_up_exact_durations_of_all_its_files(table, tmp_path):
    calls = [[Event(0.1 + 0.2, 0.5, "=a")], [], [Event(1, 1.5, "b")]]
    write_raven_sequence(
        table, [SequenceFile(tmp_path / f"{n}.wav", 233730, 22050, each) for n, each in enumerate(calls)]
    )
    header, first, last = (line.split("\t") for line in table.read_text(encoding="utf-8").splitlines())
    assert header[:5] == ["Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"]
    assert (first[3], first[-1]) == ("0.3", "'=a")
    assert last == [
        "2",
        "Spectrogram 1",
        "1",
        "22.2",
        "22.7",
        "0.0",
        "11025.0",
        "2.wav",
        str(tmp_path / "2.wav"),
        "1.0",
        "b",
    ]
    assert [(each.start, each.end, each.sequence_start) for each in read_events(table)][1] == (1, 1.5, 22.2)


def test_nothing_found_is_a_header_alone(table):
    write_raven(table, [], rate=8000, scores=True)
    assert table.read_text(encoding="utf-8").endswith("High Freq (Hz)\tAnnotation\tScore\n")
    assert read_events(table) == []
