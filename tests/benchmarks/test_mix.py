import json
import shutil

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from wildear.annotations import read_csv
from wildear.benchmarks.layout import find_mixtures
from wildear.cli import app
from wildear.dsp.metrics import si_sdr
from wildear.errors import WildearError, WildearWarning
from wildear.learning.pieces import recordings_of
from wildear.learning.settings import Source
from wildear.recordings.writer import write_audio
from wildear.workflows.datasets import mix_dataset


def mixtures(folder, *sets, rate=16_000, seed=42):
    return find_mixtures(folder, sets=sets, rate=rate, seed=seed)


def mix_small(sources, output, **options):
    return mix_dataset(sources, output, sets=["small"], rates=[16_000], **options)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_pairs_and_ratios_follow_the_protocol(sources):
    small = mixtures(sources, "small")
    assert [(each.call.name[:-5], each.noise.name[:-4]) for each in small] == [
        ("land/b", "land/wind"),
        ("land/=c", "land/rain"),
        ("land/a", "land/wind"),
        ("sea/d", "sea/ship"),
    ]
    draws = np.random.default_rng(42).uniform(-5, 10, 9)
    large = mixtures(sources, "large")
    assert [each.snr for each in small[:3] + large[:6]] == draws.tolist()
    assert len({(each.call.name, each.noise.name) for each in large}) == len(large) == 7
    assert [each.noise_offset for each in mixtures(sources, "-5")] == [each.noise_offset for each in small]


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_mixtures_have_their_ratio_length_and_pitch(sources, rate):
    for each in mixtures(sources, rate=rate):
        clean, noise, noisy = each.load()
        assert len(clean) == len(noise) == len(noisy) == max(4, each.call.recording.duration) * rate
        assert si_sdr(noisy, clean) == pytest.approx(each.snr, abs=0.2)
        assert np.abs(noisy).max() <= 1
    assert np.abs(np.fft.rfft(clean)).argmax() / 4 == 1000
    power = np.abs(np.fft.rfft(noise)) ** 2  # recorded at 8 kHz, and played faster
    assert power[-1000:].mean() == pytest.approx(power[:1000].mean(), rel=0.2)


def test_a_seed_gives_the_same_files_whatever_else_is_made(sources, tmp_path):
    result = CliRunner().invoke(app, ["datasets", "mix", str(sources), "-o", str(tmp_path / "all"), "--json"])
    assert [row["mixtures"] for row in json.loads(result.stdout)] == [4, 7, 4, 4, 4, 4] * 2
    mix_dataset(sources, tmp_path / "one", sets=[-5], rates=[48_000])
    assert contents(tmp_path / "one").items() <= contents(tmp_path / "all").items()
    assert str(tmp_path).encode() not in b"".join(contents(tmp_path / "one").values())

    (tmp_path / "all").rename(tmp_path / "moved")
    for stored, planned in zip(mixtures(tmp_path / "moved"), mixtures(sources), strict=True):
        assert (stored.set, stored.scene, stored.filename) == (planned.set, planned.scene, planned.filename)
        np.testing.assert_array_equal(stored.load(), planned.load())
    assert mixtures(sources, seed=1)[0].snr != mixtures(sources)[0].snr


def test_a_rerun_keeps_what_is_current_and_ends_as_a_fresh_run_would(sources, tmp_path):
    output = tmp_path / "out"
    mix_small(sources, output)
    clip = output / "16000/noisy/0_land.wav"
    written = clip.stat().st_ino
    mix_small(sources, output)
    assert clip.stat().st_ino == written
    (sources / "clean/land/a.flac").unlink()
    mix_small(sources, output, seed=7)
    mix_small(sources, tmp_path / "fresh", seed=7)
    assert contents(output) == contents(tmp_path / "fresh")


@pytest.mark.parametrize("name", ["metadata.csv", "manifest.json", "clean/0_land.wav"])
def test_another_programs_file_needs_overwrite(sources, tmp_path, name):
    foreign = tmp_path / "out/16000" / name
    foreign.parent.mkdir(parents=True)
    foreign.write_text("mine")
    with pytest.raises(WildearError, match="--overwrite"):
        mix_small(sources, tmp_path / "out")
    assert list(contents(tmp_path / "out").values()) == [b"mine"]
    mix_small(sources, tmp_path / "out", overwrite=True)
    assert len(mixtures(tmp_path / "out")) == 4


