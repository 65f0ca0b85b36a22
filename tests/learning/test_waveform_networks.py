import math

import numpy as np
import pytest
import torch
from waveform_models import TINY, noise, run_whole, tiny_network, write_model

from wildear.errors import WildearError
from wildear.learning.losses import multi_resolution_stft, waveform_l1
from wildear.learning.networks.registry import build_network, load_network
from wildear.models.card import WEIGHTS_FILE, ModelCard


def shapes_of(architecture, monkeypatch):
    monkeypatch.setattr("wildear.learning.networks.waveform_unet.WaveformUNet.rescale_weights", lambda _: None)
    with torch.device("meta"):
        return {key: tuple(tensor.shape) for key, tensor in build_network(architecture).state_dict().items()}


def layer(name, weight, bias=None):
    return {f"{name}.weight": weight} | ({f"{name}.bias": (bias,)} if bias else {})


def unet_shapes(widths, kernel):
    shapes = {}
    for level, (narrow, wide) in enumerate(zip([1, *widths], widths, strict=False)):
        decoder = f"decoder.{len(widths) - 1 - level}"
        shapes |= layer(f"encoder.{level}.0", (wide, narrow, kernel), wide)
        shapes |= layer(f"encoder.{level}.2", (2 * wide, wide, 1), 2 * wide)
        shapes |= layer(f"{decoder}.0", (2 * wide, wide, 1), 2 * wide)
        shapes |= layer(f"{decoder}.2", (wide, narrow, kernel), narrow)
    return shapes


@pytest.mark.parametrize(("hidden", "parameters"), [(48, 18_867_937), (64, 33_533_569)])
def test_demucs_has_the_published_tensors(hidden, parameters, monkeypatch):
    expected = unet_shapes([hidden << level for level in range(5)], kernel=8)
    for suffix in ("ih_l0", "hh_l0", "ih_l1", "hh_l1"):
        expected[f"lstm.lstm.weight_{suffix}"] = (64 * hidden, 16 * hidden)
        expected[f"lstm.lstm.bias_{suffix}"] = (64 * hidden,)
    shapes = shapes_of(f"dns{hidden}", monkeypatch)
    assert shapes == expected
    assert sum(map(math.prod, shapes.values())) == parameters


def test_cleanunet_has_the_published_tensors(monkeypatch):
    expected = unet_shapes([64, 128, 256, 512, 768, 768, 768, 768], kernel=4)
    expected |= layer("tsfm_conv1", (512, 768, 1), 512) | layer("tsfm_conv2", (768, 512, 1), 768)
    expected |= layer("tsfm_encoder.layer_norm", (512,), 512)
    for block in (f"tsfm_encoder.layer_stack.{index}" for index in range(5)):
        for projection in ("w_qs", "w_ks", "w_vs", "fc"):
            expected |= layer(f"{block}.slf_attn.{projection}", (512, 512))
        expected |= layer(f"{block}.pos_ffn.w_1", (2048, 512), 2048) | layer(f"{block}.pos_ffn.w_2", (512, 2048), 512)
        for sublayer in ("slf_attn", "pos_ffn"):
            expected |= layer(f"{block}.{sublayer}.layer_norm", (512,), 512)
    shapes = shapes_of("cleanunet", monkeypatch)
    assert shapes == expected
    assert sum(map(math.prod, shapes.values())) == 46_071_937


@pytest.mark.parametrize(("frames", "padded"), [(1, 597), (597, 597), (16_000, 16_213), (64_000, 64_085)])
def test_demucs_pads_to_the_published_lengths(frames, padded):
    assert tiny_network("dns48").pad(torch.zeros(1, frames)).shape == (1, padded)


@pytest.mark.parametrize("architecture", TINY)
def test_every_weight_gets_a_finite_gradient_from_a_batch_with_silence(architecture):
    network = tiny_network(architecture).train()
    samples = torch.tensor(noise(2, 3000)) * torch.tensor([[1.0], [0.0]])
    estimate = network(samples)
    (waveform_l1(estimate, samples) + multi_resolution_stft(estimate, samples)).backward()
    for name, parameter in network.named_parameters():
        assert parameter.grad.isfinite().all(), name
        assert parameter.grad.any(), name


def test_losses_of_a_known_error():
    target = torch.tensor(noise(2, 4000))
    assert multi_resolution_stft(target, target) == 0
    assert multi_resolution_stft(2 * target, target).item() == pytest.approx((1 + math.log(2)) / 2, rel=1e-3)
    assert waveform_l1(target + 0.25, target).item() == pytest.approx(0.25)


@pytest.mark.parametrize("level", [0, 1e-3])
def test_targets_that_are_all_but_silent_do_not_blow_the_stft_loss_up(level):
    def slope(target):
        estimate = torch.tensor(noise(2, 4000), requires_grad=True)
        (loss := multi_resolution_stft(estimate, target)).backward()
        return loss.item(), estimate.grad

    target = torch.tensor(noise(2, 4000, seed=1))
    (loss, gradient), (_, ordinary) = slope(level * target), slope(target)
    assert loss < 8 and gradient.norm() < 5 * ordinary.norm()
    assert (gradient * torch.tensor(noise(2, 4000))).sum() > 0  # it still asks for less sound


@pytest.mark.parametrize("architecture", TINY)
def test_a_saved_network_loads_the_same(tmp_path, architecture):
    network = write_model(tmp_path, architecture)
    np.testing.assert_allclose(run_whole(load_network(tmp_path), noise(900)), run_whole(network, noise(900)), atol=1e-6)


@pytest.mark.parametrize(
    ("card", "message"),
    [
        (ModelCard("m", "encoder", "dns48"), "kind 'encoder'"),
        (ModelCard("m", "denoiser", "wavenet"), "choose from mask, dns48, dns64, cleanunet"),
        (ModelCard("m", "denoiser", "dns48", dimensions={"hidden": 2}), "has shape"),
        (ModelCard("m", "denoiser", "dns48", dimensions={"height": 2}), "cannot have the dimensions"),
        (ModelCard("m", "denoiser", "cleanunet", dimensions=TINY["cleanunet"]), "is missing"),
    ],
)
def test_weights_must_match_their_card(tmp_path, card, message):
    write_model(tmp_path, "dns48")
    card.write(tmp_path)
    with pytest.raises(WildearError, match=message):
        load_network(tmp_path)


def test_damaged_or_missing_weights(tmp_path):
    write_model(tmp_path, "dns48")
    weights = tmp_path / WEIGHTS_FILE
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(WildearError, match="damaged"):
        load_network(tmp_path)
    weights.unlink()
    with pytest.raises(WildearError, match="cannot be trained further"):
        load_network(tmp_path)
