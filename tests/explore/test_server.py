"""What the server answers, and to whom."""

import shutil
import subprocess
import sys

import httpx
import numpy as np
import pytest
from browser import serving
from marsh import WHISTLES, places, scene, spot, write

from wildear.errors import WildearError
from wildear.explore.server import listen
from wildear.recognition.verdicts import read_verdicts
from wildear.workflows.explore import searching
from wildear.workflows.explore.opening import open_session


def connect(address):
    return httpx.Client(base_url=address, trust_env=False, timeout=120, verify=False)


@pytest.fixture
def client(session):
    with serving(session, upload_bytes=200_000) as address, connect(address) as client:
        yield client


def yes(session, start):
    return {"spots": [spot(session, start)._asdict()], "answer": "yes", "label": "owl"}


def test_it_listens_on_loopback_and_names_a_taken_port():
    with listen(0) as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(WildearError, match=f"Port {port} is taken"):
            listen(port)


def test_other_hosts_and_origins_are_refused(client, session):
    for headers in (
        {"Host": "example.test"},
        {"Host": "localhost.example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert client.get("/api/state", headers=headers).status_code == 403
        assert client.post("/api/answer", json=yes(session, 2), headers=headers).status_code == 403
    assert read_verdicts(session.folder) == []
    own = client.get("/", headers={"Host": "localhost:9000", "Origin": "http://localhost:9000"})
    assert "default-src 'self'" in own.headers["Content-Security-Policy"]
    assert own.status_code == 200


def test_a_tab_of_another_folder_can_neither_label_nor_undo(client, session, marsh):
    own, other = {"of": client.get("/api/state").json()["identity"]}, {"of": open_session(marsh / "found").identity}
    saved = client.post("/api/answer", params=own, json=yes(session, 2)).json()
    assert client.post("/api/undo", params=other, json={"action": saved["action"]}).status_code == 412
    assert client.post("/api/answer", params=other, json=yes(session, 3)).status_code == 412
    assert [each.start for each in read_verdicts(session.folder)] == [2]


def test_only_the_stores_recordings_are_served(client, session, marsh):
    own = spot(session, 2)._asdict()
    assert client.get("/api/sound", params=own).content.startswith(b"fLaC")
    for wrong in (
        {"path": "../call.wav"},
        {"path": str(marsh / "call.wav")},
        {"digest": "0"},
        {"channel": 2},
        {"start": -1},
        {"end": 1e9},
        {"start": "nan"},
        {"speed": 0.001},
    ):
        response = client.get("/api/sound", params=own | wrong)
        assert response.status_code in (400, 422)
        assert response.json()["error"]
    for path in ("/server.py", "/..%2Fserver.py", "/docs", "/labels.sqlite"):
        assert client.get(path).status_code == 404


def test_uploads(client, marsh):
    def upload(content):
        return client.post("/api/upload", params={"name": "mine.wav"}, content=content)

    assert set(places(upload((marsh / "call.wav").read_bytes()).json()["items"][:10])) == WHISTLES
    too_large = upload(iter([bytes(150_000)] * 2))
    assert too_large.status_code == 413
    assert too_large.json()["error"].startswith("mine.wav is larger than 0.2 MB")
    for content, problem in (
        (b"", "is empty"),
        (b"some text" * 50, "is not audio"),
        (write(marsh / "quiet.wav", np.zeros(800)).read_bytes(), "holds only silence"),
        (write(marsh / "long.wav", scene(0, 4), 1000).read_bytes(), "lasts over 60 s"),
    ):
        assert upload(content).json()["error"].startswith(f"mine.wav {problem}")


def test_a_small_upload_of_many_samples_is_refused_unread(client, marsh, monkeypatch):
    monkeypatch.setattr(searching, "MOST_CLIP_SAMPLES", 20_000)
    stereo = write(marsh / "two.wav", np.stack([scene(0, 1), scene(1, 1)], axis=1))
    assert "over 20,000 samples" in client.post("/api/upload", content=stereo.read_bytes()).json()["error"]


def test_moved_recordings_can_be_pointed_at(client, session, marsh):
    own = spot(session, 2)._asdict()
    shutil.move(marsh / "in", marsh / "elsewhere")
    missing = client.get("/api/spectrogram", params=own)
    assert (missing.status_code, "has moved" in missing.json()["error"]) == (410, True)
    assert "none of the recordings" in client.post("/api/recordings", json={"folder": str(marsh)}).json()["error"]
    client.post("/api/recordings", json={"folder": f'"{marsh / "elsewhere/north"}"'}).raise_for_status()
    assert client.get("/api/spectrogram", params=own).content.startswith(b"\x89PNG")


def test_a_saved_label_survives_a_killed_server(session):
    command = [sys.executable, "-m", "wildear", "explore", session.folder, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with connect(server.stdout.readline().strip()) as client:
                client.post("/api/answer", json=yes(session, 2)).raise_for_status()
        finally:
            server.kill()
    assert [(each.start, each.label, each.confirmed) for each in read_verdicts(session.folder)] == [(2, "owl", True)]
