import numpy as np
import onnx
import pytest
import torch

from wildear.dsp.synthetic_calls import synthetic_call
from wildear.encoding.front_ends import network_input
from wildear.errors import WildearError
from wildear.learning.encoder_export import save_encoder
from wildear.learning.encoder_graphs.rounding import round_weights
from wildear.learning.networks.registry import build_network, load_network
from wildear.models.card import EXACT_GRAPH_FILE, GRAPH_FILE, WEIGHTS_FILE, ModelCard
from wildear.workflows.encoders import load_encoder

HUBERT = {"width": 32, "depth": 2, "heads": 2, "inner": 64, "channels": 32}
DESIGNS = {
    "base": ("hubert", HUBERT),
    "large": ("hubert", HUBERT | {"norm_first": True, "convolution_norm": "layer", "convolution_bias": True}),
    "odd": ("hubert", HUBERT | {"channels": 15, "inner": 33, "position_kernel": 7, "projection_norm": False}),
    "whisper": ("whisper", {"width": 32, "depth": 2, "heads": 2, "final_norm": False}),
    "deep whisper": ("whisper", {"width": 32, "depth": 5, "heads": 2}),
}
CALL = synthetic_call(160_000, 16_000, np.random.default_rng(5))
SOUNDS = [CALL, CALL[:8001] + 0.3, np.ones(1, np.float32), np.zeros(3000, np.float32)]


def made(design):
    architecture, dimensions = DESIGNS[design]
    torch.manual_seed(0)
    network = build_network(architecture, dimensions)
    for weight in network.parameters():
        weight.data += 0.05 * torch.randn_like(weight)
    return network, ModelCard("m", "encoder", architecture, 16_000, dimensions)


@pytest.fixture(scope="module", params=DESIGNS)
def folder(request, tmp_path_factory):
    save_encoder(*made(request.param), folder := tmp_path_factory.mktemp("encoder") / "modèle")
    return folder


def test_the_exact_graph_is_the_network(folder):
    encoder, network = load_encoder(folder, precision="exact"), load_network(folder, kind="encoder").eval()
    for samples in SOUNDS:
        layers = encoder.run(samples, tuple(range(network.depth + 1)))[1]
        expected = network(torch.from_numpy(network_input(encoder.architecture, encoder.dimensions, samples))[None])
        np.testing.assert_allclose(layers, torch.cat(expected).detach(), atol=5e-4)


def test_the_fast_graph_is_close_to_it(folder):
    fast, exact = (load_encoder(folder, precision=precision) for precision in ("fast", "exact"))
    for samples in SOUNDS:
        ours, true = fast.encode(samples), exact.encode(samples)
        assert np.linalg.norm(ours - true) < 0.05 * np.linalg.norm(true)
        assert np.array_equal(ours, true) == (fast.architecture == "hubert" and len(samples) < 8000)


def test_no_sum_of_two_products_can_overflow_16_bits(folder):
    constants = map(onnx.numpy_helper.to_array, onnx.load(folder / GRAPH_FILE).graph.initializer)
    matrices = [each.astype(int) for each in constants if each.dtype == np.int8]
    assert len(matrices) >= 10
    assert max(255 * abs(each[:-1:2] + each[1::2]).max() for each in matrices) < 2**15


def test_rounding_keeps_products_better_than_the_nearest_integers_do():
    torch.manual_seed(0)
    weight, inputs = torch.randn(200, 30), torch.randn(500, 20) @ torch.randn(20, 200)
    integers, scales = round_weights(weight, inputs)
    ours, nearest = ((inputs @ (each * scales - weight)).norm() for each in (integers, (weight / scales).round()))
    assert ours < 0.4 * nearest


def test_saving_is_quiet_small_and_leaves_training_as_it_was(tmp_path, capfd):
    network, card = made("whisper")
    before, state = network.layers[0].attention.q_proj.weight.clone(), torch.get_rng_state()
    save_encoder(network, card, tmp_path)
    assert capfd.readouterr() == ("", "")
    assert network.training and torch.equal(network.layers[0].attention.q_proj.weight, before)
    assert torch.equal(torch.get_rng_state(), state)
    count = sum(tensor.numel() for tensor in network.state_dict().values())
    assert sum((tmp_path / name).stat().st_size for name in (WEIGHTS_FILE, EXACT_GRAPH_FILE)) < 2 * count + 20_000


def test_the_fingerprint_changes_with_any_one_weight(tmp_path):
    network, card = made("whisper")
    save_encoder(network, card, tmp_path / "a")
    network.layers[0].attention.q_proj.weight.data[9, 9] += 1
    save_encoder(network, card, tmp_path / "b")
    assert load_encoder(tmp_path / "a").fingerprint != load_encoder(tmp_path / "b").fingerprint


def test_a_network_too_large_for_onnx(tmp_path, monkeypatch):
    monkeypatch.setattr("wildear.learning.encoder_export.MOST_PARAMETERS", 1000)
    with pytest.raises(WildearError, match="too many for an ONNX file"):
        save_encoder(*made("whisper"), tmp_path)
