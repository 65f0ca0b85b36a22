import numpy as np
import pytest

from wildear.dsp.measurements import CallLike, Spectrogram, call_like_sounds, measure, select_calls

RATE, WINDOW = 16_000, 0.016
LIKE = CallLike(0.05, 100)


def sweep(seconds, first, last, *, rate=RATE, fade_db=0.0, room=0.5):
    frames = round(seconds * rate)
    phase = 2 * np.pi * np.cumsum(np.linspace(first, last, frames)) / rate
    ramp = np.sin(np.pi / 2 * np.clip(np.minimum(np.arange(frames), np.arange(frames)[::-1]) / (0.02 * frames), 0, 1))
    tone = np.sin(phase) * 10 ** np.linspace(0, -fade_db / 20, frames) * ramp**2
    return np.pad(tone, round(room * rate)).astype(np.float32)


def analyse(samples):
    return Spectrogram.of(samples, RATE, WINDOW)


@pytest.mark.parametrize(
    ("rate", "window", "seconds", "low", "high"),
    [(16_000, 0.016, 0.5, 2000, 5000), (96_000, 0.004, 0.2, 6000, 20_000), (384_000, 0.0005, 0.01, 30_000, 90_000)],
)
def test_a_sweep_is_measured_to_within_the_window(rate, window, seconds, low, high):
    found = measure(Spectrogram.of(sweep(seconds, high, low, rate=rate, room=seconds), rate, window))
    assert found.duration == pytest.approx(seconds, abs=window)
    assert (found.low, found.high) == pytest.approx((low, high), abs=3 / window)  # the window's main lobe


def test_peak_and_level_of_a_tone_between_bins_at_any_gain():
    loud, quiet = (measure(analyse(gain * sweep(0.5, 1234, 1234))) for gain in (1, 0.001))
    assert loud.peak == pytest.approx(1234, abs=1)
    assert loud.level_db == pytest.approx(-3, abs=0.4)
    assert quiet[:4] == pytest.approx(loud[:4], rel=1e-3)


def test_a_lost_faint_ending_shows():
    call = sweep(1, 2000, 4000, fade_db=40)
    whole = measure(analyse(call))
    assert whole.duration == pytest.approx(0.75, abs=0.04)
    cut = call.copy()
    cut[RATE:] *= np.exp(-np.arange(len(cut) - RATE) / 50)  # from 20 dB down: a hundredth of the energy
    short = measure(analyse(cut))
    assert short.duration == pytest.approx(0.5, abs=0.02)
    assert short.high - whole.high == pytest.approx(-500, abs=100)


def test_each_call_is_measured_in_its_own_box():
    calls = [0.5 * sweep(0.2, 1000, 1000, room=0.05), sweep(0.4, 3000, 3000, room=0.05), 0.01 * sweep(0.1, 500, 500)]
    clean = np.concatenate(calls)
    boxes = select_calls(analyse(clean), most=5)
    hum = np.sin(2 * np.pi * 100 * np.arange(len(clean)) / RATE).astype(np.float32)
    found = [measure(analyse(clean + hum), box) for box in boxes]
    assert [each.peak for each in found] == pytest.approx([3000, 1000], abs=2)
    assert [each.duration for each in found] == pytest.approx([0.4, 0.2], abs=WINDOW)


def test_only_what_stands_out_lasts_and_is_not_faint_is_call_like():
    def count(samples):
        return len(call_like_sounds(analyse(samples.astype(np.float32)), LIKE, reference_power=0.01))

    call = sweep(0.2, 2000, 3000)
    calls = np.tile(call + sweep(0.2, 4000, 6000), 3) * 0.2
    noise = np.random.default_rng(0).normal(0, 0.1, len(calls))
    clicks = np.arange(len(calls)) % 4000 == 2000
    assert count(noise) == count(noise + 20 * clicks) == count(0 * noise) == 0
    assert count(noise + calls) == count(calls / 10) == 3
    assert count(calls * 10 ** (-50 / 20)) == 0
    assert not call_like_sounds(analyse(call), CallLike(0.05, 5000), reference_power=0.01)
