import json
import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import dask
import distributed
import numpy as np
import pandas as pd
import psutil
import pytest

import ballgym
from ballgym import InputError, catalogue
from ballgym.catalogue import BUILT_IN
from ballgym.cli.own_code import import_file
from ballgym.packing import pack
from ballgym.papers.download import DownloadError, Source
from ballgym.sweeps import cluster, store, worker
from ballgym.sweeps.grid import Evaluating, own_parts, read_jobs
from ballgym.sweeps.running import SUITE
from ballgym.sweeps.summary import summarise
from ballgym_agents import Run
from support import RELEASED, ROOT, drawn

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


def cluster_in_this_process():
    place = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **place)


@pytest.fixture(scope="module")
def address():
    with cluster_in_this_process() as local:
        yield local.scheduler_address


@pytest.fixture
def config(tmp_path):
    ballgym.write_stimuli(drawn(40), tmp_path / "stimuli.csv")
    (tmp_path / "sweep.toml").write_text(CONFIG)
    return tmp_path / "sweep.toml"


@pytest.fixture
def sweep(config, address, monkeypatch):
    """Sweeps a config's text, with an evaluation that takes no time."""

    def evaluate(run, how, agent):
        return {"return": run.seed, "minus_baseline": how.episodes, "simulations": how.seed}

    def run(text=CONFIG, scheduler=address, **options):
        config.write_text(text)
        return ballgym.sweep(config, config.parent / "out", scheduler=scheduler, **options)

    monkeypatch.setattr(worker, "evaluate", evaluate)
    monkeypatch.setattr("ballgym.sweeps.running.summarise", lambda table, labels: [])
    return run


def policies(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("runs/*/model.zip")}


def test_a_changed_evaluation_trains_nothing_and_a_changed_run_is_trained(sweep, config):
    assert sweep().trained == 2
    before = policies(config.parent / "out")
    again = sweep(CONFIG.replace("episodes = 200", "episodes = 300"), seed=7)
    assert again.table[["minus_baseline", "simulations"]].to_numpy().tolist() == [[300, 7]] * 2
    assert (again.trained, again.reused, policies(config.parent / "out")) == (0, 2, before)

    grown = sweep(CONFIG.replace("[0, 1]", "0\nnet_arch = [[8], [8, 4]]"))
    runs = [Run.read(config.parent / "out/runs" / name) for name in grown.table["run"]]
    assert [run.recipe["net_arch"] for run in runs] == [[8], [8, 4]]
    assert list(grown.table["net_arch"]) == ["[8]", "[8, 4]"]
    ballgym.write_stimuli(drawn(40, seed=1), config.parent / "stimuli.csv")
    assert sweep(CONFIG.replace("[0, 1]", "0")).trained == 1


def test_a_sweep_resumes_without_its_page_and_needs_no_cluster_if_it_is_done(sweep):
    first = sweep()
    first.report.unlink()
    second = sweep(scheduler="nowhere://")
    assert second.report.exists()
    assert second.table.equals(first.table)


def test_a_sweep_keeps_the_recipe_and_the_steps_that_it_began_with(sweep, config, monkeypatch):
    text = CONFIG.replace("steps = 256\n", "")
    monkeypatch.setattr(store, "default_steps", lambda algo, settings: 256)
    sweep(text.replace("[0, 1]", "0"))
    monkeypatch.setattr(store, "default_steps", lambda algo, settings: 512)
    monkeypatch.setattr(store, "default_recipe", lambda *_: {"gamma": 0.5})
    result = sweep(text)
    old, new = (Run.read(config.parent / "out/runs" / name) for name in result.table["run"])
    assert (result.reused, new.steps, new.recipe) == (1, 256, old.recipe)


def test_a_sweep_of_the_first_release_resumes_and_grows_with_its_own_recipe(address, tmp_path):
    out = shutil.copytree(RELEASED / "sweep", tmp_path / "out")
    before, pinned = policies(out), pd.read_csv(out / "results.csv")
    result = ballgym.sweep(RELEASED / "sweep.toml", out, scheduler=address)
    assert (result.trained, result.reused, policies(out)) == (0, 2, before)
    pd.testing.assert_frame_equal(pd.read_csv(out / "results.csv")[pinned.columns], pinned)
    (tmp_path / "more.toml").write_text("[grid]\nalgo = 'a2c'")
    (job,) = read_jobs(tmp_path / "more.toml", 0, store.Store(out).defaults)
    recipe = job.run.recipe
    assert (job.run.steps, recipe["n_steps"], recipe["net_arch"]) == (8_000_000, 8, [64, 64])


