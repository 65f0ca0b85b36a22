import pytest

from wildear import WildearError
from wildear.annotations.written import Written


def write(table, text, command="summarize", overwrite=False):
    Written(table, command).write(lambda path: path.write_text(text), overwrite=overwrite)


def test_a_command_replaces_only_its_own_unedited_table(tmp_path):
    table = tmp_path / "t.csv"
    write(table, "first"), write(table, "second")
    assert Written(table).unedited() == {table}
    with pytest.raises(WildearError, match="--overwrite"):
        write(table, "third", "classify")
    table.write_text("mine")
    with pytest.raises(WildearError, match="edited since"):
        write(table, "third")
    assert (table.read_text(), Written(table).unedited()) == ("mine", set())
    write(table, "third", overwrite=True)
    assert table.read_text() == "third"


@pytest.mark.parametrize("record", ["", "[]", '{"format_version": 2, "command": "summarize", "files": {}}'])
def test_without_a_readable_record_a_table_is_someone_elses(tmp_path, record):
    write(tmp_path / "t.csv", "first")
    (tmp_path / ".t.csv.wildear").write_text(record)
    with pytest.raises(WildearError, match="not written by wildear"):
        write(tmp_path / "t.csv", "second")
