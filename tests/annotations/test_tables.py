import csv

import numpy as np
import pytest

from wildear.annotations import Event, gaps, read_csv, read_events, write_csv
from wildear.annotations.tables import is_table
from wildear.errors import WildearError

HEADER = "Selection|View|Channel|Begin Time (s)|End Time (s)|Low Freq (Hz)|High Freq (Hz)|Annotation\n"
RAVEN = HEADER + "1|Waveform 1|1|1.5|2.25|0|8000|wren\n1|Spectrogram 1|1|1.5|2.25|300.5|4000|wren\n"
WREN = Event(1.5, 2.25, "wren", 0, 300.5, 4000)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "table.txt").write_bytes(text.replace("|", "\t").encode(encoding))
        return read_events(tmp_path / "table.txt", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        RAVEN,
        "\ufeff" + RAVEN.replace("\n", "|\r\n"),
        RAVEN.replace(".", ","),
        RAVEN.replace("|", ","),
        RAVEN.replace("|", ";").replace(".", ","),
        RAVEN.replace("|", " | ").replace("wren", '"wren"').rstrip(),
        "Marsh, May\n\n" + RAVEN + "||\n",
        RAVEN.replace(" Time (s)", ".Time..s."),
        RAVEN.replace("8000|wren", "8000|stale"),
        RAVEN.replace("4000|wren", "4000"),
        "\n".join("|".join(reversed(line.split("|"))) for line in RAVEN.splitlines()),
    ],
)
def test_a_selection_is_one_event_however_the_table_was_saved(read, text):
    assert read(text) == [WREN]


def test_channels_and_joined_tables_stay_apart(read):
    events = read(RAVEN + "1|Spectrogram 1|2|1.5|2.25|300|4000|wren\n" + HEADER + "1|Spectrogram 1|1|7|8|0|1|tit\n")
    assert [(event.channel, event.start) for event in events] == [(0, 1.5), (1, 1.5), (0, 7)]


def test_views_are_merged_even_when_their_column_was_deleted(read):
    assert read("Selection|Begin Time (s)|End Time (s)\n1|1|2\n1|1|2\n2|1|2\n") == [Event(1, 2)] * 2


def test_a_header_alone_means_no_events(read):
    assert read(HEADER) == []


def test_a_stray_quote_swallows_no_rows(read):
    events = read(HEADER + '1||1|1|2|||"tink\n2||1|3|4|||fish?\n3||1|5|6|||Me\u0301sange\n')
    assert [event.label for event in events] == ['"tink', "fish?", "Mésange"]


def test_several_label_columns_stop_only_callers_that_depend_on_labels(read):
    text = "Begin Time (s)|End Time (s)|Sound type|Class|Species|Comments\n1|2|grunt|fish||loud\n"
    assert read(text)[0].label == "fish"
    assert read(text, label_column="sound type", strict_labels=True)[0].label == "grunt"
    with pytest.raises(WildearError, match=r"several columns .*Class, Sound type"):
        read(text, strict_labels=True)
    with pytest.raises(WildearError, match=r"no column 'Who'.*Comments"):
        read(text, label_column="Who")


def test_a_label_column_of_any_name_is_found_but_never_a_measurement(read):
    assert read("Begin Time (s)|End Time (s)|Peak Freq (Hz)|Vogel\n1|2|440|Amsel\n")[0].label == "Amsel"
    assert read("View|Begin Time (s)|End Time (s)|Peak Freq Contour (Hz)\nWaveform 1|1|2|440;450\n")[0].label == ""


def test_audacity_labels_with_points_frequencies_and_decimal_commas(read):
    events = read("0,5|1,5|a b\n\\|100,5|2000\n3|3|\n\\|-1,000000|900\n4|5|c|0.93\n")
    assert events == [Event(0.5, 1.5, "a b", None, 100.5, 2000), Event(3, 3, high_hz=900), Event(4, 5, "c", score=0.93)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RAVEN + "2||1|5|4|0|1|a\n", "line 4: An event cannot run from 5.0 s to 4.0 s"),
        (RAVEN + "2||1|5|NaN|0|1|a\n", r"line 4: End Time \(s\) is 'NaN'"),
        (RAVEN + "2||1|5|6|1,200|3000|a\n", "line 4.*'1,200' while other numbers have a decimal point"),
        (RAVEN + "2||1|5|6|900|100|a\n", "line 4: An event cannot span"),
        (RAVEN + "2||0|5|6|0|1|a\n", "line 4.*channel"),
        ("about 1|2|a\n3|4|b\n", "line 1: The start is 'about 1'"),
        ("\\|1|2\n3|4|b\n", "line 1: These frequencies follow no label"),
        ("Begin Time (s)|End Time (s)|Begin File\n1|2|a.wav\n11|12|b.wav\n", "File Offset"),
        ("Begin Time (s)|End Time (s)|File Offset (s)\n11|12|1\n", "line 2.*later file"),
        ("", "not a Raven or Audacity table"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(WildearError, match=message):
        read(text)


def test_another_encoding_is_refused_but_not_overlooked(read, tmp_path):
    with pytest.raises(WildearError, match="UTF-8"):
        read("1|2|Mésange\n", "cp1252")
    assert is_table(tmp_path / "table.txt")


@pytest.mark.parametrize("text", ["DATE,TIME,POWER(V)\n2025-Jan-02,03:04:05,5.1\n", "Sample rate (Hz)   : 48000\n"])
def test_a_recorders_log_is_no_table(tmp_path, text):
    (tmp_path / "LOG.TXT").write_text(text)
    assert not is_table(tmp_path / "LOG.TXT")


def test_gaps_keep_their_margin_from_nested_and_overhanging_events():
    events = [Event(9.5, 12), Event(2, 6), Event(3, 4), Event(0.25, 0.25)]
    assert gaps(events, 10, 0.5) == [(0.75, 1.5), (6.5, 9)]
    assert gaps([], 10) == [(0, 10)]
    assert gaps([Event(20, 21)], 10, 1) == [(0, 10)]


def test_text_stays_text_in_a_spreadsheet_and_reads_back(tmp_path):
    texts = ["=1+1", "+a", "-a.wav", "@a", " =a", "'=a", "'tis", 'a,"b"\nc', "Mésange"]
    write_csv(tmp_path / "a.csv", [{"=text": text, "n": np.float32(-5)} for text in texts], columns=["=text", "n"])
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        cells = list(csv.reader(file))
    assert not any(row[0].lstrip()[0] in "=+-@" for row in cells)
    assert cells[1][1] == "-5.0"
    assert [row["=text"] for row in read_csv(tmp_path / "a.csv")] == texts
