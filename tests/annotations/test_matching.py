import pytest

from wildear.annotations import events_by_recording, tables_beside
from wildear.errors import WildearError, WildearWarning

HEADER = "Begin Time (s)|End Time (s)|Begin Path|File Offset\n"


def table(path, text="1|2|wren\n"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text.replace("|", "\t"), encoding="utf-8")
    return path


def times(found):
    return {path: [(event.start, event.end) for event in events] for path, events in found.items()}


def test_tables_beside_a_recording_are_only_its_own(tmp_path):
    own = [table(tmp_path / name) for name in ("a [1].Table.1.selections.txt", "a [1].WAV.txt", "a [1].txt")]
    for name in ("a [1].2.txt", "a [1]0.txt", "._a [1].txt"):
        table(tmp_path / name)
    table(tmp_path / "a [1].notes.txt", "windy\n")
    for name in ("a [1].WAV", "a [1].2.wav"):
        (tmp_path / name).touch()
    assert set(tables_beside(tmp_path / "a [1].WAV")) == set(own)


def test_both_clocks_and_a_call_across_two_files(tmp_path):
    rows = "1.23456|2|C:\\x\\a.wav|1.235\n9.5|10.75|C:\\x\\a.wav|9.5\n12|12.5|C:\\x\\B.WAV|2\n"
    a, b, c = (tmp_path / name for name in ("a.flac", "b.wav", "c.wav"))
    found = events_by_recording(table(tmp_path / "all.txt", HEADER + rows), [a, b, c])
    assert times(found) == {a: [(1.23456, 2), (9.5, 10.75)], b: [(0, 0.75), (2, 2.5)]}


def test_equal_names_are_told_apart_by_folder_or_refused(tmp_path):
    north, south = recordings = [tmp_path / site / "a.wav" for site in ("north", "south")]
    assert list(events_by_recording(table(tmp_path / "t.txt", HEADER + "1|2|/x/south/a.wav|1\n"), recordings)) == [
        south
    ]
    assert list(events_by_recording(table(tmp_path / "north" / "t.txt", HEADER + "1|2|a.wav|1\n"), recordings)) == [
        north
    ]
    assert list(events_by_recording(table(tmp_path / "south" / "a.txt"), recordings)) == [south]
    for unclear in (table(tmp_path / "t.txt", HEADER + "1|2|a.wav|1\n"), table(tmp_path / "a.txt")):
        with pytest.raises(WildearError, match=r"north.* or .*south"):
            events_by_recording(unclear, recordings)
    both = table(tmp_path / "t.txt", HEADER + "1|2|/x/north/a.wav|1\n11|12|/x/south/a.wav|1\n")
    assert times(events_by_recording(both, recordings)) == {north: [(1, 2)], south: [(1, 2)]}
    with pytest.raises(WildearError, match="names both"):
        events_by_recording(both, [north])


def test_a_table_that_names_no_files(tmp_path):
    a, b = tmp_path / "a.wav", tmp_path / "b.wav"
    assert times(events_by_recording(table(tmp_path / "labels.txt"), [a])) == {a: [(1, 2)]}
    assert events_by_recording(table(tmp_path / "b.Table.1.selections.txt", HEADER), [a, b]) == {b: []}
    with pytest.raises(WildearError, match="does not say which recording"):
        events_by_recording(tmp_path / "labels.txt", [a, b])


def test_recordings_that_are_missing_or_renamed(tmp_path):
    a = tmp_path / "a.wav"
    with pytest.warns(WildearWarning, match="not found, such as b.wav"):
        found = events_by_recording(table(tmp_path / "t.txt", HEADER + "1|2|a.wav|1\n11|12|b.wav|1\n"), [a])
    assert times(found) == {a: [(1, 2)]}
    with pytest.warns(WildearWarning, match="old.wav"):
        assert a in events_by_recording(table(tmp_path / "a.txt", HEADER + "1|2|old.wav|1\n"), [a])
    # Raven names a table after the first file, though all its selections may lie in the second.
    for other in (
        table(tmp_path / "a.txt", HEADER + "11|12|b.wav|1\n"),
        table(tmp_path / "t.txt", HEADER + "1|2|b.wav|1"),
    ):
        with pytest.raises(WildearError, match="not among the recordings"):
            events_by_recording(other, [a])
