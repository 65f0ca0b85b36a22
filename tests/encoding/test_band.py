import warnings
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from recordings.builders import guan, wav
from sounds import EXAMPLE

from wildear import WildearError, WildearWarning
from wildear.annotations.event import Event
from wildear.encoding import band
from wildear.encoding.band import check_band, suggested_speed
from wildear.encoding.mfcc import MfccEncoder
from wildear.encoding.views import PLAIN, View

ENCODER = replace(MfccEncoder.at(), band=(50.0, 8000.0))


def noise(rate, seconds, *, corner=None, level=0.002):
    """White, or rumble that falls by 12 dB an octave above `corner`."""
    sound = np.random.default_rng(corner or 0).standard_normal(int(rate * seconds))
    if corner:
        spectrum = np.fft.rfft(sound)
        sound = np.fft.irfft(spectrum / (1 + (np.arange(len(spectrum)) / seconds / corner) ** 2))
    return level * sound / sound.std()


def calls(rate, seconds, hertz, length, every, *, level=0.02, sweep=0.1):
    time = np.arange(int(rate * seconds)) / rate
    within = np.minimum(time % every / length, 1)
    return level * np.sin(np.pi * within) ** 2 * np.sin(2 * np.pi * np.cumsum(hertz * (1 - sweep * within)) / rate)


def bats(rate=250_000):
    return calls(rate, 1, 60_000, 0.005, 0.1, level=0.1, sweep=0.4) + noise(rate, 1)


def saved(folder, sound, rate, name="a.wav"):
    soundfile.write(folder / name, sound, rate)
    return [folder / name]


def test_bats_stop_among_files_that_cannot_be_read(tmp_path):
    (tmp_path / "empty.wav").touch()
    stereo = np.stack([0 * bats(), bats()], axis=1)
    paths = [tmp_path / "empty.wav", tmp_path / "gone.wav", *saved(tmp_path, stereo, 250_000)]
    with pytest.raises(WildearError, match=r"near [45]\d.* kHz.*50 Hz to 8 kHz: add --slow 10, or --slow 1 "):
        check_band(ENCODER, PLAIN, paths)
    assert suggested_speed(ENCODER, paths) == 0.1
    assert suggested_speed(ENCODER, paths[:2]) == suggested_speed(ENCODER, []) == 1


def test_a_chosen_factor_is_warned_of_only_if_it_does_not_help(tmp_path):
    paths = saved(tmp_path, bats(), 250_000)
    with pytest.warns(WildearWarning, match="slowed 2 times: --slow 10"):
        check_band(ENCODER, View.of(slow=2), paths)
    with warnings.catch_warnings(action="error"):
        check_band(ENCODER, View.of(slow=10), paths)


def test_a_whistle_under_far_louder_rumble(tmp_path):
    ship = noise(48_000, 6, corner=100, level=0.15) + noise(48_000, 6, level=0.0003)
    assert suggested_speed(ENCODER, saved(tmp_path, ship, 48_000)) == 1
    for hertz, speed in ((14_000, 0.5), (5000, 1)):
        whistles = calls(48_000, 6, hertz, 0.5, 2, level=0.002)
        assert suggested_speed(ENCODER, saved(tmp_path, ship + whistles, 48_000)) == speed


@pytest.mark.parametrize("rate", [250, 2000, 16_000])
def test_a_fin_whale(tmp_path, rate):
    sea = noise(rate, 24, corner=60, level=0.005) + noise(rate, 24)
    with pytest.raises(WildearError, match="add --speed-up 8"):
        check_band(ENCODER, PLAIN, saved(tmp_path, sea + calls(rate, 24, 21, 1.2, 6, level=0.1), rate))
    assert suggested_speed(ENCODER, saved(tmp_path, sea + calls(rate, 24, 90, 1.2, 6, level=0.1), rate)) == 1


def test_a_call_that_fills_its_clip(tmp_path):
    tone = 0.3 * np.sin(2 * np.pi * 40_000 / 250_000 * np.arange(2500))
    assert suggested_speed(ENCODER, saved(tmp_path, tone + noise(250_000, 0.01), 250_000)) == 0.1
    assert suggested_speed(ENCODER, saved(tmp_path, np.tile(tone, 50) + noise(250_000, 0.5), 250_000)) == 0.1


def test_what_must_not_stop(tmp_path):
    hiss = noise(48_000, 4)
    gusts = noise(48_000, 4, corner=10, level=0.1) * (0.05 + np.sin(np.arange(4 * 48_000) / 48_000) ** 8)
    sounds = {
        "silence": 0 * hiss,
        "one sample": hiss[:1],
        "wind": hiss + gusts,
        "raindrops": hiss + calls(48_000, 4, 14_000, 0.004, 0.13, level=0.2),
        "a steady whine": hiss + 0.002 * np.sin(2 * np.arange(len(hiss))),
        "harmonics": hiss + sum(calls(48_000, 4, 5000 * n, 0.2, 1) for n in (1, 2, 3)),
    }
    for name, sound in sounds.items():
        assert suggested_speed(ENCODER, saved(tmp_path, sound, 48_000)) == 1, name
    assert suggested_speed(ENCODER, saved(tmp_path, noise(384_000, 1), 384_000)) == 1
    assert suggested_speed(ENCODER, [EXAMPLE]) == 1


def test_time_expansion_is_undone_first(tmp_path):
    steps = (bats() * 32767).astype("<i2")
    stated = [wav(tmp_path / "stated.wav", samples=steps, rate=25_000, after=guan("TE:10"))]
    unstated = [wav(tmp_path / "unstated.wav", samples=steps, rate=25_000)]
    assert suggested_speed(ENCODER, stated) == suggested_speed(ENCODER, unstated, time_expansion=10) == 0.1
    assert suggested_speed(ENCODER, unstated) == 1
    assert suggested_speed(ENCODER, stated, events={stated[0]: [Event(0, 1, low_hz=3000, high_hz=6000)]}) == 0.1


@pytest.mark.parametrize(
    ("low", "high", "speed"),
    [
        (2000, 12_000, 1),
        (0, 300, 1),
        (9000, 18_000, 0.5),
        (0, 30, 8),
        (20, 20, 8),
        (0, 125_000, 0.1),
        (None, None, 0.1),
    ],
)
def test_annotated_bounds_overrule_the_sound_if_they_say_anything(tmp_path, low, high, speed):
    paths = saved(tmp_path, bats(), 250_000)
    assert suggested_speed(ENCODER, paths, events={paths[0]: [Event(0, 1, low_hz=low, high_hz=high)]}) == speed


def test_few_of_many_recordings_are_read(monkeypatch, tmp_path):
    opened, real = [], band.open_recording
    monkeypatch.setattr(band, "open_recording", lambda path, quiet: opened.append(path) or real(EXAMPLE))
    paths = [tmp_path / f"{number}.wav" for number in range(100)]
    for path in paths:
        path.touch()
    assert suggested_speed(ENCODER, paths, time_expansion=1) == 1
    assert len(opened) == band.FEWEST_EXCERPTS
