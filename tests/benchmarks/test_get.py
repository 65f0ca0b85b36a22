import hashlib
import io
import json
import re
import tarfile
import zipfile

import pytest
from loopback import serve
from typer.testing import CliRunner

from wildear.benchmarks.archives import unpack
from wildear.benchmarks.catalogue import DATASETS, Archive, Dataset
from wildear.cli import app
from wildear.errors import WildearError
from wildear.workflows.datasets import get_dataset

SOUND = bytes(range(256)) * 1000


def zipped(name="set/a.wav"):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, SOUND)
    return buffer.getvalue()


def tarred(name="set/a.wav"):
    member, link = tarfile.TarInfo(name), tarfile.TarInfo("set/link")
    member.size, link.type, link.linkname = len(SOUND), tarfile.SYMTYPE, "../.."
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(link)
        archive.addfile(member, io.BytesIO(SOUND))
    return buffer.getvalue()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve(zipped()) as running:
        archive = Archive(running.url.replace("file.bin", "Audio.zip"), hashlib.md5(running.content).hexdigest())
        monkeypatch.setitem(DATASETS, "frogs", Dataset("frogs", "calls", "", (archive,)))
        yield running


def test_an_interrupted_download_is_resumed_unpacked_and_not_fetched_again(server, tmp_path):
    server.breaks_at = 150_000
    with pytest.raises(WildearError, match="broke off"):
        get_dataset("frogs", tmp_path)
    for _ in range(2):
        result = CliRunner().invoke(app, ["datasets", "get", "frogs", "-o", str(tmp_path)])
        assert result.stdout.strip() == str(tmp_path / "frogs")
    assert (tmp_path / "frogs/Audio/set/a.wav").read_bytes() == SOUND
    assert [bool(each) for each in server.ranges] == [False, True]
    assert not (tmp_path / "frogs/Audio.zip").exists()


def test_a_wrong_checksum_unpacks_nothing(server, tmp_path):
    server.content = zipped("other.wav")
    with pytest.raises(WildearError, match="checksum"):
        get_dataset("frogs", tmp_path)
    assert not (tmp_path / "frogs/Audio").exists()


def test_an_archive_fetched_by_hand_is_used_and_kept(server, tmp_path):
    (tmp_path / "frogs").mkdir()
    (tmp_path / "frogs/Audio.zip").write_bytes(server.content)
    folder = get_dataset("frogs", tmp_path)
    assert (folder / "Audio/set/a.wav").exists() and (folder / "Audio.zip").exists() and not server.ranges


def test_a_tar_file_is_unpacked_without_its_links(tmp_path):
    (tmp_path / "a.tar.gz").write_bytes(tarred())
    unpack(tmp_path / "a.tar.gz", tmp_path / "a")
    assert [path.name for path in (tmp_path / "a/set").iterdir()] == ["a.wav"]


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("name", ["../a.wav", "set\\..\\..\\a.wav", "C:a.wav", "{tmp}/a.wav"])
def test_nothing_lands_outside_the_folder(tmp_path, pack, name):
    (tmp_path / "archive").write_bytes(pack(name.format(tmp=tmp_path)))
    with pytest.raises(WildearError, match="outside its folder"):
        unpack(tmp_path / "archive", tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["archive"]


@pytest.mark.parametrize("content", [zipped().replace(b"\x01\x02\x03", b"abc", 1), tarred()[:500], b"<html>"], ids=len)
def test_a_damaged_archive_leaves_no_folder(tmp_path, content):
    (tmp_path / "archive").write_bytes(content)
    with pytest.raises(WildearError, match="cannot be unpacked"):
        unpack(tmp_path / "archive", tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["archive"]


def test_the_catalogue_is_listed_and_whole(tmp_path):
    listed = json.loads(CliRunner().invoke(app, ["datasets", "list", "--json"]).stdout)
    assert [row["name"] for row in listed] == list(DATASETS)
    for archive in (archive for dataset in DATASETS.values() for archive in dataset.archives):
        assert archive.url.startswith("https://") and re.fullmatch("[0-9a-f]{32}", archive.md5)
    with pytest.raises(WildearError, match="choose one of biodenoising-validation"):
        get_dataset("unicorns", tmp_path)
