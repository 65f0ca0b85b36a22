import errno
import hashlib
import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile
from recordings.builders import MOTH_COMMENT, bext, chunk, comment, riff, steps, wav
from sounds import chirps, in_noise, write_noisy

import wildear
from wildear.recordings.encoders import chunked
from wildear.recordings.identity import content_digest
from wildear.recordings.writer import read_note
from wildear.survey.outputs import Stamp


def command(*arguments):
    return [sys.executable, "-m", "wildear", "denoise", *map(str, arguments)]


def run(*arguments):
    return subprocess.run(command(*arguments), capture_output=True, text=True)


def statuses(*arguments, **options):
    table = wildear.denoise_files(*arguments, **options)
    return dict(zip(table.path, table.status, strict=True))


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def season(tmp_path):
    write_noisy(tmp_path / "in/north/a.WAV", subtype="PCM_24")
    write_noisy(tmp_path / "in/south/a.flac", rate=44100, seed=1)
    return tmp_path / "in", tmp_path / "out"


def test_layout_and_formats_are_kept_and_the_model_is_named(season):
    recordings, out = season
    write_noisy(recordings / "b.mp3", rate=44100)
    (recordings / "north/._a.WAV").write_bytes(bytes(4096))
    result = run(recordings, "-o", out)
    assert (result.returncode, result.stderr) == (0, "")
    assert names(out) == ["b.mp3.flac", "north/a.WAV", "south/a.flac"]
    for name in names(out)[1:]:
        before, after = soundfile.info(recordings / name), soundfile.info(out / name)
        for fact in ("format", "subtype", "samplerate", "channels", "frames"):
            assert getattr(after, fact) == getattr(before, fact)
        samples, rate = soundfile.read(recordings / name, dtype="float32")
        np.testing.assert_allclose(soundfile.read(out / name)[0], wildear.denoise(samples, rate), atol=2e-5)
        assert wildear.load_denoiser().name in read_note(out / name)


def test_bad_files_are_named_and_the_rest_finish(season):
    recordings, out = season
    (recordings / "empty.wav").touch()
    (recordings / "text.wav").write_text("not a sound " * 50)
    soundfile.write(recordings / "nan.wav", [0.0, np.nan], 8000, "FLOAT")
    result = run(recordings, "-o", out, "--json")
    assert result.returncode == 1
    assert [row["path"] for row in json.loads(result.stdout) if row["problem"]] == ["empty.wav", "nan.wav", "text.wav"]
    assert "empty.wav is empty" in result.stderr and "NaN" in result.stderr and "Traceback" not in result.stderr
    assert names(out) == ["north/a.WAV", "south/a.flac"]
    assert run(recordings / "empty.wav", "-o", out).returncode == 2


def test_a_rerun_does_only_what_is_missing_or_stale(season):
    recordings, out = season
    assert set(statuses(*season).values()) == {"done"}
    assert set(statuses(*season).values()) == {"up to date"}
    (out / "north/a.WAV").unlink()
    assert statuses(*season) == {"north/a.WAV": "done", "south/a.flac": "up to date"}
    write_noisy(recordings / "south/a.flac", seed=2)
    assert statuses(*season) == {"north/a.WAV": "up to date", "south/a.flac": "done"}
    for options in ({"strength": 0.5}, {"model": "gate"}, {"max_attenuation": 20}, {"residual": True}):
        assert set(statuses(*season, **options).values()) == {"done"}
    assert set(statuses(recordings.rename(recordings.with_name("moved")), out).values()) == {"up to date"}


def test_other_files_are_replaced_only_on_request(season):
    recordings, out = season
    mine = write_noisy(out / "north/a.WAV", seed=5).read_bytes()
    assert "not written by wildear" in wildear.denoise_files(recordings, out).problem[0]
    assert (out / "north/a.WAV").read_bytes() == mine
    assert statuses(*season, overwrite=True)["north/a.WAV"] == "done"


