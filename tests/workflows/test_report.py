import io
import subprocess
import sys
import tracemalloc
from base64 import b64decode
from html.parser import HTMLParser

import numpy as np
import pytest
import soundfile

from wildear import WildearError, WildearWarning, denoise_files
from wildear.dsp.metrics import decibels, energy
from wildear.recordings.reader import open_recording
from wildear.workflows.report import page
from wildear.workflows.report.excerpt import Excerpt, busiest_excerpt
from wildear.workflows.report.figure import plot_denoising
from wildear.workflows.report.listening import encode_for_players

RATE = 8000


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.words = [], []
        self.feed((folder / "report.html").read_text(encoding="utf-8"))
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.words += data.split()

    def sounds(self):
        files = [b64decode(attributes["src"].split(",")[1]) for tag, attributes in self.tags if tag == "audio"]
        return [soundfile.read(io.BytesIO(file))[0] for file in files]


def noise(seconds, rate=RATE):
    return np.random.default_rng(0).normal(0, 0.01, round(seconds * rate)).astype(np.float32)


def tone(seconds, hertz=1000, rate=RATE):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate).astype(np.float32)


def calling(seconds, at):
    samples = noise(seconds)
    samples[round(at * RATE) :][: RATE // 2] += 0.2 * tone(0.5)
    return samples


@pytest.fixture
def folders(tmp_path):
    (tmp_path / "in").mkdir()
    soundfile.write(tmp_path / "in/a.wav", calling(4, at=2), RATE)
    return tmp_path / "in", tmp_path / "out"


def test_page_is_self_contained_and_its_players_add_up(folders):
    (folders[0] / "broken.wav").write_bytes(b"")
    denoise_files(*folders, model="gate", report=True)
    report = Page(folders[1])
    links = [value for _, attributes in report.tags for key, value in attributes.items() if key in ("src", "href")]
    assert all(link.startswith(("data:", "#")) for link in links)
    before, after, removed = report.sounds()
    np.testing.assert_allclose(before, after + removed, atol=1e-3)
    assert decibels(energy(before[:RATE]), energy(after[:RATE])) > 10
    assert "model gate" in report.text
    assert "broken.wav is empty" in report.text
    assert "dB less noise" in report.text


def test_rerun_draws_outputs_that_are_up_to_date(folders):
    denoise_files(*folders, model="gate")
    for _ in range(2):
        assert list(denoise_files(*folders, model="gate", report=True).status) == ["up to date"]
        assert len(Page(folders[1]).sounds()) == 3


def test_foreign_page_is_kept_and_stops_the_run_early(folders):
    folders[1].mkdir()
    (folders[1] / "report.html").write_text("mine")
    with pytest.raises(WildearError, match="--overwrite"):
        denoise_files(*folders, model="gate", report=True)
    assert [path.read_text() for path in folders[1].iterdir()] == ["mine"]
    denoise_files(*folders, model="gate", report=True, overwrite=True)
    assert "a.wav" in Page(folders[1]).text


def test_names_and_problems_stay_text(folders):
    recording, markup = folders[0] / "a.wav", "<b>wren</b> &amp; {{ 1 }}"
    page.write_report(
        folders[1], [(markup, recording, recording)], problems=[markup + "\udcff"], settings=markup, noun="recording"
    )
    report = Page(folders[1])
    assert report.text.count(markup) == 3
    assert "b" not in [tag for tag, _ in report.tags]


def test_a_season_is_sampled_from_first_to_last(folders, monkeypatch):
    monkeypatch.setattr(page, "MOST_SHOWN", 2)
    recording = folders[0] / "a.wav"
    results = [(f"night{number}.wav", recording, recording) for number in range(10_000)]
    page.write_report(folders[1], results, problems=["corrupt"] * 5000, settings="", noun="recording")
    report = Page(folders[1])
    assert [word for word in report.words if word.startswith("night")] == ["night0.wav", "night9999.wav"]
    assert "shows 2 of the 10,000 recordings" in report.text
    assert "5,000 recordings failed" in report.text
    assert report.words.count("corrupt") == page.MOST_FAILURES


def test_a_damaged_output_does_not_cost_the_page(folders):
    results = [("a.wav", folders[0] / "a.wav", folders[1] / "gone.wav")]
    with pytest.warns(WildearWarning, match="cannot show a.wav"):
        page.write_report(folders[1], results, problems=[], settings="", noun="recording")
    assert "It cannot be shown" in Page(folders[1]).text


@pytest.mark.parametrize(
    ("frames", "rate", "remark"), [(1, 384_000, "10 times slower"), (3000, 1000, "8 times faster")]
)
def test_silence_at_any_rate_is_shown(tmp_path, frames, rate, remark):
    soundfile.write(tmp_path / "a.wav", np.zeros(frames), rate)
    denoise_files(tmp_path / "a.wav", tmp_path / "out", model="gate", report=True)
    text = Page(tmp_path / "out").text
    assert "Digital silence" in text
    assert remark in text


def test_busiest_stretch_and_channel_are_found_in_little_memory(tmp_path):
    samples = np.stack([noise(240), calling(240, at=171)], axis=1)
    samples[30 * RATE, 0] = 1  # a knock
    soundfile.write(tmp_path / "a.wav", samples, RATE)
    recording = open_recording(tmp_path / "a.wav")
    tracemalloc.start()
    shown = busiest_excerpt(recording, recording)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shown.channel == 1
    assert shown.start <= 171 < shown.end == pytest.approx(shown.start + 8)
    assert peak < samples.nbytes / 4


def test_noise_reduction_ignores_calls_offset_and_padding():
    call = calling(4, at=1) - noise(4)
    before, after = (np.pad(sound, (0, RATE)) for sound in (call + noise(4) + 0.25, call + noise(4) / 10))
    assert Excerpt(before, after, RATE, 0, 0).noise_reduction() == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize(("rate", "hertz", "heard"), [(384_000, 110_000, 11_000), (1000, 20, 160), (44_100, 900, 900)])
def test_players_are_audible_and_share_a_gain(rate, hertz, heard):
    sound = tone(1, hertz, rate) / 100
    files = encode_for_players([sound, sound / 10], rate)
    (loud, player_rate), (quiet, _) = (soundfile.read(io.BytesIO(file)) for file in files)
    assert np.abs(np.fft.rfft(loud)).argmax() * player_rate / len(loud) == pytest.approx(heard, rel=0.01)
    assert decibels(energy(loud), energy(quiet)) == pytest.approx(20, abs=0.1)
    assert 0.5 < np.abs(loud).max() < 1


def test_figure_has_true_axes_and_one_calibrated_scale():
    panels = plot_denoising(tone(2), tone(2) / 10, RATE, start=60).axes[:3]
    images = [panel.images[0] for panel in panels]
    assert len({image.get_clim() for image in images}) == 1
    assert list(images[0].get_extent()) == [60, 62, 0, 4]
    assert [image.get_array().max() for image in images] == pytest.approx([0, -20, -0.9], abs=0.3)
    with pytest.raises(WildearError, match="one channel"):
        plot_denoising(np.zeros((100, 2)), np.zeros((100, 2)), RATE)


def test_plain_denoising_loads_nothing_for_reports_or_clips(folders):
    command = [sys.executable, "-X", "importtime", "-m", "wildear", "denoise", folders[0], "-o", folders[1]]
    imports = subprocess.run([*command, "--model", "gate"], capture_output=True, text=True, check=True).stderr
    assert not [name for name in ("matplotlib", "jinja2", "pandas", "workflows.playback") if name in imports]
