import hashlib
import random
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from loopback import serve

from wildear.errors import WildearError
from wildear.models.download import CHUNK_BYTES, cache_folder, download

CONTENT = random.Random(0).randbytes(5 * CHUNK_BYTES + 17)
SHA256_START = f"sha256:{hashlib.sha256(CONTENT).hexdigest()[:16]}"


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server():
    with serve(CONTENT) as running:
        yield running


@pytest.fixture
def destination(tmp_path):
    return tmp_path / "new folder" / "file.bin"


def break_off(server, destination):
    server.breaks_at = 2 * CHUNK_BYTES
    with pytest.raises(WildearError, match="go on from there"):
        download(server.url, destination, checksum=None)
    assert not destination.exists()


@pytest.mark.parametrize("checksum", [None, SHA256_START, f"md5:{hashlib.md5(CONTENT).hexdigest().upper()}"])
def test_a_file_is_fetched_once(server, destination, checksum):
    for _ in range(2):
        assert download(server.url, destination, checksum=checksum).read_bytes() == CONTENT
    assert server.ranges == [None]


def test_a_broken_download_goes_on_where_it_stopped(server, destination):
    break_off(server, destination)
    assert download(server.url, destination, checksum=SHA256_START).read_bytes() == CONTENT
    assert server.ranges == [None, f"bytes={2 * CHUNK_BYTES}-"]


def test_a_server_that_cannot_resume_sends_it_all_again(server, destination):
    server.resumes = False
    break_off(server, destination)
    assert download(server.url, destination, checksum=None).read_bytes() == CONTENT


def test_two_editions_of_a_file_are_not_joined(server, destination):
    break_off(server, destination)
    server.content = CONTENT[::-1]
    assert download(server.url, destination, checksum=None).read_bytes() == CONTENT[::-1]


@pytest.mark.parametrize(("excess", "requests"), [(b"", 1), (b"more", 2)])
def test_a_partial_file_that_is_whole_or_too_long(server, tmp_path, excess, requests):
    (tmp_path / ".file.bin.partial").write_bytes(CONTENT + excess)
    assert download(server.url, tmp_path / "file.bin", checksum=None).read_bytes() == CONTENT
    assert len(server.ranges) == requests


def test_downloads_at_the_same_time_share_one_transfer(server, destination):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: download(server.url, destination, checksum=SHA256_START), range(3)))
    assert server.ranges == [None]


def test_a_wrong_checksum_leaves_nothing_to_resume(server, destination):
    server.content = CONTENT[::-1]
    with pytest.raises(WildearError, match="does not have the checksum"):
        download(server.url, destination, checksum=SHA256_START)
    assert not destination.exists()
    server.content = CONTENT
    assert download(server.url, destination, checksum=SHA256_START).read_bytes() == CONTENT


def test_a_file_saved_by_hand_is_checked_and_never_deleted(server, tmp_path):
    (tmp_path / "file.bin").write_bytes(b"mine")
    with pytest.raises(WildearError, match="delete it"):
        download(server.url, tmp_path / "file.bin", checksum=SHA256_START)
    assert (tmp_path / "file.bin").read_bytes() == b"mine"


def test_a_refusal_gives_its_status(server, destination):
    server.content = None
    with pytest.raises(WildearError, match="404"):
        download(server.url, destination, checksum=None)


def test_no_network_says_where_to_save_the_file_by_hand(destination, monkeypatch):
    monkeypatch.setattr("wildear.models.download.TIMEOUT", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(WildearError, match="check the network") as raised:
            download(f"http://127.0.0.1:{deaf.getsockname()[1]}/file.bin", destination, checksum=None)
    assert str(destination) in str(raised.value)


def test_the_cache_can_be_moved(tmp_path, monkeypatch):
    monkeypatch.setenv("WILDEAR_CACHE", str(tmp_path))
    assert cache_folder() == tmp_path
    monkeypatch.delenv("WILDEAR_CACHE")
    assert "wildear" in cache_folder().parts