@pytest.mark.parametrize(("step", "trained_again"), [("train", 1), ("evaluate", 0)])
def test_one_failed_run_is_reported_and_tried_again(step, trained_again, sweep, monkeypatch):
    owner = ballgym if step == "train" else worker
    real = getattr(owner, step)

    def failing(first, *more, **plan):
        if (plan["seed"] if plan else first.seed) == 0:
            raise MemoryError("no room")
        return real(first, *more, **plan)

    with monkeypatch.context() as patch:
        patch.setattr(owner, step, failing)
        first = sweep()
    assert list(first.failures.values()) == ["MemoryError: no room"]
    assert list(first.table["seed"]) == [1]
    assert "no room" in first.report.read_text(encoding="utf-8")
    second = sweep()
    assert (second.trained, len(second.table), second.failures) == (trained_again, 2, {})
    assert not (second.report.parent / "failures.csv").exists()


@pytest.mark.parametrize("lost", ["worker", "scheduler"])
def test_a_sweep_ends_when_its_cluster_is_lost_and_holds_its_folder_until_then(
    lost, sweep, monkeypatch
):
    begun, ended = threading.Event(), threading.Event()
    monkeypatch.setattr(ballgym, "train", lambda *_, **plan: (begun.set(), ended.wait(60)))
    monkeypatch.setattr(cluster, "_LATER_WAIT_S", 0.2)
    monkeypatch.setattr(cluster, "_REPLY_TIMEOUT_S", 2)
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "1s"})
    with impatient, cluster_in_this_process() as local, ThreadPoolExecutor() as threads:
        first = threads.submit(sweep, scheduler=local.scheduler_address)
        try:
            assert begun.wait(60)
            with pytest.raises(InputError, match="Another command is writing"):
                sweep()
            local.sync(local.workers[0].close, executor_wait=False)
            if lost == "scheduler":
                local.sync(local.scheduler.close)
            failures = first.result(60).failures
        finally:
            ended.set()
    assert len(failures) == 2
    assert all(lost in error for error in failures.values())


OWN_MODEL = """
import ballgym, sweep_neighbour
class Hopeful(ballgym.Model):
    def sample(self, stimuli, n, rng):
        return ballgym.Samples(vote=rng.random((len(stimuli), n)) < sweep_neighbour.CHANCE)
"""


def test_a_local_cluster_is_private_replaces_a_dead_worker_and_needs_no_files(config, monkeypatch):
    monkeypatch.setitem(catalogue.TASKS, "fence", None)  # So it is as it was afterwards.
    monkeypatch.setattr(sys, "path", list(sys.path))
    code = config.parent / "code"
    code.mkdir()
    (code / "model.py").write_text(OWN_MODEL)
    (code / "sweep_neighbour.py").write_text("CHANCE = 0.9")
    import_file(code / "model.py")
    import_file(shutil.copy(ROOT / "examples/own_task.py", code))
    own = "task = 'fence'\nmodel = 'Hopeful'\ntime_cost = 0.1"
    config.write_text(CONFIG.replace("[0, 1]", "0").replace('trials = "stimuli.csv"', own))
    jobs = read_jobs(config, 0, store.Store(code).defaults)
    shutil.rmtree(code)
    with cluster.connect(None, 1) as client:
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [each for process in processes for each in process.net_connections()]
        (pid,) = client.run(os.getpid).values()
        psutil.Process(pid).kill()
        ((_, outcome),) = cluster.outcomes(client, jobs, lambda job: {}, None)
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert outcome.error == ""
    env = json.loads(outcome.files["run.json"])["env"]
    assert (env["task"], env["model"], env["time_cost"]) == ("fence", {"class": "Hopeful"}, 0.1)
    packed = pack(jobs[0], own_parts(jobs[0].run.settings))
    assert outcome.figures == worker.do_job(packed, {}, ballgym.__version__).figures


SECOND = RELEASED.with_name("0.2.0")


