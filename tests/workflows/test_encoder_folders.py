import argparse
import io
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from huggingface_hub import errors
from loopback import serve

from wildear.errors import WildearError
from wildear.learning.networks.hubert import Hubert
from wildear.learning.networks.registry import load_network
from wildear.models.card import GRAPH_FILE, read_card
from wildear.models.catalogue import PUBLISHED_ENCODERS
from wildear.workflows.encoder_folders import encoder_folder, encoder_source
from wildear.workflows.models import list_models

TINY = {"width": 32, "depth": 1, "heads": 1, "inner": 16, "channels": 8}
PORTED = {
    r"^convolutions": "feature_extractor.conv_layers",
    r"^projection_norm": "encoder.feature_projection.layer_norm",
    r"^projection": "encoder.feature_projection.projection",
    r"^positions": "encoder.transformer.pos_conv_embed.conv",
    r"^(layer_norm|layers)": r"encoder.transformer.\1",
}
FAIRSEQ = {
    r"^convolutions\.(\d)\.conv": r"feature_extractor.conv_layers.\1.0",
    r"^convolutions\.0\.layer_norm": "feature_extractor.conv_layers.0.2",
    r"^(layer_norm|layers)": r"encoder.\1",
    r"^projection_norm": "layer_norm",
    r"^projection": "post_extract_proj",
    r"^positions": "encoder.pos_conv.0",
    r"(layers\.\d)\.layer_norm": r"\1.self_attn_layer_norm",
    r"attention": "self_attn",
    r"feed_forward\.intermediate_dense": "fc1",
    r"feed_forward\.output_dense": "fc2",
}
torch.manual_seed(0)
WEIGHTS = {key: torch.randn_like(value) / 4 for key, value in Hubert(**TINY).state_dict().items()}


def under(names):
    tensors = WEIGHTS
    for pattern, name in names.items():
        tensors = {re.sub(pattern, name, key): value for key, value in tensors.items()}
    return tensors


def converted(name):
    folder = encoder_folder(name, graphs=False)
    torch.testing.assert_close(dict(load_network(folder, kind="encoder").state_dict()), WEIGHTS, atol=0, rtol=0)
    return read_card(folder)


def statuses():
    return {row["name"]: row["status"] for row in list_models() if row["kind"] == "encoder"}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WILDEAR_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    """Stands in for Hugging Face, serves the folder `remote`, and lists the files asked for."""
    asked = []

    def fetch(repository, name):
        asked.append(name)
        if repository != "lab/voices":
            raise errors.LocalEntryNotFoundError("offline")
        if not Path("remote", name).is_file():
            raise errors.EntryNotFoundError(name)
        return Path("remote", name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fetch)
    Path("remote").mkdir()
    Path("remote/config.json").write_text('{"model_type": "hubert", "num_attention_heads": 2}')
    torch.save(under(PORTED), "remote/pytorch_model.bin")
    return asked


@pytest.fixture
def server(monkeypatch):
    torch.save(under(PORTED), checkpoint := io.BytesIO())
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve(checkpoint.getvalue()) as running:
        for name, model in PUBLISHED_ENCODERS.items():
            monkeypatch.setitem(PUBLISHED_ENCODERS, name, replace(model, url=running.url))
        yield running


def test_a_published_encoder_is_converted_once_and_its_graphs_only_when_needed(server):
    assert converted("aves-bio").name == encoder_source("aves-bio") == "aves-bio"
    assert statuses()["aves-bio"] == "not cached"
    PUBLISHED_ENCODERS["aves-bio"].checkpoint.unlink()
    with ThreadPoolExecutor(2) as pool:
        times = set(pool.map(lambda name: (encoder_folder(name) / GRAPH_FILE).stat().st_mtime_ns, ["aves-bio"] * 2))
    assert len(times) == len(server.ranges) == 1
    assert statuses()["aves-bio"] == "cached"


