"""Fitting each stimulus's means."""

from dataclasses import replace

import numpy as np
import pytest

import ballgym
from ballgym import InputError, InternalModel, ModelFile
from ballgym.fitting.means import means_objective
from ballgym.physics.streams import Stream
from ballgym.scoring.resampling import group_folds
from ballgym.tasks.box.landings import Landings
from ballgym.tasks.models import PRESETS
from program import Program
from support import as_means, drawn, fit_to_all

NOISE = {"position_sd": 15, "heading_kappa": 100, "drift_kappa": 200_000, "bounce_kappa": 70}


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    return tmp_path_factory.mktemp("fit") / "fitted.toml"


@pytest.fixture(scope="module")
def fit_2015(model_file):
    """The JSON of the default fit, which also writes the model file."""
    return Program().json("fit", "--out", model_file)


def test_the_2015_fit_beats_the_unfitted_model(fit_2015):
    unfitted = ballgym.score("sprt:2")
    assert fit_2015["held_out"]["choice_r"] >= unfitted["choice_r"] + 0.03
    assert fit_2015["held_out"]["rt_r"] >= unfitted["rt_r"] + 0.025


def test_the_2015_data_cannot_tell_the_noises_apart(fit_2015):
    assert set(fit_2015["not_identified"]) & {"position_sd", "heading_kappa", "drift_kappa"}


def test_a_fits_file_is_an_agent_that_predicts_what_the_fit_did(fit_2015, model_file, cli):
    score = cli.json("score", model_file)
    assert score["in_sample"]
    assert not fit_2015["held_out"]["in_sample"]
    assert score["beta_ms"] == fit_2015["parameters"]["beta_ms"]
    assert score["choice_rmse"] == pytest.approx(fit_2015["held_out"]["choice_rmse"], abs=0.01)


def test_a_fit_does_not_overwrite_a_file(fit_2015, model_file, cli):
    assert "--overwrite" in cli.error("fit", "--out", model_file)


def test_thresholds_noise_and_rt_coefficients_are_recovered_far_from_where_the_search_starts():
    model = InternalModel(**NOISE | {"bounce_kappa": 12}, edge_tolerance=35)
    truth = ModelFile(model, {"threshold_in": 3, "threshold_miss": 1}, {"beta_ms": [400, 120, 30]})
    simulated = ballgym.export(truth, participants=100)
    people = ballgym.load_people(simulated.responses, simulated.stimuli)
    found = means_objective(people, 0).parameters(fit_to_all(as_means(people), ["sprt"]))
    assert (found["threshold_in"], found["threshold_miss"]) == (3, 1)
    assert found["beta_ms"] == pytest.approx([400, 120, 30], rel=0.15)
    assert [found["edge_tolerance"], found["bounce_kappa"]] == pytest.approx([35, 12], rel=0.25)


def test_the_catch_fit_recovers_the_prior_and_its_file_predicts_what_it_did():
    model = InternalModel(**NOISE | {"bounce_kappa": 5}, prior_sd=400)
    simulated = ballgym.export(
        "fixed:1", drawn(60).without(["hole_y", "hole_size"]), participants=150, model=model
    )
    people = ballgym.load_people(simulated.responses, simulated.stimuli)
    found = fit_to_all(people, sd_scale=1, motor_sd=0)
    assert found.values["prior_sd"] == pytest.approx(400, rel=0.25)
    objective = means_objective(people, 0)
    fitted = objective.predict(found)
    run = ballgym.score(objective.file(found), people).predictions
    assert abs(fitted["mean_y"] - run["mean_y"]).mean() < 3
    assert (fitted["sd_y"] / run["sd_y"]).mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("task", ["hole", "catch"])
def test_a_folds_own_responses_never_reach_its_predictions(task):
    simulated = ballgym.export("fixed:2", drawn(18), participants=8, task=task)
    stimuli = simulated.stimuli
    held_out = stimuli.stimulus[group_folds(stimuli, 0) == 0]
    changed = simulated.responses.copy()
    in_fold = changed["stimulus"].isin(held_out)
    if task == "hole":
        changed.loc[in_fold, "response"] = 1
        changed.loc[in_fold, "rt_ms"] *= 1.7
    else:
        changed.loc[in_fold, "paddle_y"] /= 2

    def predictions(responses):
        fit = ballgym.fit(responses, stimuli, task=task, rules=["fixed"], fixed=NOISE)
        return fit.held_out.predictions

    before = predictions(simulated.responses)
    is_unchanged = (before == predictions(changed)).all(axis=1)
    assert (is_unchanged == before["stimulus"].isin(held_out)).all()


def test_published_means_fit_only_what_they_identify(tmp_path, cli):
    file = tmp_path / "catch.toml"
    fits = [cli.json("fit", "--task", "catch", "--seed", seed) for seed in (1, 2)]
    fits.append(cli.json("fit", "--task", "catch", "--out", file))
    assert [list(fit["parameters"]) for fit in fits] == [["prior_sd", "samples"]] * 3
    priors = [fit["parameters"]["prior_sd"] for fit in fits]
    assert max(priors) < 1.1 * min(priors)
    score = cli.json("score", "fixed:1", "--task", "catch", "--model", file)
    assert score["mean_r"] > 0.93
    assert score["in_sample"]


@pytest.mark.parametrize("model", [InternalModel(edge_tolerance=12), PRESETS["hamrick2015"]])
def test_the_fits_smooth_chances_are_the_envs(model):
    trials = drawn(30)
    smooth = Landings(trials, Stream(0, "tune"), 20_000).vote_chances(model).yes
    np.testing.assert_allclose(
        smooth, ballgym.simulate(trials, 50_000, model=model)["p_in"], atol=0.025
    )


def test_too_few_trajectories_are_refused():
    simulated = ballgym.export("sprt:1", drawn(5), participants=2)
    with pytest.raises(InputError, match=r"5 trajectories.* needs from 6"):
        ballgym.fit(simulated.responses, simulated.stimuli)


def test_the_2015_paper_comes_back(tmp_path, cli):
    tables = cli.json("replicate", "hamrick2015", "--out", tmp_path)["tables"]
    for source in ("plotted points", "ours"):
        rows = [row for row in tables["search"] if row["source"] == source]
        best = min(rows, key=lambda row: row["rt_rmse_ms"])
        assert (best["T"], best["sigma_adj"]) == (2, 0.9)
    for row in tables["people"]:
        assert row["plotted points"] == pytest.approx(row["printed"], rel=0.003)
    for row in tables["model_fits"]:
        assert row["ours"] == pytest.approx(
            row["plotted points"], abs=0.015 if row["printed"] < 1 else 10
        )
    assert {path.stem for path in tmp_path.glob("*.svg")} == {"figure_2", "figure_3"}


def test_one_missing_mean_time_does_not_drop_the_other_times():
    people = ballgym.load_people()
    rt_ms = people.means["rt_ms"].mask(people.means.index == 0)
    with_a_gap = replace(people, means=people.means.assign(rt_ms=rt_ms))
    whole = fit_to_all(people, ["sprt"], **NOISE)
    assert fit_to_all(with_a_gap, ["sprt"], **NOISE).bic == pytest.approx(whole.bic, rel=0.02)
