"""The networks are the published ones: their sizes, and every layer against `transformers`."""

import io
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from loopback import serve

from wildear.dsp.mel import whisper_features
from wildear.dsp.synthetic_calls import synthetic_call
from wildear.encoding.front_ends import network_input
from wildear.learning.networks.hubert import SIZES, Hubert
from wildear.learning.networks.registry import load_network
from wildear.models.card import read_card
from wildear.models.catalogue import PUBLISHED_ENCODERS
from wildear.workflows.encoder_folders import encoder_folder

WAV2VEC2, WHISPER = "facebook/wav2vec2-base-960h", "openai/whisper-tiny"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WILDEAR_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def wav2vec2(transformers):
    return transformers.Wav2Vec2Model.from_pretrained(WAV2VEC2).eval()


def sound(seconds=1):
    random, frames = np.random.default_rng(1), 16_000 * seconds
    return 0.5 * synthetic_call(frames, 16_000, random) + 0.02 * random.standard_normal(frames, np.float32)


@torch.no_grad()
def our_layers(name, inputs):
    return load_network(encoder_folder(name, graphs=False), kind="encoder").eval()(inputs)


@torch.no_grad()
def their_layers(model, inputs):
    result = model(inputs, output_hidden_states=True)
    return [*result.hidden_states[:-1], result.last_hidden_state]


def assert_equal(ours, theirs):
    for own, reference in zip(ours, theirs, strict=True):
        torch.testing.assert_close(own, reference, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("size", "count"), [("base", 94_370_944), ("birdaves-large", 315_427_968), ("large", 315_427_968 + 6 * 1024)]
)
def test_parameter_counts(size, count):
    with torch.device("meta"):
        assert sum(weight.numel() for weight in Hubert(**SIZES[size]).parameters()) == count


def test_training_reaches_every_weight_and_damps_the_convolutions():
    def gradients(**dimensions):
        torch.manual_seed(0)
        network = Hubert(width=32, depth=2, heads=2, inner=32, channels=8, layer_drop=1.0, **dimensions)
        layers = network(torch.from_numpy(sound())[None])
        assert layers[0].shape == (1, 49, 32) and torch.equal(layers[0], layers[2])
        (layers[-1] * torch.randn(32)).sum().backward()
        return [weight.grad for weight in network.parameters()]

    damped, whole = gradients(), gradients(front_end_gradient=1.0)
    assert all(gradient is not None for gradient in damped)
    torch.testing.assert_close(10 * damped[0], whole[0], atol=1e-3, rtol=1e-3)


def test_wav2vec2_from_hugging_face(transformers, wav2vec2):
    extractor = transformers.AutoFeatureExtractor.from_pretrained(WAV2VEC2)
    inputs = extractor(sound(), sampling_rate=16_000, return_tensors="pt").input_values
    assert_equal(our_layers(WAV2VEC2, inputs), their_layers(wav2vec2, inputs))
    card = read_card(encoder_folder(WAV2VEC2, graphs=False))
    np.testing.assert_allclose(network_input(card.architecture, card.dimensions, sound()), inputs[0], atol=1e-5)


def test_the_same_weights_under_the_names_of_aves(wav2vec2, monkeypatch):
    def ported(key):
        key = re.sub(r"^encoder\.", "encoder.transformer.", key)
        key = re.sub(r"^feature_projection\.", "encoder.feature_projection.", key)
        return key.replace("parametrizations.weight.original0", "weight_g").replace(
            "parametrizations.weight.original1", "weight_v"
        )

    tensors = {ported(key): value for key, value in wav2vec2.state_dict().items() if key != "masked_spec_embed"}
    assert len(tensors) == 210
    assert tensors["encoder.transformer.pos_conv_embed.conv.weight_g"].shape == (1, 1, 128)
    torch.save(tensors, checkpoint := io.BytesIO())
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    inputs = torch.from_numpy(sound())[None]
    with serve(checkpoint.getbuffer()) as server:
        monkeypatch.setitem(PUBLISHED_ENCODERS, "aves-bio", replace(PUBLISHED_ENCODERS["aves-bio"], url=server.url))
        assert_equal(our_layers("aves-bio", inputs), their_layers(wav2vec2, inputs))
    assert not read_card(encoder_folder("aves-bio", graphs=False)).dimensions["normalise"]


@pytest.mark.parametrize(
    "design",
    [
        {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True},
        {"feat_proj_layer_norm": False, "num_conv_pos_embeddings": 15},
    ],
)
def test_other_designs_from_a_sharded_folder(transformers, tmp_path, design):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
    torch.manual_seed(0)
    model = transformers.HubertForCTC(transformers.HubertConfig(conv_dim=[16] * 7, **sizes, **design)).eval()
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(tmp_path / "model", max_shard_size="40KB")
    inputs = torch.from_numpy(sound())[None]
    assert_equal(our_layers(tmp_path / "model", inputs), their_layers(model.hubert, inputs))


def test_whisper_from_hugging_face(transformers):
    samples = sound(30)  # the only length that `transformers` takes
    extractor = transformers.AutoFeatureExtractor.from_pretrained(WHISPER)
    features = extractor(samples, sampling_rate=16_000, return_tensors="pt").input_features
    np.testing.assert_allclose(whisper_features(samples), features[0].T, atol=1e-4)

    model = transformers.WhisperModel.from_pretrained(WHISPER).encoder.eval()
    ours = our_layers(WHISPER, features.mT)
    ours[0] = ours[0] + model.embed_positions.weight
    assert_equal(ours, their_layers(model, features))