def test_sources_are_never_written_to(sources, tmp_path):
    with pytest.raises(WildearError, match="another output folder"):
        mix_small(sources, sources / "clean" / "out")
    with pytest.raises(WildearError, match="another output folder"):
        mix_small(sources.rename(tmp_path / "16000"), tmp_path, overwrite=True)


def test_scenes_come_from_the_published_lists_inside_an_archives_folder(sources, tmp_path):
    (sources / "clean.csv").write_text("filename,duration,type\nsea/d.flac,1,underwater\nland/a.flac,1,terrestrial\n")
    (sources / "noise.csv").write_text("filename,type\nland/rain.wav,terrestrial\nland/wind.wav,underwater\n")
    assert [each.filename for each in mixtures(tmp_path, "small")] == ["1_terrestrial.wav", "0_underwater.wav"]


def test_the_published_generators_output_is_read(tmp_path):
    folder = tmp_path / "16000_snr_experiments" / "-5"
    for kind, level in [("clean", 0.25), ("noise", 0.5), ("noisy", 0.75)]:
        (folder / kind).mkdir(parents=True)
        soundfile.write(folder / kind / "3_underwater.wav", np.full(100, level), 16_000, "FLOAT")
    (folder / "metadata.csv").write_text(
        "# filename,nsamples,sample_rate,type\n3_underwater.wav,100,16000.0,underwater\n"
    )
    (folder / "noisy.json").write_text('[["/elsewhere/0_terrestrial.wav", 5]]')
    for given in (tmp_path, folder):
        (only,) = mixtures(given, rate=None)
        assert (only.set, only.scene, [each[0] for each in only.load()]) == ("-5", "underwater", [0.25, 0.5, 0.75])


def test_sets_that_are_missing_unfinished_or_newer_are_refused(sources, tmp_path):
    output = tmp_path / "out"
    mix_small(sources, output)
    with pytest.raises(WildearError, match="no set 'large'"):
        mixtures(output, "large")
    with pytest.raises(WildearError, match="no benchmark at 48000 Hz"):
        mixtures(output, rate=48_000)
    assert "land/=c.flac" in [row["clean_filename"] for row in read_csv(output / "16000/metadata.csv")]
    (output / "16000/metadata.csv").unlink()
    with pytest.raises(WildearError, match="unfinished"):
        mixtures(output)
    (output / "16000/manifest.json").write_text('{"made_by": "wildear datasets mix", "format_version": 2}')
    with pytest.raises(WildearError, match="update wildear"):
        mixtures(output)


def test_unusable_sources_are_named(sources, tmp_path):
    write_audio(sources / "clean/sea/quiet.wav", np.zeros((100, 2)), 8000)
    with (
        pytest.warns(WildearWarning, match="several channels"),
        pytest.raises(WildearError, match=r"quiet\.wav is silent"),
    ):
        mix_small(sources, tmp_path / "out")
    shutil.rmtree(sources / "noise/sea")
    with pytest.raises(WildearError, match="no noise for the scene 'sea'"):
        mix_small(sources, tmp_path / "out")


@pytest.mark.parametrize(
    "listing", ["# filename,type\nland/a.flac,land\n", "My calls;\n\nFilename ; Type\nland\\a.flac ; land\n;\n"]
)
def test_a_listing_is_read_however_it_was_saved(sources, tmp_path, listing):
    (sources / "clean.csv").write_text(listing)
    with pytest.warns(WildearWarning, match="no calls for the scene 'sea'"):
        mix_dataset(sources, tmp_path / "out", sets=["small"], rates=[16_000])
    (row,) = read_csv(tmp_path / "out/16000/metadata.csv")
    assert (row["clean_filename"], row["type"]) == ("land/a.flac", "land")


def test_a_recipes_table_is_read_however_it_was_saved(sources):
    (sources / "l.csv").write_text("Calls\n\nPath;Split\nclean\\land\\a.flac;Train\nclean/land/b.flac;test\n")
    found = recordings_of(Source(path="l.csv", where={"split": ["train"]}), sources)
    assert [each.path.name for each in found] == ["a.flac"]
