import argparse
import sys
from collections import defaultdict
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import torch
from waveform_models import TINY, tiny_network

from wildear.errors import WildearError
from wildear.learning.checkpoints import convert_checkpoint
from wildear.learning.networks.registry import load_network
from wildear.models.card import read_card


@pytest.fixture
def convert(tmp_path):
    def save_and_convert(content, **options):
        torch.save(content, tmp_path / "site.th", **options)
        convert_checkpoint(tmp_path / "site.th", tmp_path / "model")
        return tmp_path / "model"

    return save_and_convert


@pytest.fixture
def state():
    return tiny_network("dns48").state_dict()


@pytest.fixture
def package(state, monkeypatch):
    """What Demucs's training code saves."""
    for name in ("denoiser", "denoiser.demucs"):
        monkeypatch.setitem(sys.modules, name, ModuleType(name))
    demucs = sys.modules["denoiser.demucs"].Demucs = type("Demucs", (), {"__module__": "denoiser.demucs"})
    return {"class": demucs, "args": (), "kwargs": {"hidden": 3, "sample_rate": 48_000}, "state": state}


@pytest.mark.parametrize("architecture", TINY)
@pytest.mark.parametrize("is_zip", [True, False])
@pytest.mark.parametrize("keys", [(), ("state", "model"), ("model_state_dict",)])
def test_published_layouts(convert, architecture, is_zip, keys):
    content = state = tiny_network(architecture).state_dict()
    for key in keys:
        content = {key: content, "iter": 7}
    folder = convert(content, _use_new_zipfile_serialization=is_zip)
    card = read_card(folder)
    assert (card.name, card.architecture, card.rate) == ("site", architecture, 16_000)
    torch.testing.assert_close(load_network(folder).state_dict(), state, rtol=0, atol=0)


@pytest.mark.parametrize("is_zip", [True, False])
def test_a_package_that_pickles_its_class_gives_its_rate(convert, package, is_zip):
    assert read_card(convert(package, _use_new_zipfile_serialization=is_zip)).rate == 48_000


def test_settings_and_history_beside_the_weights_are_passed_over(convert, package):
    extras = {"args": argparse.Namespace(cache=defaultdict(dict, a={}), out=Path("x")), "history": [np.float64(1)]}
    torch.testing.assert_close(load_network(convert({"model": package, **extras})).state_dict(), package["state"])


def test_pickled_calls_are_not_made(convert, state, tmp_path):
    class Toucher:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    convert({"model_state_dict": state, "extra": Toucher()})
    with pytest.raises(WildearError, match="without running code"):
        convert({"model_state_dict": state, "extra": Toucher()}, _use_new_zipfile_serialization=False)
    assert not (tmp_path / "touched").exists()


def test_options_that_the_shapes_do_not_show_are_checked(convert, package):
    package["kwargs"]["resample"] = 2
    with pytest.raises(WildearError, match="trained with resample=2"):
        convert(package)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"decoder.4.2.bias": None}, "decoder.4.2.bias is missing"),
        ({"lstm.linear.bias": torch.zeros(48)}, "'lstm.linear.bias' is not part of it"),
        ({"encoder.0.0.weight": torch.zeros(3, 2, 8)}, r"shape \(3, 2, 8\), not \(3, 1, 8\)"),
        ({"decoder.4.2.bias": torch.tensor([torch.nan])}, "NaN"),
    ],
)
def test_loading_is_strict(convert, state, tmp_path, change, message):
    with pytest.raises(WildearError, match=message):
        convert({key: tensor for key, tensor in (state | change).items() if tensor is not None})
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("content", [torch.nn.Linear(2, 2).state_dict(), torch.zeros(3), {"model": None}])
def test_other_networks_are_refused(convert, content):
    with pytest.raises(WildearError, match="neither Demucs nor CleanUNet"):
        convert(content)


def test_damaged_files_are_refused(tmp_path, state):
    path = tmp_path / "site.th"
    torch.save(state, path)
    for content in (path.read_bytes()[:5000], b"<html>Sign in to this network</html>", b""):
        path.write_bytes(content)
        with pytest.raises(WildearError, match="is damaged"):
            convert_checkpoint(path, tmp_path / "model")
