"""Whatever happens to a run, repeating it gives the bytes of a run that nothing disturbed."""

import errno
import os
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from sounds import write_noisy
from survey.errands import contents, has_ended, wait_for

import wildear
from wildear.files import atomic, only_run, sweeping
from wildear.models.card import ModelCard
from wildear.recordings.encoders import flac
from wildear.survey.task import DISK_FULL

RECORDINGS = 36


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    """Recordings, and their outputs from one thread."""
    folder = tmp_path_factory.mktemp("season")
    for number in range(RECORDINGS):
        write_noisy(folder / f"in/{number % 2}/{number}.wav", rate=8000, seconds=15, seed=number)
    wildear.denoise_files(folder / "in", folder / "out", workers=1)
    return folder / "in", contents(folder / "out")


def start(recordings, out):
    command = [sys.executable, "-m", "wildear", "denoise", recordings, "-o", out, "--workers", "2"]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True)


def workers_of(run, out):
    """Once it has written something more."""
    before = len(list(out.rglob("*.wav")))
    wait_for(lambda: len(list(out.rglob("*.wav"))) > before or run.poll() is not None)
    return [] if run.poll() is not None else run.children()


def test_kills_leave_no_worker_and_no_partial_output(season, tmp_path):
    recordings, expected = season
    moments = random.Random(0)
    for _ in range(2):
        with start(recordings, tmp_path) as run:
            workers = workers_of(run, tmp_path)
            time.sleep(moments.uniform(0, 0.02))
            if run.poll() is None:
                run.kill()
        wait_for(lambda: all(map(has_ended, workers)))  # noqa: B023
        assert all(expected[name] == data for name, data in contents(tmp_path).items() if name.endswith(".wav"))
    assert "up to date" in set(wildear.denoise_files(recordings, tmp_path, workers=1).status)
    assert contents(tmp_path) == expected


def test_a_killed_worker_and_a_second_run_lose_and_double_nothing(season, tmp_path, recwarn):
    recordings, expected = season
    with start(recordings, tmp_path) as run:
        workers_of(run, tmp_path)[0].kill()
        assert set(wildear.denoise_files(recordings, tmp_path).status) == {"up to date"}
        assert run.communicate()[0].startswith(f"{RECORDINGS} done;")
    assert contents(tmp_path) == expected


@pytest.mark.skipif(os.name == "nt", reason="signals a process group")
def test_ctrl_c_is_quiet_and_tidy(season, tmp_path, request):
    # A shell's background job ignores the signal, and would pass that on to the command.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    with start(season[0], tmp_path) as run:
        workers = workers_of(run, tmp_path)
        os.killpg(run.pid, signal.SIGINT)
        assert "Traceback" not in run.communicate()[1]
    assert run.returncode and all(map(has_ended, workers))
    assert contents(tmp_path).items() < season[1].items()


def test_a_decoder_that_crashes_costs_its_recording_alone_even_in_an_unguarded_script(tmp_path):
    for name in ("a.flac", "b.flac", "c.flac"):
        write_noisy(tmp_path / "in" / name, seconds=0.5)
    (tmp_path / "sitecustomize.py").write_text(
        "import os, soundfile\n"
        "read = soundfile.SoundFile.read\n"
        "def crash(file, *arguments, **options):\n"
        "    return os.abort() if b'b.flac' in os.fsencode(file.name) else read(file, *arguments, **options)\n"
        "soundfile.SoundFile.read = crash\n"
    )
    (tmp_path / "script.py").write_text(
        "import wildear\nprint(*wildear.denoise_files('in', 'out', workers=1).problem.fillna('none'), sep='\\n')"
    )
    result = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    first, second, third = result.stdout.splitlines()
    assert first == third == "none" and "b.flac twice ended the process" in second
    assert sorted(contents(tmp_path / "out")) == ["a.flac", "c.flac"]


def test_a_disk_that_fills_stops_the_run_and_the_next_goes_on(season, tmp_path, monkeypatch):
    recordings, expected = season
    tries = []

    def fill(partial, path):
        tries.append(path)
        if len(tries) > 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        os.replace(partial, path)  # noqa: PTH105

    with monkeypatch.context() as patch:
        patch.setattr(type(tmp_path), "replace", fill)
        table = wildear.denoise_files(recordings, tmp_path, workers=1)
    assert (len(tries), len(contents(tmp_path)), set(table.problem.dropna())) == (4, 3, {DISK_FULL})
    assert list(wildear.denoise_files(recordings, tmp_path, workers=1).status).count("up to date") == 3
    assert contents(tmp_path) == expected


def test_the_cause_of_a_failed_flac_write_is_found(tmp_path):
    assert flac._failure(tmp_path / "gone/a.flac").errno == errno.ENOENT


def test_a_damaged_model_stops_the_run(season, tmp_path):
    ModelCard("broken", "denoiser", "mask").write(tmp_path)
    (tmp_path / "model.onnx").write_text("not a graph")
    with pytest.raises(wildear.WildearError, match="missing or damaged"):
        wildear.denoise_files(season[0], tmp_path / "out", model=tmp_path, workers=1)


def test_a_second_run_waits_and_says_so(tmp_path, recwarn):
    entered = threading.Event()

    def second():
        with only_run(tmp_path):
            entered.set()

    with ThreadPoolExecutor() as pool, only_run(tmp_path), only_run(tmp_path):
        pool.submit(second)
        assert "Another run" in str(wait_for(lambda: recwarn.list)[0].message)
        assert not entered.is_set()
    assert entered.is_set() and not contents(tmp_path)


def test_only_abandoned_partial_files_are_swept(tmp_path):
    abandoned, growing, new = (tmp_path / f".{name}.wav.123.partial" for name in "abc")
    abandoned.touch()
    growing.touch()
    with sweeping([tmp_path]):
        growing.write_text("more")
        new.touch()
        with atomic(tmp_path / ("d" * 250)) as partial:
            partial.touch()
        partial.touch()  # as a worker that crashed leaves it
    assert sorted(contents(tmp_path)) == [growing.name, new.name, "d" * 250]
