import pickle
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from survey.errands import errands

import wildear
from wildear.survey import parcel, process
from wildear.survey.ledger import Advanced, Ledger
from wildear.survey.planning import Backlog, heavy_stages
from wildear.survey.runner import run_tasks
from wildear.survey.task import DISK_FULL, Outcome


def test_workers_return_results_problems_and_warnings_and_a_crash_costs_one_task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tasks = errands(Path(), ["warn", "refuse", "crash", "crash once", *["plain"] * 20])
    tasks[-1].path.with_suffix(".done").touch()
    with pytest.warns(wildear.WildearWarning, match="It is damaged"):
        outcomes = run_tasks(tasks, description="", workers=2)
    assert [each.status for each in outcomes] == ["done", "failed", "failed", *["done"] * 20, "up to date"]
    assert outcomes[1].problem == "It cannot be read."
    assert outcomes[2].problem.startswith("2.task twice ended the process")
    assert [each.result["name"] for each in outcomes[3:-1]] == [task.path.name for task in tasks[3:-1]]
    assert {each.result["arrivals"] for each in outcomes if each.result} == {1}


def test_a_full_disk_stops_the_other_workers_with_one_message(tmp_path):
    tasks = errands(tmp_path, ["linger", "fill the disk", "plain", "plain"])
    assert set(run_tasks(tasks, description="", workers=2)) == {Outcome("failed", DISK_FULL)}
    assert not list(tmp_path.glob("*.done"))


def test_one_task_gets_all_cores_and_its_worker_ends_with_the_job(tmp_path):
    (outcome,) = run_tasks(errands(tmp_path, ["plain"]), description="", workers=3)
    assert outcome.result["threads"] == 3
    assert not psutil.pid_exists(outcome.result["process"])


def test_a_stuck_worker_does_not_hold_up_the_end(monkeypatch):
    monkeypatch.setattr(process, "_PROGRAM", "import time; time.sleep(600)")
    monkeypatch.setattr(process, "EXIT_SECONDS", 0.01)
    child = process._Child(parcel.Briefing("", "", b""))
    child.close()
    assert not psutil.pid_exists(child.process.pid)


def test_workers_that_cannot_start_stop_the_job(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "_PROGRAM", "import a_missing_module")
    with pytest.raises(wildear.WildearError, match=r"cannot start .*a_missing_module"):
        run_tasks(errands(tmp_path, ["plain"] * 4), description="", workers=2)


def test_a_task_travels_without_what_it_shares(tmp_path):
    packer = parcel.Packer(errands(tmp_path, ["plain"] * 3), range(3))
    assert 1_000_000 < len(packer.briefing.shared) < 1_010_000
    assert all(len(each.packed) < 1000 for each in packer.parcels(range(3)))


def test_a_denoiser_travels_light_and_finds_the_shipped_model_of_another_installation(monkeypatch):
    denoiser = wildear.load_denoiser()
    wildear.denoise([0.0] * 100, 8000, model=denoiser)
    assert len(pickle.dumps(denoiser)) < 1000
    packed = parcel.pack(denoiser)
    monkeypatch.setattr(parcel, "PACKAGE", Path("elsewhere"))
    assert parcel.unpack(packed).graph == Path("elsewhere/models/shipped/denoiser-2/model.onnx")


def test_progress_adds_up_even_if_a_task_is_tried_twice():
    steps = []
    ledger = Ledger({0: 100, 1: 10}, steps.append)
    for _ in range(2):
        ledger.take(Advanced(0, 0.75))
    for task in (0, 1):
        ledger.finish(task, Outcome("done"))
    assert steps == [75, 25, 0, 10]


@pytest.mark.parametrize(
    ("weights", "cores", "stages"),
    [
        ([9], 4, [{0: 4}]),
        ([9] * 4, 2, []),
        ([9] * 5, 2, [{0: 2}]),
        ([9] * 3, 16, [{0: 6, 1: 5, 2: 5}]),
        ([1] * 100 + [900], 2, [{100: 2}]),
    ],
)
def test_a_recording_that_would_leave_cores_idle_gets_them(weights, cores, stages):
    assert list(heavy_stages(dict(enumerate(weights)), cores)) == stages


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(1, 10**9), max_size=60), st.integers(1, 16))
def test_every_task_is_planned_once_within_the_cores(sizes, cores):
    weights = dict(enumerate(sizes))
    stages = list(heavy_stages(weights, cores))
    assert all(sum(stage.values()) == cores for stage in stages)
    planned = [task for stage in stages for task in stage]
    backlog = Backlog(set(weights) - set(planned), weights)
    while backlog:
        planned += backlog.take(cores)
    assert sorted(planned) == list(weights)