def test_one_site_is_not_taken_for_another_with_the_same_names_sizes_and_times(tmp_path):
    north, south = (write_noisy(tmp_path / f"{seed}/a.wav", seed=seed) for seed in (0, 1))
    os.utime(south, ns=(0, north.stat().st_mtime_ns))
    wildear.denoise_files(north, tmp_path / "out")
    assert "another recording" in wildear.denoise_files(south, tmp_path / "out").problem[0]


def test_a_second_recorders_card_at_the_same_path_replaces_nothing(tmp_path):
    def denoise_card(serial, seed):
        with soundfile.SoundFile(tmp_path / "a.WAV", "w", 8000, 1) as file:
            file.comment = f"Recorded at 05:00:00 01/05/2024 (UTC) by AudioMoth {serial * 16} at medium gain"
            file.write(in_noise(chirps(8000), seed=seed))
        return statuses(tmp_path / "a.WAV", tmp_path / "out")["a.WAV"]

    assert [denoise_card("A", 0), denoise_card("A", 1), denoise_card("B", 2)] == ["done", "done", "failed"]


def test_a_second_card_without_a_serial_number_replaces_nothing(tmp_path):
    first, second = (write_noisy(tmp_path / f"{seed}/a.wav", seed=seed).parent for seed in (0, 1))
    os.utime(second / "a.wav", (1_700_000_000, 1_700_000_000))
    card, out = first.rename(tmp_path / "card"), tmp_path / "out"
    assert statuses(card, out) == {"a.wav": "done"}
    kept = (out / "a.wav").read_bytes()
    card.rename(first)
    assert "another recording" in wildear.denoise_files(second.rename(card), out).problem[0]
    assert (out / "a.wav").read_bytes() == kept


def test_a_card_that_is_used_again_replaces_nothing(tmp_path):
    def denoise_take(when):
        return statuses(wav(tmp_path / "ZOOM0001.WAV", before=bext(when=when)), tmp_path / "out")["ZOOM0001.WAV"]

    assert [denoise_take(b"2024-05-0105:00:00"), denoise_take(b"2024-06-0105:00:00")] == ["done", "failed"]


def test_stamps_of_the_first_release_are_recognised(tmp_path):
    recording, output = wav(tmp_path / "a.wav", before=comment(MOTH_COMMENT)), tmp_path / "out.wav"
    facts = ("settings", content_digest(recording), recording.stat().st_mtime_ns, f"{recording} 0123456789ABCDEF")
    note = f"denoised by [{'-'.join(hashlib.sha256(str(fact).encode()).hexdigest()[:8] for fact in facts)}]"
    output.touch()
    assert Stamp.of(recording, "settings").is_current(output, note, overwrite=False)
    wav(recording, before=comment(MOTH_COMMENT), samples=steps(3000))
    assert not Stamp.of(recording, "settings").is_current(output, note, overwrite=False)


def test_earlier_outputs_among_the_recordings_are_left_out(season):
    recordings, out = season
    wildear.denoise_files(recordings, recordings / "clean", residual=True)
    with pytest.warns(wildear.WildearWarning, match="Left out 4 file"):
        assert list(statuses(recordings, out)) == ["north/a.WAV", "south/a.flac"]
    assert len(statuses(recordings / "clean", out / "again")) == 4


