import json
import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from wildear import WildearError, WildearWarning, denoise
from wildear.annotations import read_csv
from wildear.denoising.gate import Gate
from wildear.dsp.metrics import decibels, energy
from wildear.workflows.playback import denoise_selections

RATE = 8000
CALLS = [(12.0, 12.5, "wren"), (20.0, 21.0, "owl")]


def field(seconds=30, rate=RATE, seed=0):
    """A loud and a faint call in noise."""
    samples = np.random.default_rng(seed).normal(0, 0.005, seconds * rate)
    for (start, end, _), amplitude in zip(CALLS, (0.3, 0.03), strict=True):
        frames = np.arange(round(start * rate), round(end * rate))
        samples[frames] += amplitude * np.sin(2 * np.pi * frames / 8.3)
    return samples.astype(np.float32)


class Site:
    def __init__(self, folder):
        self.inputs, self.output, self.table = folder / "in", folder / "out", folder / "a.txt"
        self.inputs.mkdir()
        self.record(field())
        self.label(*CALLS)

    def record(self, samples, name="a.wav", rate=RATE, subtype="FLOAT"):
        (self.inputs / name).parent.mkdir(exist_ok=True)
        soundfile.write(self.inputs / name, samples, rate, subtype)

    def label(self, *rows):
        self.table.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")

    def run(self, **options):
        return denoise_selections(self.inputs, self.output, **{"selections": self.table, "model": "gate", **options})

    def command(self, *options):
        arguments = ["denoise", self.inputs, "-o", self.output, "--model", "gate", *options]
        return subprocess.run([sys.executable, "-m", "wildear", *arguments], capture_output=True, text=True)

    def sound(self, relative):
        return soundfile.read(self.output / relative)[0]

    def level(self, relative):
        call = self.sound(relative)[400:-400]
        return decibels(energy(call) / len(call))


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def between(samples, start, end, rate=RATE):
    return samples[round(start * rate) : round(end * rate)]


