import os
from pathlib import Path

import pytest

from wildear.errors import WildearError, WildearWarning
from wildear.recordings.find import find_recordings


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def relatives(*inputs, **options):
    return [str(found.relative) for found in find_recordings(inputs, **options)]


def test_one_folder_is_mirrored_without_its_clutter():
    make("in/b.wav", "in/a.WAV", "in/site/c [1].flac", "in/._b.wav", "in/.trash/d.wav", "in/CONFIG.TXT", "in/wav")
    make("in/$RECYCLE.BIN/e.wav")
    assert relatives("in") == ["a.WAV", "b.wav", "site/c [1].flac"]
    assert find_recordings(["in"])[2].path == Path("in/site/c [1].flac")


def test_several_folders_keep_their_names_even_as_dots(monkeypatch):
    make("north/a.wav", "south/a.wav", "south/deep/b.wav")
    monkeypatch.chdir("south/deep")
    assert relatives("..", "../../north") == ["north/a.wav", "south/a.wav", "south/deep/b.wav"]
    assert relatives(".", "../../north") == ["deep/b.wav", "north/a.wav"]


def test_a_file_counts_once_in_any_order():
    make("in/a.wav", "in/site/b.wav")
    inputs = ["in/site/b.wav", "in/site", "in", "in/../in", "in/a.wav"]
    assert relatives(*inputs) == relatives(*reversed(inputs)) == ["a.wav", "site/b.wav"]
    assert relatives("in/a.wav", "in/site/../a.wav") == ["a.wav"]


def test_parent_folders_tell_inputs_apart():
    make("2023/site/a.wav", "2024/Site/b.wav", "x/A.wav", "x/c.wav")
    assert relatives("2023/site", "2024/Site") == ["2023/site/a.wav", "2024/Site/b.wav"]
    assert relatives("2023/site/a.wav", "x/A.wav", "x/c.wav") == ["c.wav", "site/a.wav", "x/A.wav"]
    assert relatives("2023/site", "x/A.wav") == ["a.wav", "x/A.wav"]


def test_names_that_differ_only_in_case_are_refused():
    make("in/a.wav", "in/A.WAV")
    if len(list(Path("in").iterdir())) == 1:
        pytest.skip("this disk ignores case")
    for inputs in (["in"], ["in/A.WAV", "in/a.wav"]):
        with pytest.raises(WildearError, match=r"A\.WAV and .*a\.wav"):
            find_recordings(inputs)


def test_the_output_folder_is_skipped_only_inside_an_input():
    make("in/a.wav", "in/clean/a.wav")
    assert relatives("in", exclude=Path("in/clean").absolute()) == ["a.wav"]
    assert relatives("in/clean", exclude=Path("in")) == ["a.wav"]


@pytest.mark.skipif(os.name == "nt", reason="links need special rights")
def test_links_are_followed_but_not_in_circles():
    make("in/a.wav", "elsewhere/b.wav")
    Path("in/loop").symlink_to(".")
    Path("in/more").symlink_to("../elsewhere")
    assert relatives("in") == ["a.wav", "more/b.wav"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("nowhere", "nowhere does not exist"),
        ("notes", "No recordings were found in notes"),
        ("notes/a.txt", r"a\.txt is not a recording"),
        ("raw/a.sud", r"a\.sud .*SoundTrap Host"),
        ("raw", r"a\.sud.*SoundTrap Host"),
        ("raw/._a.wav", "not a recording"),
    ],
)
def test_errors_name_the_path(given, message):
    make("notes/a.txt", "raw/a.sud", "raw/._a.wav")
    with pytest.raises(WildearError, match=message):
        find_recordings([given])


def test_what_is_passed_over_among_good_inputs_gets_a_warning():
    make("in/a.wav", "in/b.w4v", "notes/a.txt")
    with pytest.warns(WildearWarning) as caught:
        assert relatives("in", "notes") == ["in/a.wav"]
    assert "b.w4v" in str(caught[0].message) and "notes" in str(caught[1].message)


def test_an_unreadable_folder_is_named(monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    make("in/a.wav")
    with monkeypatch.context() as patch, pytest.raises(WildearError, match="folder in cannot be read"):
        patch.setattr(os, "scandir", refuse)
        find_recordings(["in"])
