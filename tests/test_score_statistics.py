"""A score's statistics credit a model only with what it explains."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import bernoulli

import ballgym
from ballgym import InternalModel, ModelFile
from ballgym.scoring.resampling import group_folds
from support import RELEASED, drawn

RUN = RELEASED / "hole-run"


def test_people_only_takes_most_of_a_bias_that_follows_the_bounces():
    stimuli = drawn(120)
    table = ballgym.export("sprt:3", stimuli, participants=16, deadline=2).responses
    table = table.dropna(subset="rt_ms").drop(columns="deadline_ms")
    bounces = table["stimulus"].map(pd.Series(stimuli.true_bounces, index=stimuli.stimulus))
    probability_of_yes = 0.5 + 0.48 * 0.4**bounces
    rng = np.random.default_rng(0)
    table["response"] = (rng.random(len(table)) < probability_of_yes).astype(int)
    table["rt_ms"] = rng.permutation(table["rt_ms"])

    always_yes = ModelFile(InternalModel(), {"stops": "0 0 0 1"})
    gain = ballgym.score(always_yes, table, stimuli, repeats=200)["log_likelihood_gain"]
    # The agent's lapses have the true form and people only's bias does not, so a little is left.
    entropy_without_bounces = bernoulli.entropy(probability_of_yes.mean())
    information_in_bounces = entropy_without_bounces - bernoulli.entropy(probability_of_yes).mean()
    assert gain < information_in_bounces / 3


def test_a_model_without_noise_has_no_rt_r_within_counts_of_bounces():
    exact = {
        "position_sd": 0,
        "heading_kappa": np.inf,
        "drift_kappa": np.inf,
        "bounce_kappa": np.inf,
    }
    assert ballgym.score("sprt:1", model=exact)["rt_r_by_bounces"] == [None] * 3


def test_rt_r_within_counts_of_bounces_does_not_depend_on_the_folds():
    by_seed = [ballgym.score("sprt:1", seed=seed)["rt_r_by_bounces"] for seed in range(3)]
    assert np.ptp(by_seed, axis=0).max() < 0.05
    assert np.min(by_seed) > -0.15


def test_stimuli_of_one_group_share_a_fold():
    table = drawn(48).to_frame().assign(group=np.arange(48) % 12)
    folds = pd.Series(group_folds(ballgym.read_stimuli(table), 0))
    assert (folds.groupby(table["group"]).nunique() == 1).all()


def test_a_trained_policy_takes_a_response_model():
    plain = ballgym.score(RUN).predictions
    lapsing = ballgym.score(RUN, response={"lapse": 0.4}).predictions
    np.testing.assert_allclose(lapsing["p_in"], 0.2 + 0.6 * plain["p_in"])


def test_rt_coefficients_on_the_command_line_are_used_as_given(cli):
    assert cli.json("score", RUN, "--beta-ms", "500,40,30")["beta_ms"] == [500, 40, 30]


def test_a_policy_that_samples_its_actions_is_scored_as_it_plays():
    greedy = ballgym.score(RUN).predictions["simulations"]
    sampled = ballgym.score(RUN, stochastic=True).predictions["simulations"]
    assert abs(greedy - sampled).mean() > 0.1
    stimuli = ballgym.load_people().stimuli
    played = ballgym.evaluate(RUN, stochastic=True, trials=stimuli)
    assert played.simulations == pytest.approx(sampled.mean(), rel=0.02)