def test_nothing_is_downloaded_that_cannot_be_converted(server, hub, monkeypatch):
    monkeypatch.setattr("wildear.errors.find_spec", lambda _: None)
    for name in ("aves-core", "lab/voices"):
        with pytest.raises(WildearError, match="needs PyTorch"):
            encoder_folder(name)
    assert not server.ranges and not hub


def test_a_converted_model_needs_neither_pytorch_nor_the_hub():
    assert converted("lab/voices").dimensions["heads"] == 2
    encoder_folder("lab/voices")
    assert statuses()[encoder_source("lab/voices")] == "cached"
    script = """
import sys, numpy, wildear
sys.modules.update(dict.fromkeys(["torch", "onnx", "huggingface_hub", "safetensors", "requests"]))
print(wildear.load_encoder("lab/voices", pooling="last").embed(numpy.ones(800), 16000).shape)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "(1, 32)"


def test_a_ported_file_with_and_without_its_configuration():
    torch.save(under(PORTED), "mine.torchaudio.pt")
    assert converted("mine.torchaudio.pt").dimensions.items() >= (TINY | {"norm_first": False}).items()
    Path("mine.torchaudio.model_config.json").write_text('{"encoder_num_heads": 4}', encoding="utf-8-sig")
    assert converted("mine.torchaudio.pt").dimensions["heads"] == 4
    assert encoder_source("mine.torchaudio.pt") == str(Path("mine.torchaudio.pt").resolve())


def test_a_fairseq_file_is_read_without_running_it(capsys):
    class Trap:
        def __reduce__(self):
            return print, ("ran",)

    settings = {"model": {"encoder_attention_heads": 2, "extra": argparse.Namespace()}, "task": {"normalize": True}}
    heads = {"mask_emb": torch.ones(32), "final_proj.bias": torch.ones(4), "label_embs_concat": torch.ones(9, 4)}
    torch.save({"cfg": settings, "model": under(FAIRSEQ) | heads, "task_state": Trap()}, "original.pt")
    assert converted("original.pt").dimensions.items() >= {"heads": 2, "normalise": True}.items()
    assert not capsys.readouterr().out


@pytest.mark.parametrize("name", ["aves-boi", "./a/b", "a/b/c", "remote/mine", "a/b.pt", r"C:\a", "~/a", Path("a/b")])
def test_a_mistyped_path_is_not_sent_to_the_hub(name, hub):
    with pytest.raises(WildearError, match=r"There is no encoder .* aves-bio"):
        encoder_folder(name)
    assert not hub


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "bert"}, "of type 'bert'"),
        ({"model_type": "hubert", "hidden_act": "relu"}, "hidden_act='relu'"),
        ({"model_type": "hubert", "conv_stride": [5, 2]}, "conv_stride"),
        ({"model_type": "hubert", "num_attention_heads": 5}, "multiple of heads"),
        ({"model_type": "whisper"}, "does not hold the weights of Whisper"),
        ([1], "not a model's configuration"),
    ],
)
def test_models_that_would_run_wrongly_are_refused(config, message):
    Path("remote/config.json").write_text(json.dumps(config))
    with pytest.raises(WildearError, match=message):
        encoder_folder("remote")


def test_what_is_not_an_encoder():
    Path("page.pt").write_text("<html>")
    Path("cut.safetensors").write_text("cut")
    torch.save({"weight": torch.ones(1)}, "other.pt")
    torch.save(dict(list(under(PORTED).items())[:-1]), "short.pt")
    for name, message in {
        "page.pt": "is damaged",
        "cut.safetensors": "is damaged",
        "other.pt": "does not hold the weights of HuBERT",
        "short.pt": "is missing",
        "remote/pytorch_model.bin": "give the folder",
        "lab/other": "cannot be reached",
        "dns48": "is a denoiser",
    }.items():
        with pytest.raises(WildearError, match=message):
            encoder_folder(name)
