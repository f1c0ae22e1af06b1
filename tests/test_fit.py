import numpy as np
import pytest

import ballgym
from ballgym import InputError, InternalModel, ModelFile
from ballgym.fitting.catch import FULL_MODEL, CatchFitter
from ballgym.fitting.hole import HoleFitter
from ballgym.fitting.hole_rules import WeightedRule
from ballgym.fitting.landings import Landings
from ballgym.physics.model import PRESETS
from ballgym.physics.streams import Stream
from ballgym.scoring.resampling import trajectory_folds
from ballgym_agents import SPRT
from ballgym_agents.fitted import FittedAgent
from support import drawn


def test_the_2015_fit_reaches_its_targets_and_its_file_is_an_agent(tmp_path, cli):
    result = cli.json("fit", "--out", tmp_path / "fitted.toml")
    assert result["held_out"]["choice_r"] >= 0.86
    assert result["held_out"]["rt_r"] >= 0.78
    score = cli.json("score", tmp_path / "fitted.toml")
    assert (score["in_sample"], result["held_out"]["in_sample"]) == (True, False)
    assert score["beta_ms"] == result["parameters"]["beta_ms"]
    assert score["choice_rmse"] == pytest.approx(result["held_out"]["choice_rmse"], abs=0.01)
    assert "--overwrite" in cli.error("fit", "--out", tmp_path / "fitted.toml")


def test_the_threshold_and_rt_coefficients_are_recovered():
    truth = ModelFile(
        InternalModel(15, 100, 200_000, 70, edge_tolerance=15),
        {"threshold_in": 2, "threshold_miss": 2},
        {"beta_ms": [684, 46, 64]},
    )
    simulated = ballgym.export(FittedAgent(truth), participants=40, rt_noise=0.745)
    fitter = HoleFitter(ballgym.load_people(simulated.responses, simulated.stimuli), 0)
    fits = fitter.fit_all(np.ones(384, bool), lambda _: None)
    found = fits[fitter.choose(fits)].parameters
    assert (found["threshold_in"], found["threshold_miss"]) == (2, 2)
    assert (abs(np.subtract(found["beta_ms"], [684, 46, 64])) < [90, 30, 10]).all()


def test_the_catch_fit_recovers_the_prior_and_ignores_held_out_people():
    model = PRESETS["smith-vul2013"]
    simulated = ballgym.export("fixed:1", drawn(60).without_holes(), participants=60, model=model)
    people = ballgym.load_people(simulated.responses, simulated.stimuli)
    known = trajectory_folds(people.stimuli, 0) != 0
    found = CatchFitter(people, 0).fit(FULL_MODEL, known).parameters
    assert found["prior_sd"] == pytest.approx(model.prior_sd, rel=0.15)
    people.means.loc[~known, "mean_y"] = 0
    assert CatchFitter(people, 0).fit(FULL_MODEL, known).parameters == found


def test_published_means_fit_too_and_the_file_is_a_model(tmp_path, cli):
    assert "r of means" in cli("fit", "--task", "catch", "--out", tmp_path / "catch.toml")
    assert (
        cli.json("score", "fixed:1", "--task", "catch", "--model", tmp_path / "catch.toml")[
            "mean_r"
        ]
        > 0.93
    )


@pytest.mark.parametrize("model", [InternalModel(edge_tolerance=12), PRESETS["hamrick2015"]])
def test_the_fits_smooth_chances_are_the_envs(model):
    trials = drawn(30)
    smooth = Landings(trials, Stream(0, "tune"), 20_000).chance_of_in(model)
    np.testing.assert_allclose(
        smooth, ballgym.simulate(trials, 50_000, model=model)["p_in"], atol=0.025
    )


def test_weighted_votes_that_all_count_twice_are_sprt():
    landings, model = Landings(drawn(30), Stream(0, "tune"), 500), InternalModel()
    says_in, samples = WeightedRule(4, 6)(landings, model, {"clear_margin": 0})
    np.testing.assert_allclose(
        says_in, SPRT(2, 3).chance_of_in(landings.chance_of_in(model)), atol=1e-9
    )
    np.testing.assert_allclose(
        samples, SPRT(2, 3).expected_simulations(landings.chance_of_in(model))
    )


def test_too_few_trajectories_are_refused():
    simulated = ballgym.export("sprt:1", drawn(5), participants=2)
    with pytest.raises(InputError, match="5 trajectories; a fit needs from 6"):
        ballgym.fit(simulated.responses, simulated.stimuli)


def test_the_2015_paper_comes_back(tmp_path, cli):
    tables = cli.json("replicate", "hamrick2015", "--out", tmp_path)["tables"]
    for source in ("plotted points", "ours"):
        best = min(
            (r for r in tables["search"] if r["source"] == source), key=lambda r: r["rt_rmse_ms"]
        )
        assert (best["T"], best["sigma_adj"]) == (2, 0.9)
    for row in tables["people"]:
        assert row["plotted points"] == pytest.approx(row["printed"], rel=0.003)
    for row in tables["model_fits"]:
        assert row["ours"] == pytest.approx(
            row["plotted points"], abs=0.015 if row["printed"] < 1 else 10
        )
    assert {path.stem for path in tmp_path.glob("*.svg")} == {"figure_2", "figure_3"}