@pytest.mark.parametrize(("rate", "options"), [(8000, {}), (8000, {"strength": 0.5}), (1000, {"max_attenuation": 6})])
def test_clips_are_cuts_of_the_whole_recording_denoised(site, rate, options):
    recorded = field(120, rate)
    site.record(recorded, rate=rate)
    site.label(*CALLS, (100, 101, "far"))
    cleaned = denoise(recorded, rate, model="gate", **options)
    unfaded = slice(rate // 40, -rate // 40)
    for row in site.run(residual=True, **options).itertuples():
        assert (row.clip_start, row.clip_end) == pytest.approx((row.start - 0.05, row.end + 0.05))
        for name, whole in ((row.denoised, cleaned), (row.raw, recorded), (row.residual, recorded - cleaned)):
            sound, expected = site.sound(name), between(whole, row.clip_start, row.clip_end, rate)
            np.testing.assert_allclose(sound[unfaded], expected[unfaded], atol=1e-5)
            assert sound[0] == sound[-1] == 0


def test_levels_match_and_twin_and_control_share_the_gain(site):
    for row in site.run(level=-26).itertuples():
        assert site.level(row.denoised) == pytest.approx(-26, abs=0.02)
        assert row.level_db == -26
        for name, *span in ((row.raw, row.clip_start, row.clip_end), (row.control, row.control_start, row.control_end)):
            expected = between(field(), *span) * 10 ** (row.gain_db / 20)
            np.testing.assert_allclose(site.sound(name)[200:-200], expected[200:-200], atol=1e-6)
        assert len(site.sound(row.control)) == len(site.sound(row.denoised))


def test_the_whole_set_is_lowered_rather_than_clipped(site):
    with pytest.warns(WildearWarning, match="not -2 dB"):
        rows = site.run(level=-2)
    assert [site.level(clip) for clip in rows.denoised] == pytest.approx([rows.level_db[0]] * 2, abs=0.02)
    peak = max(np.abs(site.sound(path)).max() for path in site.output.glob("*.wav"))
    assert decibels(peak**2) == pytest.approx(-1, abs=0.02)


def test_control_is_the_nearest_free_stretch_that_holds_sound(site):
    site.label((5, 11.5, "before"), *CALLS)
    assert site.run().control_start[1] == 13
    samples = field()
    samples[13 * RATE : 19 * RATE] = 0
    site.record(samples)
    assert site.run().control_end[1] == 4.5


def test_a_control_close_to_calls_is_marked(site):
    site.label((0, 11, "chorus"), CALLS[0], (12.6, 30, "chorus"))
    with pytest.warns(WildearWarning, match="no control"):
        rows = site.run()
    assert (rows.control_start[1], rows.control_end[1]) == (11.3, 11.9)
    assert "echo" in rows.remarks[1]


def test_no_control_is_invented(site):
    site.label((0, 15, "chorus"), (15, 31, "chorus"))
    with pytest.warns(WildearWarning, match="2 clip.* no control"):
        site.run()
    first, second = read_csv(site.output / "manifest.csv")
    assert first["control"] == first["control_start"] == ""
    assert all(words in first["remarks"] for words in ("no control", "overlaps", "whole margin"))
    assert "ends before the selection" in second["remarks"]
    assert not list(site.output.glob("*.control.wav"))


def test_labels_make_safe_distinct_names_and_stay_text(site):
    labels = ["../up", "a/b", "a:b", "A?B", "a-b_2", "=1+1", "", "é" * 300, "x", "x.raw"]
    site.label(*[(12, 12.5, label) for label in labels])
    site.run()
    names = [path.name for path in site.output.glob("*.wav")]
    assert len({name.casefold() for name in names}) == 3 * len(labels)
    assert all(re.fullmatch(r"a_[\w.-]{1,60}", name) for name in names)
    assert [row["label"] for row in read_csv(site.output / "manifest.csv")] == labels
    assert ",'=1+1," in (site.output / "manifest.csv").read_text(encoding="utf-8")


def test_raven_table_of_several_files_and_channels(site):
    stereo = np.stack([field(seed=1), field(seed=2)], axis=1)
    site.record(stereo, "pond/b.flac", subtype="PCM_16")
    site.label(
        ("Channel", "Begin Time (s)", "End Time (s)", "Begin File", "File Offset (s)", "Species"),
        (1, 12, 12.5, "a.wav", 12, "wren"),
        (2, 50, 51, "b.flac", 20, "owl"),
        (3, 52, 53, "b.flac", 22, "owl"),
    )
    rows = site.run()
    assert list(rows.denoised[:2]) == ["a_000012000_wren.wav", "pond/b_000020000_ch2_owl.wav"]
    assert [soundfile.info(site.output / clip).subtype for clip in rows.denoised[:2]] == ["FLOAT", "PCM_16"]
    np.testing.assert_allclose(site.sound(rows.raw[1])[400:-400], between(stereo, 20, 21)[:, 1], atol=1e-4)
    assert "channel 3 of only 2" in rows.problem[2]


def test_folder_of_tables_and_labels_without_a_channel(site):
    site.record(np.stack([field(), field()], axis=1), "b.wav")
    (site.inputs / "b.txt").write_text("12\t12.5\twren\n")
    with pytest.warns(WildearWarning, match="1 recording.* no selections"):
        rows = site.run(selections=site.inputs)
    assert site.sound(rows.denoised[0]).shape == (4800, 2)


@pytest.mark.parametrize("level", [None, -26])
def test_rerun_does_only_what_is_missing_or_stale(site, monkeypatch, level):
    first = site.run(level=level)
    with monkeypatch.context() as patch:
        patch.delattr(Gate, "stream")
        again = site.run(level=level)
    assert set(again.status) == {"up to date"}
    assert again.drop(columns="status").equals(first.drop(columns="status"))
    (site.output / first.control[1]).unlink()
    assert list(site.run(level=level).status) == ["up to date", "done"]
    assert set(site.run(level=-30).status) == set(site.run(level=-30, margin=0.2).status) == {"done"}


def test_worker_processes_make_the_same_clips(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("wildear.survey.local.is_uncompressed", lambda _: False)
        first = site.run(level=-26)
    again = site.run(level=-26)
    assert (set(first.status), set(again.status)) == ({"done"}, {"up to date"})
    assert again.drop(columns="status").equals(first.drop(columns="status"))


def test_clips_of_an_earlier_table_are_kept_and_pointed_out(site):
    site.run()
    site.label(CALLS[0])
    with pytest.warns(WildearWarning, match="3 file.* not in the manifest"):
        site.run()
    assert len(list(site.output.glob("*.wav"))) == 6


def test_foreign_files_are_replaced_only_on_request(site):
    site.output.mkdir()
    manifest, twin = site.output / "manifest.csv", site.output / "a_000020000_owl.raw.wav"
    manifest.write_text("bird,response\nA1,approach\n")
    twin.write_text("mine")
    with pytest.raises(WildearError, match=r"manifest\.csv was not written by wildear"):
        site.run()
    manifest.unlink()
    assert "--overwrite" in site.run().problem[1]
    assert twin.read_text() == "mine"
    assert set(site.run(overwrite=True).status) == {"done"}


def test_manifest_of_other_recordings_is_kept(site):
    site.run()
    (site.inputs / "a.wav").rename(site.inputs / "b.wav")
    with pytest.raises(WildearError, match="other recordings"):
        site.run()


def test_a_table_is_never_replaced(site):
    site.output.mkdir()
    table = site.output / "manifest.csv"
    table.write_text("Begin Time (s),End Time (s)\n1,2\n")
    with pytest.raises(WildearError, match="one of the inputs"):
        site.run(selections=table, overwrite=True)


def test_a_silent_call_does_not_spoil_the_set(site):
    site.record(np.pad(field(), (0, 10 * RATE)))
    site.label(*CALLS, (37, 38, "nothing"))
    rows = site.run(level=-26)
    assert list(rows.level_db[:2]) == [-26, -26]
    assert "silent" in rows.problem[2]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("", {}, "no selections"),
        ("Begin Time (s)\tEnd Time (s)\n", {}, "no selections"),
        ("Begin Time (s)\tEnd Time (s)\tBegin File\n1\t2\tother.wav\n", {}, "not among the recordings"),
        ("1\t2\n", {"level": 70}, "give -80 to 0"),
        ("1\t2\n", {"margin": -1}, "give 0 or more"),
    ],
)
def test_nothing_is_written_for_bad_input(site, table, options, message):
    site.table = site.table.with_name("calls.txt")
    site.table.write_text(table)
    with pytest.raises(WildearError, match=message):
        site.run(**options)
    assert not site.output.exists()


