"""Helpers and fixtures that the tests of sweeps share."""

import distributed
import pytest

import ballgym
from ballgym.sweeps import running, worker
from ballgym.sweeps.grid import read_jobs
from ballgym.sweeps.store import Store
from support import drawn

CONFIG = """
[grid]
seed = [0, 1]
steps = 256
n_envs = 8
n_steps = 16
batch_size = 64
max_simulations = 4
trials = "stimuli.csv"
[evaluation]
episodes = 200
"""
"""Two runs that take no time to train."""


def cluster_in_this_process():
    return distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )


def jobs_of(config, folder, changes=None):
    """Return the jobs that a sweep of this config would have in this folder."""
    return read_jobs(config, 0, Store(folder).defaults, changes)


@pytest.fixture(scope="module", name="scheduler")
def scheduler_fixture():
    """The address of a cluster whose one worker is a thread of this process."""
    with cluster_in_this_process() as cluster:
        yield cluster.scheduler_address


@pytest.fixture(name="config")
def config_fixture(tmp_path):
    """The path of `CONFIG`, beside its stimulus file."""
    ballgym.write_stimuli(drawn(40), tmp_path / "stimuli.csv")
    (tmp_path / "sweep.toml").write_text(CONFIG)
    return tmp_path / "sweep.toml"


@pytest.fixture(name="sweep")
def sweep_fixture(config, scheduler, monkeypatch):
    """Sweeps a config's text into the folder "out", with an evaluation that echoes its plan."""

    def echo(run, plan, agent):
        return {"episodes": plan.episodes, "evaluation_seed": plan.seed}

    def run_sweep(text=CONFIG, scheduler=scheduler, **options):
        config.write_text(text)
        return ballgym.sweep(config, config.parent / "out", scheduler=scheduler, **options)

    monkeypatch.setattr(worker, "evaluate", echo)
    monkeypatch.setattr(running, "summarise", lambda table, labels: [])
    return run_sweep
