"""A real scheduler and two workers, which start in another folder than the job."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import pytest
from marsh import scene, write
from sounds import write_noisy
from survey.errands import contents, errands, has_ended, process_of, wait_for

import wildear
from wildear.survey import cluster as cluster_module
from wildear.survey import ledger
from wildear.survey.runner import run_tasks
from wildear.survey.task import DISK_FULL


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from distributed import Client

    folder = tmp_path_factory.mktemp("cluster")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    common = ["--host", "127.0.0.1", "--scheduler-file", "scheduler.json", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", "."]
    with ExitStack() as stack:
        for role in (["scheduler", "--port", "0"], worker, worker):
            command = [sys.executable, "-m", "dask", *role, *common]
            started = subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
            stack.enter_context(started)
            stack.callback(started.kill)
        with Client(scheduler_file=str(folder / "scheduler.json"), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address


def test_a_cluster_writes_what_one_core_does_from_relative_paths(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["a.wav", "b.wav", "site/a.wav", "site/b.wav"]):
        write_noisy(Path("in", name), seed=seed)
    for where, options in (("one", {"workers": 1}), ("many", {"cluster": cluster})):
        assert set(wildear.denoise_files("in", f"{where}/clean", **options).status) == {"done"}
        wildear.embed("in", f"{where}/store", **options)
    assert contents(Path("one/clean")) == contents(Path("many/clean"))
    assert np.array_equal(wildear.open_store("one/store").vectors(), wildear.open_store("many/store").vectors())
    assert set(wildear.denoise_files("in", "many/clean", cluster=cluster).status) == {"up to date"}


def test_a_cluster_classifies_and_detects_as_one_core_does(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(3):
        write(Path(f"labelled/whistle/{seed}.wav"), scene(seed, 1, whistle=[0]))
        write(Path(f"labelled/background/{seed}.wav"), scene(3 + seed, 1))
        write(Path(f"in/{seed}/a.wav"), scene(6 + seed, 3, whistle=[seed]))
    wildear.train("labelled", "model", encoder="mfcc", views="plain", window=1, workers=1)
    for where, options in (("one", {"workers": 1}), ("many", {"cluster": cluster})):
        wildear.classify("model", "in", f"{where}/labels.csv", **options)
        wildear.detect("model", "in", where, **options)
    for name in ("labels.csv", "detections.csv", "recordings.csv", "2/a.Table.1.selections.txt"):
        assert Path("one", name).read_bytes() == Path("many", name).read_bytes()
    assert "whistle" in Path("many/detections.csv").read_text()


def test_a_crash_costs_one_task_and_few_are_in_flight(cluster, tmp_path, monkeypatch):
    in_flight, submit = [], cluster_module._Job._submit
    monkeypatch.setattr(
        cluster_module._Job, "_submit", lambda job, batch: (submit(job, batch), in_flight.append(len(job.in_flight)))
    )
    with pytest.warns(wildear.WildearWarning, match="It is damaged"):
        outcomes = run_tasks(errands(tmp_path, ["warn", "crash", *["plain"] * 40]), description="", cluster=cluster)
    assert [each.status for each in outcomes] == ["done", "failed", *["done"] * 40]
    assert "1.task twice ended" in outcomes[1].problem
    assert {each.result["arrivals"] for each in outcomes if each.result} == {1}
    assert max(in_flight) == 4


def test_a_full_disk_stops_the_cluster(cluster, tmp_path):
    tasks = errands(tmp_path, ["linger", "fill the disk"])
    assert {each.problem for each in run_tasks(tasks, description="", cluster=cluster)} == {DISK_FULL}


def test_a_missing_scheduler_is_named(tmp_path):
    with pytest.raises(wildear.WildearError, match="No Dask scheduler answers"):
        run_tasks(errands(tmp_path, ["plain"]), description="", cluster="unknown://127.0.0.1")


def test_progress_moves_and_a_killed_dask_worker_loses_nothing(cluster, tmp_path, monkeypatch):
    """It comes last, as it leaves one worker."""
    shares = []
    monkeypatch.setattr(ledger.Ledger, "_move", lambda _, task, share: shares.append(share))
    tasks = errands(tmp_path, ["linger once", "plain", "plain"])
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run_tasks, tasks, description="", cluster=cluster)
        process = process_of(tasks[0])
        wait_for(lambda: any(0 < share < 1 for share in shares))
        dask_worker = next(each for each in process.parents() if each.parent() == psutil.Process())
        dask_worker.kill()
        assert [each.status for each in running.result()] == ["done"] * 3
    wait_for(lambda: has_ended(process))
