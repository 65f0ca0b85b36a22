import tracemalloc
import warnings
from collections import deque

import numpy as np
import pytest
import torch
from waveform_models import TINY, noise, run_whole, tiny_network, write_model

from wildear.denoising import waveform
from wildear.denoising.protocol import denoise_channel
from wildear.denoising.waveform import WaveformDenoiser
from wildear.denoising.waveform_pieces import RECURRENT_ADVANCE, SEGMENT_ADVANCE, SEGMENT_FADE, SEGMENT_LEAD
from wildear.dsp.resampling import resample
from wildear.dsp.types import ArrayAudio
from wildear.errors import WildearWarning
from wildear.learning.waveform_export import export_waveform

pytestmark = pytest.mark.filterwarnings("ignore::wildear.errors.WildearWarning")
RATE = 16_000


@pytest.fixture(scope="module", params=TINY)
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    return write_model(folder, request.param), WaveformDenoiser(folder)


def run(denoiser, samples, rate=RATE, threads=1):
    return np.concatenate(list(denoiser.stream(ArrayAudio(samples, rate), threads=threads)))


def tone(frequency, rate):
    return (0.1 * np.hanning(rate) * np.sin(2 * np.pi * frequency * np.arange(rate) / rate)).astype(np.float32)


@pytest.mark.parametrize("frames", [2, 597, 598, 20_000])
def test_a_short_recording_gives_what_the_network_does(model, frames):
    network, denoiser = model
    samples = noise(frames)
    np.testing.assert_allclose(denoise_channel(denoiser, samples, RATE), run_whole(network, samples), atol=1e-5)


# At depth 5 a piece is 1,621 samples longer than its advance.
@pytest.mark.parametrize(("depth", "excess"), [(5, 0), (5, 1621), (5, 1622), (5, 9000), (3, 9000)])
def test_demucs_in_pieces_equals_the_whole_file(tmp_path, depth, excess):
    network = write_model(tmp_path, "dns48", depth=depth)
    samples = noise(2 * RECURRENT_ADVANCE + excess)
    streamed = denoise_channel(WaveformDenoiser(tmp_path), samples, RATE)
    np.testing.assert_allclose(streamed, run_whole(network, samples), atol=1e-5)


def test_the_bottleneck_weighs_enough_for_these_tests_to_see_it(model, monkeypatch):
    network, _ = model
    intact = run_whole(network, noise(5000))
    monkeypatch.setattr(network, "bottleneck", torch.zeros_like)
    assert np.abs(run_whole(network, noise(5000)) - intact).max() > 1e-3


def test_cleanunet_segments_join_without_a_seam(tmp_path):
    write_model(tmp_path, "cleanunet")
    # Without attention its reach is short, so segments must agree with the whole file.
    network = tiny_network("cleanunet")
    for layer in network.tsfm_encoder.layer_stack:
        torch.nn.init.zeros_(layer["slf_attn"].fc.weight)
    export_waveform(network, tmp_path)
    samples = noise(2 * SEGMENT_ADVANCE + SEGMENT_LEAD + SEGMENT_FADE + 2000)
    streamed = denoise_channel(WaveformDenoiser(tmp_path), samples, RATE)
    np.testing.assert_allclose(streamed, run_whole(network, samples), atol=1e-5)


def test_channels_blocks_and_threads_change_nothing(model, monkeypatch):
    _, denoiser = model
    samples = noise(200_000, 2) * np.float32([1, 0.01])
    alone = np.stack([denoise_channel(denoiser, channel.copy(), 22_050) for channel in samples.T], axis=1)
    monkeypatch.setattr(waveform, "BLOCK_FRAMES", 777)
    np.testing.assert_allclose(run(denoiser, samples, 22_050, threads=2), alone, atol=1e-5)


@pytest.mark.parametrize("rate", [250, 8000, 16_000, 44_100, 384_000])
@pytest.mark.parametrize("frames", [1, 2, 35, 1001])
def test_any_rate_and_length_keeps_its_shape(model, rate, frames):
    denoised = run(model[1], noise(frames, 2) + np.float32(0.01), rate)
    assert (denoised.shape, denoised.dtype) == ((frames, 2), np.float32)
    assert np.abs(denoised).max() < 10


def test_the_band_above_the_model_is_kept_with_a_warning(model):
    _, denoiser = model
    low, high = tone(2000, 48_000), tone(15_000, 48_000)
    with pytest.warns(WildearWarning, match="only below 8 kHz.*48 kHz recording.*kept as it was"):
        both = denoise_channel(denoiser, low + high, 48_000)
    np.testing.assert_allclose(both - denoise_channel(denoiser, low, 48_000), high, atol=1e-4)


def test_the_band_below_is_denoised_without_delay(model):
    network, denoiser = model
    low = tone(2000, 48_000) + tone(6500, 48_000)
    expected = resample(run_whole(network, resample(low, 48_000, RATE)), RATE, 48_000)
    np.testing.assert_allclose(denoise_channel(denoiser, low, 48_000)[:-600], expected[:-600], atol=1e-4)


@pytest.mark.parametrize("rate", [8000, 44_100, 48_000])
def test_a_48_khz_model_has_nothing_to_warn_of(tmp_path, rate):
    write_model(tmp_path, "dns48", rate=48_000)
    with warnings.catch_warnings(action="error"):
        assert len(denoise_channel(WaveformDenoiser(tmp_path), noise(500), rate)) == 500


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_silence_stays_silent(model, rate):
    assert not run(model[1], np.zeros((3000, 1), np.float32), rate).any()


def test_no_sound_gives_no_blocks(model):
    assert not list(model[1].stream(ArrayAudio(np.zeros((0, 2), np.float32), 48_000), threads=1))


@pytest.mark.parametrize("gain", [1e-2, 1e-4])
def test_a_quiet_recording_is_treated_like_a_loud_one(model, gain):
    samples = noise(5000, 1)
    loud, quiet = run(model[1], samples), run(model[1], samples * gain) / gain
    assert np.linalg.norm(quiet - loud) < 0.1 * np.linalg.norm(loud)


def test_an_offset_does_not_reach_the_network(model):
    samples = noise(5000, 1) * 0.01
    np.testing.assert_allclose(run(model[1], samples + 0.05), run(model[1], samples), atol=1e-6)


def test_memory_does_not_grow_with_length(model):
    def peak(seconds):
        audio = ArrayAudio(noise(seconds * 32_000, 1), 32_000)
        tracemalloc.start()
        deque(model[1].stream(audio, threads=1), maxlen=0)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    assert peak(120) < 1.25 * peak(30)
