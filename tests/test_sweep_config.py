"""A sweep's config is checked whole, before any run is trained."""

import shutil
from unittest import mock

import pytest

import ballgym
from ballgym import InputError
from ballgym.papers.download import DownloadError, Source
from support import RELEASED, ROOT
from sweep_support import (
    config_fixture,  # noqa: F401
    jobs_of,
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[grid]\ncosts = [1]", "'costs'; choose from task, cost"),
        ("[grid]\nlearning_rte = 0.1", "'learning_rte'; choose from .*learning_rate"),
        ("[grid]\nalgo = ['ppo', 'dqn']\nn_epochs = 2", "of dqn cannot be 'n_epochs'"),
        ("[grid]\ncost = [0.1, -1]", "cost is -1"),
        ("[grid]\nalgo = ['ppo', 'sac']", "algo cannot be 'sac'"),
        ("[grid]\ncost = [[0.01, 0.1]]", "give one cost"),
        ("[grid]\nmodel = 'code.py:Mine'", "add --import FILE.py"),
        ("[grid]\nseed = []", "number of runs is 0"),
        ("[grid]\ntask = 'catch'\naim = true\nalgo = 'dqn'", "algo is 'dqn'"),
        ("[grid]\ntask = 'catch'\nscenes = 2", "scenes is 2"),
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


def test_a_list_of_layer_sizes_is_one_network(config, tmp_path):
    config.write_text("[grid]\nnet_arch = [8, 4]")
    (job,) = jobs_of(config, tmp_path)
    assert job.run.recipe["net_arch"] == [8, 4]


def test_the_scenes_can_be_an_axis_and_only_one_scene_has_people(config, tmp_path):
    config.write_text("[grid]\nscenes = [1, 3]")
    one, three = jobs_of(config, tmp_path)
    assert (one.labels["scenes"], three.labels["scenes"]) == (1, 3)
    assert one.evaluation.people is not None
    assert three.evaluation.people is None


def test_the_evaluation_takes_what_load_people_takes_with_paths_beside_the_config(tmp_path):
    shutil.copytree(RELEASED / "hole-responses", tmp_path / "lab")
    (tmp_path / "sweep.toml").write_text(
        "[grid]\n[evaluation]\ndata = ['lab/resp*.csv']\nstimuli = 'lab/stimuli.csv'\n"
        "where = {participant = 'simulated-002'}\nfar_out = false"
    )
    (job,) = jobs_of(tmp_path / "sweep.toml", tmp_path)
    assert set(job.evaluation.people.responses["participant"]) == {"simulated-002"}


@pytest.fixture
def no_network(monkeypatch):
    monkeypatch.setattr(Source, "folder", mock.Mock(side_effect=DownloadError("No network.")))


@pytest.mark.usefixtures("no_network")
def test_a_sweep_goes_on_without_people_that_it_cannot_download(config, tmp_path, capsys):
    config.write_text("[grid]\ntask = 'red-green'")
    (job,) = jobs_of(config, tmp_path)
    assert job.evaluation.people is None
    assert "no likeness to people. No network." in capsys.readouterr().err


@pytest.mark.usefixtures("no_network")
def test_a_sweep_needs_the_people_that_its_config_names(config, tmp_path):
    config.write_text("[grid]\ntask = 'red-green'\n[evaluation]\ndata = 'smith2017'")
    with pytest.raises(InputError, match="No network"):
        jobs_of(config, tmp_path)


def test_the_example_config_is_sound(tmp_path):
    assert len(jobs_of(ROOT / "examples/sweep.toml", tmp_path)) == 9