def test_a_loaded_model_is_refused_in_words(season):
    with pytest.raises(wildear.WildearError, match="name or path"):
        wildear.denoise_files(*season, model=wildear.load_denoiser("gate"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf8_is_in_the_tables(tmp_path):
    path = wav(tmp_path / os.fsdecode(b"h\xe9ron.wav"))
    assert statuses(path, tmp_path / "out", model="gate") == {path.name: "done"}
    assert list(wildear.info(tmp_path / "out").path) == [path.name]


def test_an_input_is_never_replaced(season):
    recordings, _ = season
    with pytest.raises(wildear.WildearError, match="never replaced"):
        wildear.denoise_files(recordings, recordings, overwrite=True)


def test_an_output_folder_among_the_inputs_is_not_denoised_again(season):
    recordings, _ = season
    assert list(statuses(recordings, recordings / "clean")) == list(statuses(recordings, recordings / "clean"))


@pytest.mark.parametrize("pair", [("a.mp3", "A.mp3.flac"), ("a.wav", "a.residual.wav")])
def test_two_inputs_never_share_an_output(tmp_path, pair):
    for name in pair:
        write_noisy(tmp_path / "in" / name)
    with pytest.raises(wildear.WildearError, match="would both be written"):
        wildear.denoise_files(tmp_path / "in", tmp_path / "out", residual=True)


def test_the_residual_is_what_was_removed(season):
    recordings, out = season
    wildear.denoise_files(recordings, out, residual=True)
    wildear.denoise_files(recordings, out, strength=0.5)  # which must not leave the residual stale
    parts = soundfile.read(out / "north/a.WAV")[0] + soundfile.read(out / "north/a.residual.WAV")[0]
    np.testing.assert_allclose(parts, soundfile.read(recordings / "north/a.WAV")[0], atol=1e-6)


def test_workers_write_the_same_bytes(tmp_path):
    for seed in range(9):
        write_noisy(tmp_path / f"in/{seed}.wav", seconds=1 + 50 * (seed == 4), rate=8000, seed=seed)
    for workers in (1, 3):
        wildear.denoise_files(tmp_path / "in", tmp_path / str(workers), workers=workers)
    assert all(
        (tmp_path / "1" / name).read_bytes() == (tmp_path / "3" / name).read_bytes() for name in names(tmp_path / "in")
    )


def test_a_full_disk_leaves_nothing_behind(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(chunked, "encode", full)
    table = wildear.denoise_files(write_noisy(tmp_path / "a.wav"), tmp_path / "out")
    assert "free some space" in table.problem[0]
    assert names(tmp_path / "out") == []


def test_a_killed_run_leaves_no_partial_output_and_the_next_tidies_up(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.tile(in_noise(chirps(8000)), 300), 8000)
    out = tmp_path / "out"
    with subprocess.Popen(command(tmp_path / "long.wav", "-o", out, "--workers", 1)) as process:
        while process.poll() is None and not list(out.glob(".*.partial")):
            time.sleep(0.002)
        process.kill()
    assert not (out / "long.wav").exists()
    assert statuses(tmp_path / "long.wav", out) == {"long.wav": "done"}
    assert names(out) == ["long.wav"]


def test_denoising_imports_nothing_heavy(season):
    script = "import sys, wildear.cli\ntry: wildear.cli.main()\nexcept SystemExit: print(*sys.modules)"
    arguments = [sys.executable, "-c", script, "denoise", season[0] / "north", "-o", season[1]]
    modules = set(subprocess.run(arguments, capture_output=True, text=True).stdout.split())
    assert "onnxruntime" in modules
    assert not modules & {"torch", "pandas", "scipy", "matplotlib", "av"}


def test_only_mp3_inside_wav_has_another_stamp_than_in_release_0_2(tmp_path):
    (tmp_path / "mp3.wav").write_bytes(riff(chunk(b"fmt ", b"\x55\x00" + bytes(28)), chunk(b"data", bytes(100))))
    as_released = hashlib.sha256(b"settings").hexdigest()[:8]
    assert Stamp.of(wav(tmp_path / "pcm.wav"), "settings").settings == as_released
    assert Stamp.of(tmp_path / "mp3.wav", "settings").settings != as_released


def test_onnx_runtime_is_told_to_report_nothing_before_it_starts(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = "import os, sys, wildear; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "1 False\n"


def test_a_name_in_any_script_can_be_printed_to_a_file_on_windows(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    arguments = [sys.executable, "-m", "wildear", "info", write_noisy(tmp_path / "鳥.wav")]
    assert "鳥.wav" in subprocess.run(arguments, capture_output=True, encoding="utf-8").stdout
