import numpy as np
import pytest
import soundfile
from sounds import EXAMPLE, chirps, in_noise, level_db

import wildear
from wildear.denoising.gate import gate_block
from wildear.denoising.grid import Grid, apparent_rate
from wildear.denoising.mask import MaskDenoiser
from wildear.denoising.protocol import denoise_channel
from wildear.dsp.metrics import si_sdr
from wildear.models.catalogue import DEFAULT_FOLDER

RATE = 16000
both_models = pytest.mark.parametrize("model", ["default", "gate"])


@both_models
@pytest.mark.parametrize("rate", [1000, 2000, 8000, 11025, 22000, 44100, 48000, 96000, 384000, 500000])
def test_a_call_is_kept_and_noise_goes_at_any_rate(model, rate):
    pace = rate / apparent_rate(rate)
    call = chirps(rate, 4 / pace, pace)
    cleaned = wildear.denoise(in_noise(call), rate, model=model)
    assert cleaned.shape == call.shape
    assert si_sdr(cleaned, call) > 17


@pytest.mark.parametrize("rate", [1000, 2000, 16000, 384000, 500000])
def test_a_plain_tone_in_noise_is_kept(rate):
    time = np.arange(3 * rate) / rate
    call = (0.3 * np.sin(2 * np.pi * rate / 5 * time) * (np.abs(time - 1.5) < 0.5)).astype(np.float32)
    assert level_db(wildear.denoise(in_noise(call, 10), rate), call) == pytest.approx(0, abs=1)


@both_models
def test_a_loud_call_keeps_its_level(model):
    call = chirps(RATE)
    assert level_db(wildear.denoise(in_noise(call, 20), RATE, model=model), call) == pytest.approx(0, abs=0.15)


@both_models
def test_an_insect_that_never_pauses_is_kept(model):
    time = np.arange(10 * RATE) / RATE
    call = (0.2 * np.sin(2 * np.pi * 4200 * time) * (1 + np.sin(2 * np.pi * 40 * time))).astype(np.float32)
    assert si_sdr(wildear.denoise(in_noise(call, 10), RATE, model=model), call) > 15


def test_a_clean_call_comes_back_whole_and_noise_alone_goes():
    call = chirps(RATE)
    assert si_sdr(wildear.denoise(call, RATE), call) > 28
    noise = in_noise(call) - call
    assert level_db(wildear.denoise(noise, RATE), noise) < -25


def test_real_birds_survive():
    samples, rate = soundfile.read(EXAMPLE)
    before, after = (np.abs(np.fft.rfft(each))[25000:80000] for each in (samples, wildear.denoise(samples, rate)))
    assert -2 < level_db(after, before) < 0


@both_models
@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(RATE),
        np.array([0.5]),
        np.zeros(0),
        np.ones((1, 2)),
        np.full(RATE, 0.9),
        np.clip(9 * in_noise(chirps(RATE)), -1, 1),
        in_noise(chirps(RATE, 12)) * (np.abs(np.arange(12 * RATE) - 6 * RATE) > 4 * RATE),
    ],
    ids=["silence", "one sample", "nothing", "one stereo frame", "offset", "clipped", "silent middle"],
)
def test_odd_sound_gives_finite_output_no_louder_than_it(model, samples):
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        cleaned = wildear.denoise(samples, RATE, model=model, workers=1)
    assert cleaned.shape == samples.shape
    assert np.sum(cleaned**2) <= np.sum(samples**2)


@both_models
def test_gain_and_offset_change_nothing(model):
    noisy = in_noise(chirps(RATE))
    quiet = wildear.denoise(noisy / 1000 + 0.1, RATE, model=model)
    assert level_db(1000 * quiet - wildear.denoise(noisy, RATE, model=model), noisy) < -35


def test_integers_keep_their_scale():
    noisy = in_noise(chirps(RATE))
    assert level_db(wildear.denoise((noisy * 32768).astype(np.int16), RATE) / 32768, chirps(RATE)) == pytest.approx(
        0, abs=0.3
    )


def test_each_channel_is_denoised_on_its_own():
    left, right = in_noise(chirps(RATE)), in_noise(chirps(RATE)[::-1], seed=1) / 100
    both = wildear.denoise(np.stack([left, right], axis=1), RATE)
    assert np.array_equal(both[:, 0], wildear.denoise(left, RATE))
    assert np.array_equal(both[:, 1], wildear.denoise(right, RATE))


@pytest.fixture(scope="module")
def long_and_changing():
    call = chirps(8000, 100)
    return np.concatenate(
        [in_noise(part, snr) for part, snr in zip(np.array_split(call, 7), [0, 20, 5, -5, 30, 3, 9], strict=True)]
    )


@pytest.mark.parametrize("block_steps", [27, 208])
def test_blocks_leave_no_seam(long_and_changing, block_steps):
    whole = denoise_channel(MaskDenoiser(DEFAULT_FOLDER, block_steps=1000), long_and_changing, 8000)
    blocked = denoise_channel(MaskDenoiser(DEFAULT_FOLDER, block_steps=block_steps), long_and_changing, 8000)
    np.testing.assert_allclose(blocked, whole, atol=1e-5)


def test_the_gate_leaves_no_seam(long_and_changing):
    whole = gate_block(long_and_changing, Grid.at(8000))
    np.testing.assert_allclose(wildear.denoise(long_and_changing, 8000, model="gate"), whole, atol=1e-5)


def test_workers_change_nothing(long_and_changing):
    assert np.array_equal(*(wildear.denoise(long_and_changing, 8000, workers=workers) for workers in (1, 3)))


def test_strength_and_attenuation_leave_noise_in():
    noisy = in_noise(chirps(RATE))
    removed = noisy - wildear.denoise(noisy, RATE)
    assert np.array_equal(wildear.denoise(noisy, RATE, strength=0), noisy)
    for options, share in (
        ({"strength": 0.5}, 0.5),
        ({"max_attenuation": 20}, 0.9),
        ({"strength": 0.95, "max_attenuation": 20}, 0.9),
    ):
        np.testing.assert_allclose(wildear.denoise(noisy, RATE, **options), noisy - share * removed, atol=1e-6)


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.zeros((2, 48000)), {}, r"pass samples\.T"),
        (np.zeros((9, 2, 2)), {}, "shape"),
        (np.array([0, 0, np.nan]), {}, "Frame 2 is nan"),
        (np.array([np.inf]), {}, "Frame 0 is inf"),
        ("a.wav", {}, "denoise_files"),
        (np.zeros(9), {"rate": 44.1}, "give hertz"),
        (np.zeros(9), {"strength": 1.5}, "strength of 1.5"),
        (np.zeros(9), {"max_attenuation": -12}, "attenuation of -12"),
        (np.zeros(9), {"model": "gait"}, "one of .*gate"),
        (np.zeros(9), {"workers": 0}, "0 workers"),
    ],
)
def test_mistakes_are_named(samples, options, message):
    with pytest.raises(wildear.WildearError, match=message):
        wildear.denoise(samples, **{"rate": RATE} | options)
