import numpy as np
import pytest
from sounds import chirps, in_noise

import wildear
from wildear import WildearError
from wildear.dsp.resampling import resample
from wildear.dsp.types import ArrayAudio
from wildear.encoding.pooling import Summary
from wildear.encoding.views import View

RATE = 16_000


@pytest.fixture(scope="module", params=["default", "mfcc"])
def encoder(request):
    return wildear.load_encoder(request.param)


@pytest.fixture(scope="module")
def mfcc():
    return wildear.load_encoder("mfcc")


def call(seconds=1.0, seed=0):
    return in_noise(chirps(RATE, seconds), snr_db=15, seed=seed)


def tone(hertz, rate, seconds):
    return np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate).astype(np.float32)


def test_the_rate_is_honoured(encoder):
    sound = resample(resample(call(), RATE, 12_000), 12_000, RATE)
    one, same = encoder.embed_clip(sound, RATE), encoder.embed_clip(resample(sound, RATE, 48_000), 48_000)
    for other in (encoder.embed_clip(sound, 48_000), encoder.embed_clip(in_noise(tone(700, RATE, 1)), RATE)):
        assert np.linalg.norm(one - same) < 0.2 * np.linalg.norm(one - other)


def test_any_length_has_the_declared_width(encoder):
    for frames, windows in ((1, 1), (256, 1), (RATE, 1), (5 * RATE, 2), (3 * RATE + 1, 2)):
        vectors = encoder.embed(call(5)[:frames], RATE, window=3)
        assert (vectors.shape, vectors.dtype) == ((windows, encoder.width), np.float32)
        assert np.isfinite(vectors).all()
    assert np.isfinite(encoder.embed([0.5], 384_000)).all()


def test_neighbours_and_workers_change_nothing(encoder):
    clip = call()
    alone = encoder.embed(clip, RATE, window=1, workers=1)[0]
    among = np.concatenate([100 * call(2, seed=1), clip, call(6.5, seed=2)])
    vectors = encoder.embed(among, RATE, window=1, workers=3)
    np.testing.assert_array_equal(vectors[2], alone)
    np.testing.assert_array_equal(vectors, encoder.embed(among, RATE, window=1, workers=1))
    np.testing.assert_array_equal(encoder.embed(clip, RATE, window=10)[0], alone)  # nothing is padded


def test_silence_after_noise_is_finite(encoder):
    sound = np.concatenate([np.random.default_rng(0).normal(0, 0.1, 30 * RATE), np.zeros(30 * RATE)])
    assert np.isfinite(encoder.embed(sound, RATE, window=4, hop=7)).all()


def test_channels_are_heard_apart(mfcc):
    stereo = np.stack([call(4), call(4, seed=1)[::-1]], axis=1)
    np.testing.assert_array_equal(mfcc.embed(stereo, RATE)[:, 1], mfcc.embed(stereo[:, 1], RATE))
    np.testing.assert_array_equal(mfcc.embed_clip(stereo, RATE)[1], mfcc.embed_clip(stereo[:, 1], RATE))
    np.testing.assert_array_equal(mfcc.frames(stereo, RATE)[:, 1], mfcc.frames(stereo[:, 1], RATE))


def test_integers_have_the_scale_of_a_file(mfcc):
    steps = (call() * 32768).astype(np.int16)
    np.testing.assert_array_equal(mfcc.embed(steps, RATE), mfcc.embed(steps / 32768, RATE))


@pytest.mark.parametrize(
    ("hertz", "rate", "options", "expansion", "ends"),
    [
        (20_000, 192_000, {"slow": 10}, 1, [0.3, 0.6, 0.7]),
        (250, 2000, {"speed_up": 8}, 1, [24, 48, 50]),
        (2000, 19_200, {"slow": 10}, 10, [3, 6, 7]),
    ],
)
def test_views_move_the_pitch_and_keep_the_times(mfcc, hertz, rate, options, expansion, ends):
    audio = ArrayAudio(tone(hertz, rate, ends[-1])[:, None], rate)
    windows = list(mfcc.windows(audio, View.of(**options), time_expansion=expansion))
    assert [(each.start, each.end) for each in windows] == list(zip([0, *ends], ends, strict=False))
    assert np.abs(np.fft.rfft(windows[0].samples)).argmax() / 3 == 2000


def test_pieces_pool_as_the_whole_would():
    frames = np.random.default_rng(0).normal(50, 2, (100, 4)).astype(np.float32)
    frames[70:] += 5
    statistics = ("mean", "deviation", "minimum", "maximum")
    merged = Summary.of(frames[:70], statistics, weight=70).merge(Summary.of(frames[70:], statistics, weight=30))
    expected = np.concatenate([frames.mean(0), frames.std(0), frames.min(0), frames.max(0)])
    np.testing.assert_allclose(merged.vector, expected, rtol=1e-5)


def test_the_papers_pooling_is_the_mean_of_the_frames():
    last = wildear.load_encoder(pooling="last")
    np.testing.assert_allclose(last.embed_clip(call(), RATE), last.frames(call(), RATE).mean(axis=0), atol=1e-5)
    assert last.width < wildear.load_encoder().width


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.zeros((2, 48_000)), {}, "samples.T"),
        ([], {}, "no samples"),
        ([0, np.nan], {}, "Frame 1 is nan"),
        ([0.0], {"window": 0}, "window of 0 s"),
        ([0.0], {"hop": np.nan}, "hop of nan s"),
        ([0.0], {"slow": 0.5}, "factor of 0.5"),
        ([0.0], {"slow": 2, "speed_up": 2}, "both slowed and sped up"),
    ],
)
def test_mistakes(mfcc, samples, options, message):
    with pytest.raises(WildearError, match=message):
        mfcc.embed(samples, RATE, **options)
