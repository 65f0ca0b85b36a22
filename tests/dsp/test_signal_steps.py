import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from wildear.dsp import mixing
from wildear.dsp.excerpts import excerpt_centres, span_around
from wildear.dsp.metrics import decibels, energy, si_sdr
from wildear.dsp.resampling import change_speed
from wildear.dsp.sliding import opening, sliding_mean
from wildear.dsp.stft import istft, stft
from wildear.dsp.synthetic_calls import synthetic_call, synthetic_medley
from wildear.dsp.synthetic_noise import synthetic_noise

RATE = 8000


def tone(hertz, frames=RATE):
    return np.sin(2 * np.pi * hertz * np.arange(frames) / RATE).astype(np.float32)


def white(frames, seed=0):
    return np.random.default_rng(seed).standard_normal(frames, np.float32)


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)


def test_stft_inverts_and_is_the_same_in_torch():
    samples = white(64 * 20)
    spectrum = stft(samples, 64)
    np.testing.assert_allclose(istft(spectrum), samples[64:-64], atol=1e-5)
    np.testing.assert_allclose(stft(torch.from_numpy(samples), 64, torch).numpy(), spectrum, atol=1e-5)


@pytest.mark.parametrize(("speed", "frames", "hertz"), [(2, 4000, 1000), (0.25, 32000, 125)])
def test_speed_moves_length_and_pitch_the_right_way(speed, frames, hertz):
    played = change_speed(tone(500), speed)
    assert len(played) == frames
    assert pitch(played) == pytest.approx(hertz, abs=2)


@pytest.mark.parametrize("snr_db", [-5, 0, 20])
def test_the_snr_asked_for_is_reached(snr_db):
    call = tone(500)
    assert decibels(energy(call), energy(mixing.scale_to_snr(white(RATE), call, snr_db))) == pytest.approx(
        snr_db, abs=0.01
    )


def test_si_sdr_ignores_gain_and_ranks_silence_last():
    call = tone(500)
    noisy = call + 0.1 * tone(900)
    assert si_sdr(noisy, call) == pytest.approx(20, abs=0.01)
    assert si_sdr(0.01 * noisy, call) == pytest.approx(20, abs=0.01)
    assert si_sdr(0 * call, call) < -50


def test_equalise_follows_its_curve():
    for hertz, gain in ((250, -20), (500, -10), (2000, 0)):
        assert decibels(energy(mixing.equalise(tone(hertz), RATE, [250, 1000], [-20, 0])), RATE / 2) == pytest.approx(
            gain, abs=0.1
        )


def test_joined_noise_keeps_its_power_through_the_crossfade():
    joined = mixing.join([white(20000, 1), white(20000, 2)], 8000)
    assert len(joined) == 32000
    assert joined[14000:18000].std() == pytest.approx(1, abs=0.05)


def test_reverberation_delays_and_keeps_the_length():
    np.testing.assert_allclose(mixing.filter_by(np.float32([1, 2, 3]), np.float32([0, 0.5])), [0, 0.5, 1], atol=1e-6)


def test_opening_removes_bumps_and_keeps_steps():
    values = np.float32([0, 0, 9, 0, 0, 0, 5, 5, 5, 8, 5])
    assert opening(values, 3).tolist() == [0, 0, 0, 0, 0, 0, 5, 5, 5, 5, 5]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 30), st.integers(0, 40))
def test_sliding_mean_matches_the_plain_way(count, reach):
    values = white(count)
    expected = [values[max(index - reach, 0) : index + reach + 1].mean() for index in range(count)]
    np.testing.assert_allclose(sliding_mean(values, reach), expected, atol=1e-5)


def test_excerpts_centre_on_calls_loudest_first():
    samples = np.zeros(20 * RATE, np.float32)
    for second, gain in ((3, 0.5), (3.5, 0.3), (12, 1.0), (17, 0.001)):
        samples[int(second * RATE) :][:800] = gain * tone(500, 800)
    assert np.divide(excerpt_centres(samples, 4 * RATE), RATE) == pytest.approx([12.05, 3.05], abs=0.1)
    assert span_around(5, 100, 1000) == slice(0, 100)
    assert span_around(990, 100, 1000) == slice(900, 1000)
    assert span_around(5, 100, 30) == slice(0, 30)


@pytest.mark.parametrize("make", [synthetic_call, synthetic_medley, synthetic_noise])
def test_synthetic_sounds_are_seeded_finite_and_at_full_scale(make):
    sounds = [make(32000, 32000, np.random.default_rng(seed)) for seed in [0, *range(40)]]
    assert np.array_equal(sounds[0], sounds[1]) and not np.array_equal(sounds[1], sounds[2])
    assert {(sound.shape, sound.dtype.name) for sound in sounds} == {((32000,), "float32")}
    assert [np.abs(sound).max() for sound in sounds] == pytest.approx([1] * 41)