def test_command_reports_unusable_selections_and_finishes_the_rest(site):
    site.label((3, 3, "point"), CALLS[0], (99, 100, "late"))
    result = site.command("--selections", site.table, "--json", "--report")
    assert result.returncode == 1
    assert [row["status"] for row in json.loads(result.stdout)] == ["failed", "done", "failed"]
    assert "is a point" in result.stderr
    assert "past its end at 30.000 s" in result.stderr
    assert len(read_csv(site.output / "manifest.csv")) == 1
    assert "a_000012000_wren.wav" in (site.output / "report.html").read_text(encoding="utf-8")


def test_command_refuses_a_level_without_selections(site):
    result = site.command("--level", "-26")
    assert result.returncode == 2
    assert "add --selections" in result.stderr


def test_an_unknown_span_gives_no_clip_and_no_control(site):
    site.table.write_text("Audiofilename,Starttime,Endtime,Q\na.wav,12,12.5,POS\na.wav,5,19,UNK\n")
    assert site.run()[["start", "control_start"]].to_numpy().tolist() == [[12, 19.5]]


def test_another_recordings_table_in_the_folder_is_not_applied_to_the_only_one_given(site):
    for name in "ab":
        (site.inputs / f"{name}.txt").write_text("1\t2\towl\n")
    with pytest.raises(WildearError, match=r"no recording.*b\.txt"):
        site.run(selections=site.inputs)