def test_a_run_has_no_target_that_it_could_pass(address, tmp_path):
    out = shutil.copytree(SECOND / "sweep", tmp_path / "out")
    (tmp_path / "one.toml").write_text(
        (SECOND / "sweep.toml").read_text().replace("[0.01, 0.03]", "0.01").split("data")[0]
    )
    table = ballgym.sweep(tmp_path / "one.toml", out, scheduler=address).table
    assert table[["target", "minus_target"]].isna().to_numpy().tolist() == [[True, True]]
    for folder, target in {
        RELEASED / "hole-run": "optimal:informed",
        SECOND / "dqn-run": None,
    }.items():
        assert (
            worker.evaluate(Run.read(folder), Evaluating(100, 0, None), folder)["target"] == target
        )


def define(folder, text):
    folder.mkdir()
    (folder / "model.py").write_text(text)
    import_file(folder / "model.py")


@pytest.mark.parametrize("edit", [("< 0.7", "< 0.71"), ("bounces=1", "bounces=2")])
def test_runs_are_trained_again_only_if_an_edit_changes_what_a_class_does(edit, sweep, tmp_path):
    code = (SECOND / "own/model.py").read_text().replace("Doubtful", "Edited")
    text = CONFIG.replace("[0, 1]", "0\nmodel = 'Edited'")
    versions = [code, f"# A remark.\n{code}", code.replace(*edit), code]
    trained = []
    for number, version in enumerate(versions):
        define(tmp_path / str(number), version)
        trained.append(sweep(text).trained)
    assert trained == [1, 0, 1, 0]


@pytest.mark.parametrize(("chance", "reused"), [("0.7", True), ("0.6", False)])
def test_a_released_run_is_used_again_if_its_class_is_unchanged(chance, reused, tmp_path):
    define(tmp_path / "code", (SECOND / "own/model.py").read_text().replace("0.7", chance))
    stored = store.Store(shutil.copytree(SECOND / "own/sweep", tmp_path / "out"))
    (job,) = read_jobs(SECOND / "own/sweep.toml", 0, stored.defaults)
    assert stored.folder_of(job).exists() == reused


def test_the_summary_has_each_settings_mean_and_its_t_interval_over_seeds():
    returns = [0.1, 0.2, 0.6, 0.5]
    table = pd.DataFrame({"time_cost": [1, 1, 1, 2], "seed": [0, 1, 2, 0], "return": returns})
    table = table.assign(algo="ppo", cost=0, bounce_cost=0, minus_target_se=None)
    summary = summarise(table, ["algo", "cost", "time_cost", "seed"])[0].data
    reach = 4.303 * (0.07 / 3) ** 0.5  # Student's t with two degrees of freedom, from a table.
    expected = [[0.3, 0.3 - reach, 0.3 + reach], [0.5, float("nan"), float("nan")]]
    found = summary[["return", "return_low", "return_high"]].to_numpy().tolist()
    assert found == [pytest.approx(row, abs=1e-4, nan_ok=True) for row in expected]


def test_the_interval_of_regret_holds_although_all_seeds_meet_the_same_episodes(monkeypatch):
    monkeypatch.setattr("ballgym.sweeps.summary._plot", lambda *_: None)
    rng, studies = np.random.default_rng(0), 1000
    for seeds_sd in (0.0001, 0.0004, 0.004):
        regret = rng.normal(0, seeds_sd, (studies, 3)) + rng.normal(0, 0.0004, (studies, 1))
        table = pd.DataFrame({"setting": np.arange(studies).repeat(3), "regret": regret.ravel()})
        table = table.assign(algo="ppo", cost=0, time_cost=0, bounce_cost=0, minus_target_se=0.0004)
        summary = summarise(table, ["algo", "setting"])[0].data
        assert ((summary["regret_low"] < 0) & (summary["regret_high"] > 0)).mean() > 0.935


def test_the_suite_has_every_task_and_needs_no_download(tmp_path, monkeypatch):
    monkeypatch.setattr(Source, "folder", mock.Mock(side_effect=AssertionError))
    jobs = read_jobs(SUITE, 0, store.Store(tmp_path).defaults)
    assert len(jobs) == 8 * 3 * 3
    assert {job.run.settings.task.name for job in jobs} == set(BUILT_IN)


class Hasty:
    """Says "in" at once, having checked that it sees the cost too."""

    def predict(self, observation, *_):
        assert observation.shape[1] == 5
        return np.full(len(observation), 2), None


