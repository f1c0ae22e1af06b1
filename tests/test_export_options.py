"""The simulated people of `export` are what its options say."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean

import ballgym
from ballgym import parameter
from ballgym_agents import VoteRule
from support import drawn

STIMULI = drawn(120)


@dataclass(frozen=True)
class Fading(VoteRule):
    """One parameter's name begins with the other's, and `vary` must not confuse them."""

    lead: float = parameter(3, low=1, high=6)
    lead_decay: float = parameter(0, low=0, high=1)

    def stop(self, yes, no, n):
        return abs(yes - no) >= self.lead - self.lead_decay * n


def test_score_predict_and_export_give_the_same_geometric_mean_times():
    stimuli = ballgym.draw_stimuli(12, task="red-green")
    response = {"beta_ms": [200, 50, 10, 10]}
    table = ballgym.export("sprt:2", stimuli, participants=1500, response=response).responses
    predicted = ballgym.predict("sprt:2", stimuli, response=response).set_index("stimulus")["rt_ms"]
    scored = ballgym.score("sprt:2", table.head(120), stimuli, response=response).predictions
    exported = table.groupby("stimulus")["rt_ms"].agg(gmean)
    np.testing.assert_allclose(scored["rt_ms"], predicted[scored["stimulus"]], rtol=0.02)
    assert gmean(exported / predicted) == pytest.approx(1, abs=0.02)


def test_vary_changes_only_the_rules_parameter_that_it_names():
    varied = ballgym.export(Fading(), STIMULI, participants=20, vary={"lead": [3, 4]})
    assert varied.responses["simulations"].min() == 3
    assert set(varied.participants["lead"]) == {3, 4}


def test_varying_practice_gives_each_person_a_rate_of_speeding_up():
    simulated = ballgym.export("fixed:1", STIMULI, vary={"practice": 0.2})
    slopes = [
        np.polyfit(np.log(rows["trial"]), np.log(rows["rt_ms"]), 1)[0]
        for _, rows in simulated.responses.groupby("participant")
    ]
    assert np.corrcoef(slopes, simulated.participants["practice"])[0, 1] > 0.9


def test_a_parameter_that_is_zero_cannot_vary(cli, tmp_path):
    error = cli.error("export", "sprt:2", "--out", tmp_path, "--vary", "lapse=1")
    assert "lapse, which is 0" in error


def test_a_parameter_cannot_be_varied_twice(cli, tmp_path):
    twice = ["--vary", "base_ms=0.1", "--vary", "base_ms=0.2"]
    assert "base_ms twice" in cli.error("export", "sprt:2", "--out", tmp_path, *twice)


def test_exports_of_two_sizes_share_no_participant():
    few = ballgym.export("sprt:2", STIMULI, participants=5).responses
    more = ballgym.export("sprt:2", STIMULI, participants=10).responses
    assert set(few["participant"]).isdisjoint(more["participant"])


def three_people(agent):
    return ballgym.export(agent, participants=3).responses


def test_an_agent_that_simulates_more_takes_longer():
    assert three_people("sprt:6")["rt_ms"].mean() > 2 * three_people("sprt:1")["rt_ms"].mean()


def test_the_exports_of_two_agents_load_as_one_data_set():
    joined = pd.concat([three_people("sprt:1"), three_people("sprt:6")])
    people = ballgym.load_people(joined, "hamrick2015")
    assert people.responses["participant"].nunique() == 6
    assert people.left_out == {}


def test_the_exports_of_two_agents_have_independent_noise():
    def rt_noise(agent):
        table = three_people(agent)
        return np.log(table["rt_ms"]).groupby(table["stimulus"]).diff()

    assert abs(rt_noise("sprt:1").corr(rt_noise("fixed:1"))) < 0.1
