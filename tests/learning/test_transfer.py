"""The supervised objective's batches and sweep, and the networks of the baselines."""

from functools import partial

import numpy as np
import pytest
import torch

from wildear import WildearError
from wildear.encoding.front_ends import network_input
from wildear.learning import loop
from wildear.learning.networks.hubert import Hubert
from wildear.learning.networks.vggish import VGGish, vggish_input
from wildear.learning.transfer import augment
from wildear.learning.transfer.batches import Epochs, Hearing, Lessons
from wildear.learning.transfer.bodies import open_baseline
from wildear.learning.transfer.examples import Examples
from wildear.learning.transfer.objective import Supervised
from wildear.learning.transfer.sweep import Sweep, seeded, sweep
from wildear.learning.transfer.tagger import MeanOfLast, Tagger
from wildear.learning.transfer.tuning import Tuning

HEARING = Hearing(16000, partial(network_input, "hubert", {}), longest=3000)
SMALL = {"width": 16, "depth": 1, "heads": 2, "inner": 16, "channels": 8, "position_kernel": 4, "position_groups": 2}


def tagger():
    with seeded(0):
        return Tagger(MeanOfLast(Hubert(**SMALL)), 2)


def sound(hertz, frames, level=0.1):
    return (level * np.sin(2 * np.pi * hertz * np.arange(frames) / 16000)).astype(np.float32)


@pytest.fixture
def examples(tmp_path):
    sounds = [(sound(300 + 2000 * (n % 2), 1000 + 700 * (n // 2), 0.01 * (n + 1)), (n % 2,)) for n in range(8)]
    return Examples.write(tmp_path / "sounds", sounds, rate=16000, classes=2, multi_label=False)


def test_neighbours_of_other_lengths_change_nothing(examples):
    network = tagger()
    alone = torch.cat([network.logits(examples.take([row]), HEARING) for row in range(8)])
    torch.testing.assert_close(network.logits(examples, HEARING), alone, atol=1e-5, rtol=0)
    np.testing.assert_allclose(examples.sound(2), sound(300, 1700, 0.03), atol=2e-5)


def test_an_epoch_holds_every_example():
    epochs = Epochs(lambda positions, _: positions, (0,), 10, 4, 3)
    first, second = ([each for index in range(start, start + 3) for each in epochs[index]] for start in (0, 3))
    assert sorted(first[:10]) == sorted(second[:10]) == list(range(10)) and first != second


def test_mixup_shares_the_labels_as_it_does_the_sound(examples):
    batch = Lessons(examples, HEARING, Tuning(mixup=True))([0] * 30, np.random.default_rng(0))
    np.testing.assert_allclose(batch["targets"].sum(axis=1), 1, atol=1e-6)
    assert 0.5 <= batch["targets"][:, 0].min() < 0.9
    mixed, share = augment.mixed(sound(400, 1600), sound(2000, 1600, 0.9), np.random.default_rng(3))
    first, second = np.abs(np.fft.rfft(mixed))[[40, 200]]
    assert first / (first + second) == pytest.approx(share, abs=1e-3)


def test_spec_augment_masks_times_and_bands():
    random = np.random.default_rng(1)
    spectrogram, noise = random.random((200, 80), np.float32), random.standard_normal(16000, np.float32)
    changed = augment.masked(spectrogram, random) != spectrogram
    assert changed.all(axis=0).any() and changed.all(axis=1).any() and changed.mean() < 0.52
    masked = augment.masked(noise, random)
    bands = np.square(np.abs(np.fft.rfft(masked)))[:8000].reshape(100, -1).mean(axis=1)
    assert 0 < np.mean(masked == 0) <= 0.3 and bands.min() < 0.2 * np.median(bands)


def test_a_sweep_resumes_exactly_and_leaves_the_convolutions_alone(examples, tmp_path, monkeypatch):
    lessons = Lessons(examples, HEARING, Tuning(3, (1e-8, 1e-2), batch=4, mixup=True, spec_augment=True))
    objective, whole, resumed = Supervised(examples, HEARING), tagger(), tagger()
    expected = sweep(whole, lessons, objective, tmp_path / "whole", "")
    assert expected.best["learning_rate"] == 1e-2 and [row["epoch"] for row in expected.history] == [0, 1, 2, 3] * 2

    def save_and_stop(path, state, *others):
        save(path, state, *others)
        if "0.01" in path.name and state.step == 3:
            raise KeyboardInterrupt

    save = loop.save_state
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        for name, value in {"save_state": save_and_stop, "SAVE_SECONDS": -1, "LEAST_WORK_A_SAVE": 0}.items():
            patch.setattr(loop, name, value)
        sweep(tagger(), lessons, objective, tmp_path / "stopped", "")
    assert sweep(resumed, lessons, objective, tmp_path / "stopped", "") == expected
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)
    start, end = tagger().body.encoder, whole.body.encoder
    torch.testing.assert_close(end.front_end.state_dict(), start.front_end.state_dict(), atol=0, rtol=0)
    assert not end.projection.weight.equal(start.projection.weight)


def test_divergence_is_reported(examples, tmp_path):
    network = tagger()
    network.scale.zero_()
    with pytest.warns(match="diverged"), pytest.raises(WildearError, match="every learning rate"):
        sweep(network, Lessons(examples, HEARING, Tuning(1, (0.1,))), Supervised(examples, HEARING), tmp_path, "It")


def test_a_choice_that_the_halves_disagree_on_counts_as_luck():
    def history(*halves):
        return [{"epoch": n, "score": a + b, "part_0": a, "part_1": b} for n, (a, b) in enumerate(halves)]

    assert Sweep(history((0.5, 0.5), (0.8, 0.7))).optimism == 0
    assert Sweep(history((0.5, 0.7), (0.8, 0.5))).optimism == pytest.approx(0.15)


def test_a_resnet_has_imagenets_weights_and_ignores_a_loud_neighbour():
    pytest.importorskip("transformers")
    body, hearing = open_baseline("resnet50p", 16000)
    network, quiet = Tagger(body, 2).eval(), sound(900, 3200, 1e-3)
    assert body.resnet.embedder.embedder.normalization.num_batches_tracked > 0
    with torch.no_grad():
        alone, beside = (network(hearing.inputs(sounds))[0] for sounds in ([quiet], [quiet, sound(300, 3200, 1)]))
    torch.testing.assert_close(alone, beside, atol=1e-4, rtol=1e-4)


def test_vggish_has_the_published_layout():
    with torch.device("meta"):
        network = VGGish()
        assert network(torch.zeros(3, 192, 64)).shape == (3, 128)
    layers = [*(f"features.{n}" for n in (0, 3, 6, 8, 11, 13)), *(f"embeddings.{n}" for n in (0, 2, 4))]
    assert list(network.state_dict()) == [f"{layer}.{part}" for layer in layers for part in ("weight", "bias")]
    assert sum(each.numel() for each in network.parameters()) == 72_141_184
    patches = vggish_input(sound(1000, 40000))
    assert patches.shape == (192, 64) and patches[0].argmax() == 19
    np.testing.assert_allclose(vggish_input(np.zeros(10, np.float32)), np.full((96, 64), np.log(0.01)), rtol=1e-6)