def test_a_users_agents_stand_in_one_table_with_the_algorithms(config, address):
    named = "[settings]\nany = {cost = [0.01, 0.04], observation = 'evidence'}\nother = {}"
    config.write_text(CONFIG + named)
    agents = {"best": lambda settings, seed: "optimal", "hasty": lambda settings, seed: Hasty()}
    options = {"grid": {"setting": "any", "seed": 0}, "agents": agents, "scheduler": address}
    result = ballgym.sweep(config, config.parent / "out", **options)
    table = result.table.set_index("algo")
    assert (list(table.index), result.trained) == (["ppo", "best", "hasty"], 1)
    env = {"episodes": 200, "max_simulations": 4, "trials": config.parent / "stimuli.csv"}
    best = [ballgym.evaluate("optimal", cost=cost, **env) for cost in (0.01, 0.02, 0.04)]
    returns = (table["return"] + table["regret"]).tolist()
    assert returns == pytest.approx([np.mean([each.mean_return.mean for each in best])] * 3)
    assert table["regret"]["best"] == 0 < table["regret"]["hasty"]
    assert [path.name for path in result.report.parent.glob("*.svg")] == ["regret.svg"]


def test_a_released_sweep_keeps_its_one_recipe_at_a_low_cost(tmp_path):
    stored = store.Store(shutil.copytree(SECOND / "sweep", tmp_path / "out"))
    usual, cheap = read_jobs(SECOND / "sweep.toml", 0, stored.defaults, {"cost": [0.01, 0.001]})
    assert cheap.run.recipe == usual.run.recipe


def test_the_evaluation_takes_what_load_people_takes_with_paths_beside_the_config(tmp_path):
    shutil.copytree(RELEASED / "hole-responses", tmp_path / "lab")
    (tmp_path / "sweep.toml").write_text(
        "[grid]\nnet_arch = [8, 4]\n[evaluation]\ndata = ['lab/resp*.csv']\n"
        "stimuli = 'lab/stimuli.csv'\nwhere = {participant = 'simulated-002'}\nfar_out = false"
    )
    (job,) = read_jobs(tmp_path / "sweep.toml", 0, store.Store(tmp_path).defaults)
    assert set(job.evaluating.people.responses["participant"]) == {"simulated-002"}
    assert job.run.recipe["net_arch"] == [8, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[grid]\ncosts = [1]", "'costs'; choose from task, cost"),
        ("[grid]\nlearning_rte = 0.1", "'learning_rte'; choose from .*learning_rate"),
        (
            "[grid]\nalgo = ['ppo', 'dqn']\nn_epochs = 2",
            "hyper-parameter of dqn cannot be 'n_epochs'",
        ),
        ("[grid]\ncost = [0.1, -1]", "cost is -1"),
        ("[grid]\nalgo = ['ppo', 'sac']", "algo cannot be 'sac'"),
        ("[grid]\ncost = [[0.01, 0.1]]", "give one cost"),
        ("[grid]\nmodel = 'code.py:Mine'", "add --import FILE.py"),
        ("[grid]\nseed = []", "number of runs is 0"),
        ("[grid]\n[settings]\neasy = 1", "'easy' must be a table"),
        ("[grid]\n[settings]\neasy = {costs = 1}", "setting 'easy' cannot be 'costs'"),
        ("[grid]\nsetting = 'hard'\n[settings]\neasy = {}", "'hard'; choose from easy"),
        ("cost = [1]", r"must go under \[grid\]"),
    ],
)
def test_a_bad_config_is_refused_before_any_training(text, message, config, tmp_path):
    config.write_text(text)
    with pytest.raises(InputError, match=message):
        ballgym.sweep(config, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["results.csv", "sweep.json"])
def test_a_sweep_replaces_no_file_of_the_users(name, config, tmp_path):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=name):
        ballgym.sweep(config, tmp_path)


def test_a_sweep_needs_no_download_unless_it_names_the_data(config, monkeypatch, capsys):
    monkeypatch.setattr(Source, "folder", mock.Mock(side_effect=DownloadError("No network.")))
    config.write_text("[grid]\ntask = 'red-green'")
    (job,) = read_jobs(config, 0, store.Store(config.parent).defaults)
    assert job.evaluating.people is None
    assert "no likeness to people. No network." in capsys.readouterr().err
    config.write_text("[grid]\ntask = 'red-green'\n[evaluation]\ndata = 'smith2017'")
    with pytest.raises(InputError, match="No network"):
        read_jobs(config, 0, store.Store(config.parent).defaults)


def test_the_example_config_is_sound(tmp_path):
    assert len(read_jobs(ROOT / "examples/sweep.toml", 0, store.Store(tmp_path).defaults)) == 9
