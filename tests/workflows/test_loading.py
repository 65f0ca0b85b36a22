import hashlib
import io
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from loopback import serve
from sounds import chirps, in_noise
from typer.testing import CliRunner
from waveform_models import noise, run_whole, tiny_network, write_model

from wildear.cli import app
from wildear.denoising.protocol import denoise_channel
from wildear.dsp.types import ArrayAudio
from wildear.encoding.views import View
from wildear.errors import WildearError
from wildear.models.card import GRAPH_FILE, ModelCard, read_card
from wildear.models.catalogue import PUBLISHED
from wildear.workflows.loading import load_denoiser, model_fingerprint, model_folder


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WILDEAR_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def server(monkeypatch):
    """A tiny Demucs, in the place of every published model."""
    checkpoint = io.BytesIO()
    torch.save(tiny_network("dns48").state_dict(), checkpoint)
    checksum = f"sha256:{hashlib.sha256(checkpoint.getvalue()).hexdigest()[:16]}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve(checkpoint.getvalue()) as running:
        for name, model in PUBLISHED.items():
            monkeypatch.setitem(PUBLISHED, name, replace(model, url=running.url, checksum=checksum))
        yield running


def listed():
    return {row["name"]: row for row in json.loads(CliRunner().invoke(app, ["models", "--json"]).stdout)}


def test_a_published_model_is_downloaded_and_converted_once(server):
    assert listed()["dns48"]["status"] == "not cached"
    denoised = denoise_channel(load_denoiser("dns48"), noise(2000), 16_000)
    np.testing.assert_allclose(denoised, run_whole(tiny_network("dns48"), noise(2000)), atol=1e-5)
    assert listed()["dns48"]["status"] == "cached"

    PUBLISHED["dns48"].checkpoint.unlink()
    assert "non-commercial" in read_card(model_folder("dns48")).terms
    assert len(server.ranges) == 1


def test_an_interrupted_conversion_is_redone_without_a_download(server):
    (model_folder("dns48") / GRAPH_FILE).unlink()
    assert (model_folder("dns48") / GRAPH_FILE).is_file()
    assert len(server.ranges) == 1


def test_a_published_name_must_hold_its_architecture(server):
    with pytest.raises(WildearError, match="holds dns48, not cleanunet"):
        load_denoiser("cleanunet")


def test_nothing_is_downloaded_that_cannot_be_converted(server, monkeypatch):
    monkeypatch.setattr("wildear.errors.find_spec", lambda _: None)
    with pytest.raises(WildearError, match="needs PyTorch"):
        load_denoiser("dns48")
    assert not server.ranges


def test_the_list_gives_terms():
    rows = listed()
    restricted = {name for name in PUBLISHED if "non-commercial" in rows[name]["terms"]}
    assert restricted == {"biodenoising-dns48", "dns48", "dns64"}
    assert rows["gate"]["status"] == "built in"


def test_a_rewritten_checkpoint_is_another_model(tmp_path):
    path = tmp_path / "best.th"
    torch.save(tiny_network("dns48").state_dict(), path)
    first = model_fingerprint(path)
    assert model_fingerprint(str(path)) == first
    torch.save(tiny_network("dns48", hidden=2).state_dict(), path)
    assert len({first, model_fingerprint(path), model_fingerprint("gate")}) == 3


def test_what_is_not_a_denoiser(tmp_path):
    names = "default, wildear-denoiser-2, wildear-denoiser-1, gate, biodenoising-dns48, dns48, dns64, cleanunet"
    with pytest.raises(WildearError, match=f"one of {names}"):
        load_denoiser("dns47")
    with pytest.raises(WildearError, match="has no weights"):
        model_folder("gate")
    with pytest.raises(WildearError, match="finished model"):
        load_denoiser(tmp_path)
    write_model(tmp_path, "dns48")
    with pytest.raises(WildearError, match="give the folder"):
        load_denoiser(tmp_path / GRAPH_FILE)
    ModelCard("m", "encoder", "dns48").write(tmp_path)
    with pytest.raises(WildearError, match="kind 'encoder'"):
        load_denoiser(tmp_path)


def test_using_a_cached_model_imports_nothing_heavy(server):
    model_folder("dns48")
    script = """
import sys
import numpy as np
from wildear.denoising.protocol import denoise_channel
from wildear.workflows.loading import load_denoiser, model_fingerprint
from wildear.workflows.models import list_models
assert {row["name"]: row["status"] for row in list_models()}["dns48"] == "cached"
for name in ("gate", "dns48"):
    model_fingerprint(name)
    denoise_channel(load_denoiser(name), np.ones(100, np.float32), 8000)
print(sorted({"torch", "onnx", "scipy", "pandas", "requests"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "[]"


def test_denoised_views_keep_the_denoiser_that_stored_vectors_were_made_with():
    assert model_fingerprint("wildear-denoiser-1") == "3e7d1afbad7a"
    assert model_fingerprint("default") == model_fingerprint("wildear-denoiser-2") != "3e7d1afbad7a"
    sound = in_noise(chirps(16000))
    heard = np.concatenate(list(View(denoise=True).hear(ArrayAudio(sound[:, None], 16000), 16000)))
    assert np.array_equal(heard[:, 0], denoise_channel(load_denoiser("wildear-denoiser-1"), sound, 16000))
