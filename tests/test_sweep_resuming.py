"""A sweep does only what its folder lacks, whichever release began it."""

import json
import shutil

import pandas as pd
import pytest

import ballgym
from ballgym import InputError
from ballgym.cli.own_code import import_file
from ballgym.sweeps import store
from ballgym_agents import Run
from support import RELEASED, drawn
from sweep_support import CONFIG, config_fixture, jobs_of, scheduler_fixture, sweep_fixture  # noqa: F401

SECOND = RELEASED.with_name("0.2.0")
ONE_RUN = CONFIG.replace("[0, 1]", "0")


def times_of_policies(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("runs/*/model.zip")}


def runs_of(result):
    return [Run.read(result.report.parent / "runs" / name) for name in result.table["run"]]


def define_class(folder, code):
    folder.mkdir()
    (folder / "model.py").write_text(code)
    import_file(folder / "model.py")


def test_a_changed_evaluation_trains_nothing(sweep, tmp_path):
    assert sweep().trained == 2
    before = times_of_policies(tmp_path / "out")
    again = sweep(CONFIG.replace("episodes = 200", "episodes = 300"), seed=7)
    assert again.table[["episodes", "evaluation_seed"]].to_numpy().tolist() == [[300, 7]] * 2
    assert (again.trained, again.reused) == (0, 2)
    assert times_of_policies(tmp_path / "out") == before


def test_a_changed_grid_trains_its_new_runs(sweep):
    sweep(ONE_RUN, grid={"net_arch": [8]})
    grown = sweep(ONE_RUN, grid={"net_arch": [[8], [8, 4]]})
    assert (grown.trained, grown.reused) == (1, 1)
    assert [run.recipe["net_arch"] for run in runs_of(grown)] == [[8], [8, 4]]
    assert list(grown.table["net_arch"]) == ["[8]", "[8, 4]"]


def test_a_changed_stimulus_file_trains_its_runs_again(sweep, tmp_path):
    sweep(ONE_RUN)
    ballgym.write_stimuli(drawn(40, seed=1), tmp_path / "stimuli.csv")
    assert sweep(ONE_RUN).trained == 1


def test_a_finished_sweep_needs_neither_its_page_nor_a_cluster(sweep):
    first = sweep()
    first.report.unlink()
    second = sweep(scheduler="nowhere://")
    assert second.report.exists()
    assert second.table.equals(first.table)


def test_a_sweep_keeps_the_recipe_and_the_steps_that_it_began_with(sweep, monkeypatch):
    default_steps = CONFIG.replace("steps = 256\n", "")
    monkeypatch.setattr(store, "default_steps", lambda *_: 256)
    sweep(default_steps, grid={"seed": 0})
    monkeypatch.setattr(store, "default_steps", lambda *_: 512)
    monkeypatch.setattr(store, "default_recipe", lambda *_: {"gamma": 0.5})
    result = sweep(default_steps)
    old, new = runs_of(result)
    assert (result.reused, new.steps, new.recipe) == (1, 256, old.recipe)


@pytest.mark.parametrize("name", ["results.csv", "sweep.json"])
def test_a_sweep_replaces_no_file_of_the_users(name, config, tmp_path):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=name):
        ballgym.sweep(config, tmp_path)


def test_a_sweep_of_the_first_release_keeps_its_figures_and_gains_the_best_rule(
    scheduler, tmp_path
):
    out = shutil.copytree(RELEASED / "sweep", tmp_path / "out")
    pinned = pd.read_csv(out / "results.csv")
    result = ballgym.sweep(RELEASED / "sweep.toml", out, scheduler=scheduler)
    assert (result.trained, result.reused) == (0, 2)
    found = pd.read_csv(out / "results.csv")
    pd.testing.assert_frame_equal(found[pinned.columns], pinned)
    assert found["minus_best_rule"].notna().all()


def test_a_sweep_of_the_first_release_grows_with_that_releases_recipes(config, tmp_path):
    config.write_text("[grid]\nalgo = 'a2c'")
    (job,) = jobs_of(config, shutil.copytree(RELEASED / "sweep", tmp_path / "out"))
    assert job.run.steps == 8_000_000
    assert (job.run.recipe["n_steps"], job.run.recipe["net_arch"]) == (8, [64, 64])


def test_a_sweep_of_the_second_release_keeps_its_one_recipe_at_a_low_cost(tmp_path):
    out = shutil.copytree(SECOND / "sweep", tmp_path / "out")
    usual, cheap = jobs_of(SECOND / "sweep.toml", out, {"cost": [0.01, 0.001]})
    assert cheap.run.recipe == usual.run.recipe


def test_a_sweep_of_the_third_release_keeps_its_one_recipe_for_all_short_runs(config, tmp_path):
    kept = {"ppo hole short": {"steps": 6_000_000, "recipe": {"n_envs": 512}}}
    (tmp_path / "sweep.json").write_text(json.dumps({"format_version": 2, "defaults": kept}))
    config.write_text("[grid]\nsteps = [100_000, 1_000_000]")
    assert [job.run.recipe for job in jobs_of(config, tmp_path)] == [{"n_envs": 512}] * 2


@pytest.mark.parametrize("edit", [("< 0.7", "< 0.71"), ("bounces=1", "bounces=2")])
def test_runs_are_trained_again_only_if_an_edit_changes_what_a_class_does(edit, sweep, tmp_path):
    code = (SECOND / "own/model.py").read_text().replace("Doubtful", "Edited")
    versions = [code, f"# A remark.\n{code}", code.replace(*edit), code]
    trained = []
    for number, version in enumerate(versions):
        define_class(tmp_path / str(number), version)
        trained.append(sweep(ONE_RUN, grid={"model": "Edited"}).trained)
    assert trained == [1, 0, 1, 0]


@pytest.mark.parametrize(("chance", "is_reused"), [("0.7", True), ("0.6", False)])
def test_a_released_run_is_used_again_if_its_class_is_unchanged(chance, is_reused, tmp_path):
    define_class(tmp_path / "code", (SECOND / "own/model.py").read_text().replace("0.7", chance))
    out = shutil.copytree(SECOND / "own/sweep", tmp_path / "out")
    (job,) = jobs_of(SECOND / "own/sweep.toml", out)
    assert store.Store(out).folder_of(job).exists() == is_reused
