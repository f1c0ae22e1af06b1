"""A sweep outlives failed runs, dead workers and lost clusters."""

import json
import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import dask
import psutil
import pytest

import ballgym
from ballgym import InputError
from ballgym.cli.own_code import import_file
from ballgym.packing import pack
from ballgym.sweeps import cluster, worker
from ballgym.sweeps.own_code import user_defined_parts
from ballgym.tasks import registry
from support import ROOT
from sweep_support import (  # noqa: F401
    CONFIG,
    cluster_in_this_process,
    config_fixture,
    jobs_of,
    scheduler_fixture,
    sweep_fixture,
)


@pytest.mark.parametrize(("step", "trained_again"), [("_train", 1), ("evaluate", 0)])
def test_a_failed_run_is_reported_and_tried_again(step, trained_again, sweep, monkeypatch):
    real_step = getattr(worker, step)

    def fail_for_seed_0(run, *arguments):
        if run.seed == 0:
            raise MemoryError("no room")
        return real_step(run, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(worker, step, fail_for_seed_0)
        first = sweep()
    assert list(first.failures.values()) == ["MemoryError: no room"]
    assert list(first.table["seed"]) == [1]
    assert "no room" in first.report.read_text(encoding="utf-8")

    second = sweep()
    assert (second.trained, len(second.table), second.failures) == (trained_again, 2, {})
    assert not (second.report.parent / "failures.csv").exists()


class Broken:
    def predict(self, *arguments):
        raise KeyError("no such state")


def diverge_on_seed_1(settings, seed):
    if seed == 1:
        raise FloatingPointError("it diverged")
    return "sprt:2"


def test_a_users_learner_that_raises_fails_only_its_own_runs(config, tmp_path):
    learners = {"diverging": diverge_on_seed_1, "broken": lambda settings, seed: Broken()}
    config.write_text("[grid]\nalgo = []\nseed = [0, 1]\n[evaluation]\nepisodes = 200")
    result = ballgym.sweep(config, tmp_path / "out", agents=learners)
    assert result.table[["algo", "seed"]].to_numpy().tolist() == [["diverging", 0]]
    errors = sorted((name.split("-")[0], error) for name, error in result.failures.items())
    assert errors == [
        ("broken", "KeyError: 'no such state'"),
        ("broken", "KeyError: 'no such state'"),
        ("diverging", "FloatingPointError: it diverged"),
    ]
    assert "it diverged" in result.report.read_text(encoding="utf-8")


def test_a_sweep_whose_every_run_fails_still_has_a_report(config, tmp_path):
    config.write_text("[grid]\nalgo = []\nseed = 1")
    result = ballgym.sweep(config, tmp_path / "out", agents={"mine": diverge_on_seed_1})
    assert result.table.empty
    assert "it diverged" in str(result)


@pytest.mark.parametrize("lost", ["worker", "scheduler"])
def test_a_sweep_ends_when_its_cluster_is_lost_and_holds_its_folder_until_then(
    lost, sweep, monkeypatch
):
    has_begun = threading.Event()
    may_end = threading.Event()

    def train_until_told(*arguments):
        has_begun.set()
        may_end.wait(60)

    monkeypatch.setattr(worker, "_train", train_until_told)
    monkeypatch.setattr(cluster, "_LATER_WAIT_S", 0.2)
    monkeypatch.setattr(cluster, "_REPLY_TIMEOUT_S", 2)
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "1s"})
    with impatient, cluster_in_this_process() as local, ThreadPoolExecutor() as threads:
        first = threads.submit(sweep, scheduler=local.scheduler_address)
        try:
            assert has_begun.wait(60)
            with pytest.raises(InputError, match="Another command is writing"):
                sweep()
            local.sync(local.workers[0].close, executor_wait=False)
            if lost == "scheduler":
                local.sync(local.scheduler.close)
            failures = first.result(60).failures
        finally:
            may_end.set()
    assert len(failures) == 2
    assert all(lost in error for error in failures.values())


OWN_MODEL = """
import ballgym, sweep_neighbour
class Hopeful(ballgym.Model):
    def sample(self, stimuli, n, rng):
        return ballgym.Samples(vote=rng.random((len(stimuli), n)) < sweep_neighbour.CHANCE)
"""


@pytest.fixture
def job_with_own_code(config, monkeypatch):
    """A job with a task and a model of the user's, whose files have been deleted since."""
    monkeypatch.setitem(registry.TASKS, "fence", None)  # So that the task is forgotten afterwards.
    monkeypatch.setattr(sys, "path", list(sys.path))
    code = config.parent / "code"
    code.mkdir()
    (code / "model.py").write_text(OWN_MODEL)
    (code / "sweep_neighbour.py").write_text("CHANCE = 0.9")
    import_file(code / "model.py")
    import_file(shutil.copy(ROOT / "examples/own_task.py", code))
    config.write_text(CONFIG.replace('trials = "stimuli.csv"', "task = 'fence'"))
    (job,) = jobs_of(config, code, {"seed": 0, "model": "Hopeful", "time_cost": 0.1})
    shutil.rmtree(code)
    return job


def listening_addresses():
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [socket for process in processes for socket in process.net_connections()]
    return {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"}


# Starting a worker takes seconds, so one cluster serves for three checks.
def test_a_local_cluster_is_private_replaces_a_dead_worker_and_needs_no_files(job_with_own_code):
    job = job_with_own_code
    with cluster.connect(None, 1) as client:
        assert listening_addresses() == {"127.0.0.1"}
        (worker_pid,) = client.run(os.getpid).values()
        psutil.Process(worker_pid).kill()
        ((_, outcome),) = cluster.run_jobs(client, [job], lambda job: {}, None)

    assert outcome.error == ""
    env = json.loads(outcome.files["run.json"])["env"]
    assert (env["task"], env["model"], env["time_cost"]) == ("fence", {"class": "Hopeful"}, 0.1)
    packed = pack(job, user_defined_parts(job.run.settings))
    assert outcome.figures == worker.do_job(packed, {}, ballgym.__version__).figures
