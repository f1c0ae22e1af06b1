import json
from contextlib import ExitStack

import distributed
import pandas as pd
import psutil
import pytest

import ballgym
from ballgym import InputError
from ballgym.sweeps import cluster, worker
from ballgym.sweeps.grid import read_jobs
from ballgym_agents import Run
from support import ROOT, drawn, start, wait_for

CONFIG = """
[grid]
cost = [0.01, 0.03]
seed = [0, 1, 2]
steps = 16000
max_simulations = 6
trials = "stimuli.csv"
[evaluation]
episodes = 2000
"""


@pytest.fixture
def config(tmp_path):
    ballgym.write_stimuli(drawn(40), tmp_path / "stimuli.csv")
    (tmp_path / "sweep.toml").write_text(CONFIG)
    return tmp_path / "sweep.toml"


def finished(folder):
    return {
        path.parent.name: path.stat().st_mtime_ns for path in folder.glob("runs/[!.]*/result.json")
    }


def test_a_sweep_survives_the_death_of_a_worker_and_of_the_caller(config, tmp_path):
    with ExitStack() as stack:

        def launch(*arguments):
            process = stack.enter_context(start(*arguments))
            stack.callback(process.kill)
            return process

        place = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        file = tmp_path / "scheduler.json"
        launch("dask", "scheduler", *place, "--port", 0, "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        options = *place, "--no-nanny", "--nthreads", 1
        workers = [launch("dask", "worker", address, *options) for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=100)
        calm = ballgym.sweep(config, tmp_path / "calm", scheduler=address)

        out = tmp_path / "disturbed"
        caller = launch("ballgym", "sweep", config, "--out", out, "--scheduler", address)
        wait_for(lambda: all(client.processing().values()))
        workers[0].kill()
        wait_for(lambda: finished(out))
        caller.kill()
        caller.wait()
        kept = finished(out)
        resumed = ballgym.sweep(config, out, scheduler=address)

    assert 0 < resumed.reused == len(kept) < 6 == resumed.reused + resumed.trained
    assert kept.items() <= finished(out).items()
    assert (out / "results.csv").read_text() == (tmp_path / "calm/results.csv").read_text()
    assert [Run.read(out / "runs" / name).seed for name in calm.table["run"]] == [0, 1, 2] * 2
    summary = pd.read_csv(out / "summary.csv").set_index("cost")
    assert summary["return"][0.01] == pytest.approx(calm.table["return"][:3].mean())
    assert (summary["return_low"] <= summary["return"]).all()
    assert ballgym.sweep(config, out).trained == 0  # With nothing to do, no cluster is needed.


def test_one_failed_run_is_reported_and_tried_again(config, tmp_path, monkeypatch):
    config.write_text(CONFIG.replace("[0.01, 0.03]", "0.01").replace("[0, 1, 2]", "[0, 1]"))
    real = worker.train

    def train(folder, seed, **keywords):
        if seed == 0:
            raise MemoryError("no room")
        return real(folder, seed=seed, **keywords)

    options = {
        "n_workers": 1,
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as local:
        with monkeypatch.context() as patch:
            patch.setattr(worker, "train", train)
            first = ballgym.sweep(config, tmp_path / "out", scheduler=local.scheduler_address)
        assert (list(first.failures.values()), list(first.table["seed"])) == (
            ["MemoryError: no room"],
            [1],
        )
        assert "no room" in first.report.read_text(encoding="utf-8")
        second = ballgym.sweep(config, tmp_path / "out", scheduler=local.scheduler_address)
    assert (second.trained, second.reused, second.failures) == (1, 1, {})


def test_the_local_cluster_listens_on_loopback_alone():
    with cluster.connect(None, 1) as client:
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [each for process in processes for each in process.net_connections()]
        assert len(client.nthreads()) == 1
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_any_change_renames_a_run_and_growing_the_grid_does_not(config):
    def names(text=CONFIG, seed=0):
        config.write_text(text)
        return {job.name for job in read_jobs(config, seed)}

    before = names()
    assert before < names(CONFIG.replace("0.03]", "0.03, 0.1]"))
    for changed in (
        names(CONFIG.replace("16000", "16001")),
        names(CONFIG.replace("2000", "3000")),
        names(seed=1),
    ):
        assert not changed & before
    ballgym.write_stimuli(drawn(40, seed=1), config.parent / "stimuli.csv")
    assert not names() & before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[grid]\ncosts = [1]", "'costs'; choose from task, cost"),
        ("[grid]\ncost = [0.1, -1]", "cost is -1"),
        ("[grid]\nalgo = ['ppo', 'sac']", "algo is 'sac'"),
        ("[grid]\nseed = []", "number of runs is 0"),
        ("cost = [1]", r"must go under \[grid\]"),
    ],
)
def test_a_bad_config_is_refused_before_any_training(text, message, config, tmp_path):
    config.write_text(text)
    with pytest.raises(InputError, match=message):
        ballgym.sweep(config, tmp_path / "out")


def test_the_example_config_is_sound():
    assert len(read_jobs(ROOT / "examples/sweep.toml", 0)) == 9
