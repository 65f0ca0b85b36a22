import numpy as np
import pytest
from sounds import chirps, in_noise, level_db

from wildear.denoising.grid import Grid
from wildear.dsp.metrics import si_sdr
from wildear.dsp.mixing import equalise
from wildear.errors import WildearWarning
from wildear.learning.corpus import Clip, Excerpt, Pool, Spot, favour_loudest, store
from wildear.learning.denoiser.objectives import Batches
from wildear.learning.denoiser.recipe import HELD_OUT_REMIX, Recipe
from wildear.learning.denoiser.remix import Remixer
from wildear.learning.denoiser.stretches import call_free
from wildear.learning.denoiser.targets import call_spots, time_scaled

RATE = 8000


def tone(hertz, seconds=8.0):
    return np.sin(2 * np.pi * hertz * np.arange(int(seconds * RATE)) / RATE).astype(np.float32)


def white(seconds):
    return np.random.default_rng(0).standard_normal(int(seconds * RATE), np.float32)


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)


def pool(folder, shelf, sounds, weights=None):
    clips = [Clip(samples, RATE, [Spot(len(samples) // 2)], source) for source, samples in sounds]
    return Pool(folder, store(folder, shelf, clips, lambda clip: [clip]), weights or {})


def examples(folder, call, count=300, **settings):
    echo = np.zeros(RATE // 2, np.float32)
    echo[-1] = 1
    pools = [
        pool(folder, name, [(name, sound)]) for name, sound in (("call", call), ("noise", white(0.3)), ("echo", echo))
    ]
    remixer, random = Remixer(*pools, HELD_OUT_REMIX.model_copy(update=settings)), np.random.default_rng(0)
    return [remixer.example(RATE, RATE, random) for _ in range(count)]


def test_a_cut_out_is_short_always_holds_a_call_and_is_often_clean(tmp_path):
    pools = [pool(tmp_path, name, [(name, sound)]) for name, sound in (("call", tone(900)), ("noise", white(8)))]
    recipe = Recipe(cut_outs=1, remix={"noise_only": 0.9})
    batches = Batches(Remixer(*pools, pool(tmp_path, "none", []), recipe.remix), recipe, {RATE: 1})
    made = [batches(np.random.default_rng(seed)) for seed in range(12)]
    pairs = [pair for batch in made for pair in zip(batch["mixture"].numpy(), batch["target"].numpy(), strict=True)]
    seconds = [np.ptp(np.flatnonzero(target)) / RATE for _, target in pairs]
    assert np.median(seconds) < 0.5 and max(seconds) < 1.3
    assert 0.4 < np.mean([si_sdr(mixture, target) > 30 for mixture, target in pairs]) < 0.8


def test_sources_are_drawn_by_weight_and_not_by_size(tmp_path):
    sounds = [("large", tone(100, 0.1))] * 50 + [("small", tone(100, 0.1)), ("double", tone(100, 0.1))]
    calls, random = pool(tmp_path, "calls", sounds, {"double": 2}), np.random.default_rng(0)
    drawn = [calls.draw(random).source for _ in range(4000)]
    assert [drawn.count(name) / 4000 for name in ("large", "small", "double")] == pytest.approx(
        [0.25, 0.25, 0.5], abs=0.03
    )


def test_louder_calls_are_favoured_by_rank_and_not_without_limit():
    excerpts = [Excerpt("a", 0, 9, RATE, 0, snr_db=snr_db) for snr_db in (90, 1, 3, 2)]
    assert [each.weight for each in favour_loudest(excerpts, 16)] == [8, 1, 4, 2]


def test_what_was_stored_is_not_made_again(tmp_path):
    first = pool(tmp_path, "calls", [("a", tone(100))])
    assert store(tmp_path, "calls", [None], lambda _: pytest.fail("made again")) == first.excerpts


def test_snr_and_speed_span_their_ranges(tmp_path):
    made = examples(tmp_path, tone(500), snr_db=(0, 20), call_speed=4)
    snrs = [level_db(call, mixture - call) for mixture, call in made]
    assert (min(snrs), max(snrs)) == pytest.approx((0, 20), abs=0.5)
    assert np.quantile([pitch(call) for _, call in made], [0, 0.5, 1]) == pytest.approx([125, 500, 2000], rel=0.15)


def test_chances_mean_what_they_say(tmp_path):
    made = examples(tmp_path / "kinds", tone(500), noise_only=0.2, call_only=0.1)
    assert np.mean([not call.any() for _, call in made]) == pytest.approx(0.2, abs=0.06)
    assert np.mean([np.array_equal(*pair) for pair in made]) == pytest.approx(0.1, abs=0.05)
    made = examples(tmp_path / "short", tone(500, 0.2), repeat=0.8)
    assert np.mean([np.mean(call != 0) > 0.5 for _, call in made]) == pytest.approx(0.8, abs=0.06)
    made = examples(tmp_path / "echo", tone(500), reverberation=0.5)
    assert np.mean([np.abs(call[:1000]).max() < 0.01 for _, call in made]) == pytest.approx(0.5, abs=0.08)


def test_a_time_scaled_teacher_hears_slower_sound_and_gives_it_back_at_speed():
    heard = []

    def teacher(samples, rate):
        heard.append(pitch(samples))
        return samples / 2

    restored = time_scaled(teacher)(tone(1200, 1), RATE)
    assert heard == pytest.approx([600, 400, 300], abs=1)
    np.testing.assert_allclose(restored[200:-200], tone(1200, 1)[200:-200] / 2, atol=0.01)


def test_a_quiet_call_in_loud_rumble_is_not_taken_for_noise():
    call = chirps(RATE, 8) / 20
    rumble = equalise(white(8), RATE, [100, 400], [0, -80])
    noise = call_free(call + rumble, call, Grid.at(RATE))
    assert level_db(equalise(noise, RATE, [500, 1000], [-80, 0]), call) < -15


def test_faint_calls_that_the_teacher_missed_are_not_learned_as_noise():
    calls, hiss = chirps(RATE, 8), 0.003 * white(8)
    heard = np.where(np.arange(len(calls)) < 4 * RATE, calls, 0)
    missed = (calls - heard) / 8
    assert (hiss + missed)[4 * RATE :].std() > 3 * hiss.std()
    assert call_free(heard + missed + hiss, heard, Grid.at(RATE)).std() == pytest.approx(hiss.std(), rel=0.2)


def test_bursts_stay_in_the_noise_outside_the_band_of_the_calls_and_where_there_are_none():
    heard = np.where(np.arange(8 * RATE) < 4 * RATE, chirps(RATE, 8), 0)
    knocks = 0.003 * white(8)
    knocks[6 * RATE :][: RATE // 10] += 0.1 * tone(200, 0.1)
    for target in (heard, 0 * heard):
        assert np.abs(call_free(target + knocks, target, Grid.at(RATE))).max() > 0.09


def test_a_residue_of_noise_is_no_target():
    noise, call = white(8), chirps(RATE, 8)
    assert not call_spots(noise / 10, noise, 4 * RATE, select_clear=True)
    assert call_spots(call, in_noise(call), 4 * RATE, select_clear=True)


@pytest.mark.parametrize("hertz", [120, 400, 800, 3000])
def test_found_noise_holds_neither_calls_nor_a_chorus_that_the_teacher_missed(hertz):
    call = chirps(RATE, 8)
    chorus = 0.04 * tone(hertz) * (1 + tone(30))
    with pytest.warns(WildearWarning, match="may be an animal that never pauses"):
        noise = call_free(call + 0.01 * white(8) + chorus, call, Grid.at(RATE))
    assert len(noise) > 2 * RATE
    assert noise.std() == pytest.approx(0.01, rel=0.15)
    assert not len(call_free(tone(500) + 0.1 * white(8), tone(500), Grid.at(RATE)))
