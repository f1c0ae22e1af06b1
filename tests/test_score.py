"""`score` gives the figures that are known for published and for simulated people."""

import numpy as np
import pytest
from scipy import stats

import ballgym
from ballgym.papers import hamrick2015
from ballgym.scoring.resampling import group_folds
from support import drawn


@pytest.fixture(scope="module")
def papers_model():
    return ballgym.score("sprt:2", model="hamrick2015")


def test_the_papers_model_gives_the_papers_votes():
    p_in = ballgym.simulate("hamrick2015", model="hamrick2015")["p_in"]
    assert abs(p_in - hamrick2015.conditions()["paper_p_sample"]).mean() < 0.015


def test_the_papers_model_gives_the_papers_correlations(papers_model):
    assert papers_model["choice_r"] == pytest.approx(0.78, abs=0.02)
    assert papers_model["rt_r"] == pytest.approx(0.75, abs=0.02)


def test_the_papers_model_gives_about_the_papers_rt_coefficients(papers_model):
    # The paper's 684, 46 and 64 are of arithmetic means, which lie above the geometric.
    assert papers_model["beta_ms"] == pytest.approx([636, 62, 68], abs=15)


def test_the_2015_means_have_their_floor_and_ceilings(papers_model):
    assert papers_model["rt_r_bounces_only"] == pytest.approx(0.73, abs=0.01)
    assert papers_model["choice_ceiling"] == pytest.approx(0.98, abs=0.01)
    assert papers_model["rt_ceiling"] == pytest.approx(0.86, abs=0.01)


def test_a_constant_count_has_no_coefficient_of_its_own():
    base, per_simulation, per_bounce = ballgym.score("fixed:3", repeats=200)["beta_ms"]
    assert (base, per_simulation) == (None, None)
    assert per_bounce > 0


def test_an_agent_that_never_simulates_has_null_correlations_with_a_reason():
    score = ballgym.score("fixed:0", repeats=200)
    assert (score["choice_r"], score["rt_r"], score.interval("rt_r")) == (None, None, None)
    assert "do not vary" in score.why_null()["choice_r"]


def test_the_printed_score_says_why_a_figure_is_missing(cli):
    assert "n/a for 'r of SDs'" in cli("score", "fixed:3", "--task", "catch")


def test_a_folds_own_times_never_reach_its_predictions():
    people = ballgym.load_people()
    in_fold = group_folds(people.stimuli, 0) == 0
    altered = hamrick2015.SOURCES[0].people()
    altered.means.loc[in_fold, "rt_ms"] *= 2
    before = ballgym.score("sprt:2", people, repeats=100).predictions["rt_ms"]
    after = ballgym.score("sprt:2", altered, repeats=100).predictions["rt_ms"]
    assert ((before == after) == in_fold).all()


def test_the_likelihood_share_is_that_of_the_single_trials():
    stimuli = drawn(30).without(["hole_y", "hole_size"])
    simulated = ballgym.export("fixed:2", stimuli, participants=25)
    score = ballgym.score("fixed:1", simulated.responses, simulated.stimuli)
    trials = score.people.responses
    places = trials["response"]
    by_stimulus = trials.groupby("stimulus")["response"]
    model = score.predictions.iloc[trials["stimulus_index"]]

    def gain(mean, sd):
        baseline = stats.norm.logpdf(places, places.mean(), places.std(ddof=0))
        return (stats.norm.logpdf(places, mean, sd) - baseline).sum()

    oracle = gain(by_stimulus.transform("mean"), by_stimulus.transform("std", ddof=0))
    expected = gain(model["mean_y"], model["sd_y"]) / oracle
    assert score["log_likelihood_share"] == pytest.approx(expected)


@pytest.fixture(scope="module")
def true_agent():
    simulated = ballgym.export("sprt:2", participants=30, rt_noise=0.1, seed=1)
    return ballgym.score("sprt:2", simulated.responses, simulated.stimuli)


def test_the_true_agent_reaches_the_ceilings(true_agent):
    assert true_agent["rt_r"] == pytest.approx(true_agent["rt_ceiling"], abs=0.02)
    assert true_agent["choice_r"] == pytest.approx(true_agent["choice_ceiling"], abs=0.01)


def test_the_true_agent_has_peoples_rt_quantiles(true_agent):
    quantiles = true_agent.tables["rt_quantiles"]
    np.testing.assert_allclose(quantiles["agent_ms"], quantiles["people_ms"], rtol=0.03)


def test_each_participant_has_a_row_with_their_own_correlations(true_agent):
    table = true_agent.tables["participants"]
    assert len(table) == 30
    assert (table[["choice_r", "rt_r"]] > 0.4).all(axis=None)


def test_timed_choices_have_four_plots(true_agent):
    names = ["rt_distributions", "quantile_probability", "by_stimulus", "each_person"]
    assert list(true_agent.plots()) == names
