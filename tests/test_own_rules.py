"""A user's own stopping rule is run, computed exactly and checked as ours are."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym import InputError, InternalModel, ModelFile, parameter
from ballgym.evaluation import running
from ballgym.physics.samples import VoteChances
from ballgym_agents import VoteRule
from ballgym_agents.fitted import ListedStops, rule_to_table
from ballgym_agents.rules import walk_rules
from support import drawn, example

Collapsing = example("own_rule.py").Collapsing


@dataclass(frozen=True)
class Impatient(VoteRule):
    """Stops with some probability after each vote, and less often on a tie."""

    chance: float = parameter(0.5, low=0.05, high=1)

    def stop(self, yes, no, n):
        return self.chance * (n > 0) * (1 - 0.8 * (yes == no))


collapsing_rules = st.builds(Collapsing, st.floats(1, 6), st.floats(0, 1))
impatient_rules = st.builds(Impatient, st.floats(0.05, 1))


def endings(rule):
    return walk_rules([rule], 12, 0.5, undecided=True)[0]


def episodes(agent, count=500, **settings):
    return ballgym.evaluate(agent, episodes=count, **settings).episodes


@given(collapsing_rules | impatient_rules, st.floats(0, 1), st.floats(0, 1))
def test_the_probabilities_of_a_rules_endings_sum_to_one(rule, cut, other_cut):
    p_yes = min(cut, other_cut)
    p_no = 1 - max(cut, other_cut)
    votes = VoteChances(*np.array([[p_yes], [p_no], [0], [0], [0]]))
    assert endings(rule).chances(votes).sum() == pytest.approx(1)


@given(collapsing_rules)
def test_a_list_of_a_rules_stops_ends_where_the_rule_does(rule):
    listed = ListedStops.like(endings(rule))
    assert endings(listed).signature == endings(rule).signature


def test_a_rule_that_returns_a_probability_stops_that_often():
    simulations = episodes(Impatient(0.3), 3000)["simulations"]
    assert (simulations == 1).mean() == pytest.approx(0.3, abs=0.03)


def test_a_rule_that_returns_a_probability_plays_the_same_in_any_batch(monkeypatch):
    in_one_batch = episodes(Impatient(0.3), 3000)
    monkeypatch.setattr(running, "_SLOTS", 7)
    assert (episodes(Impatient(0.3), 300) == in_one_batch[:300]).all()


class Tossing(VoteRule):
    """Draws random numbers itself, where it should return a probability."""

    rng = np.random.default_rng(0)

    def stop(self, yes, no, n):
        return (n > 0) & (self.rng.random(np.shape(n)) < 0.25)


@pytest.fixture(scope="module")
def people():
    simulated = ballgym.export("sprt:3", drawn(120), participants=4)
    return ballgym.load_people(simulated.responses, simulated.stimuli)


def test_a_rule_that_draws_random_numbers_is_scored_by_running_it(people):
    result = ballgym.score(Tossing(), people, repeats=200)
    assert result.predictions["simulations"].mean() == pytest.approx(4, rel=0.03)
    assert not result["log_likelihood_exact"]


def test_a_rule_that_draws_random_numbers_cannot_be_fitted(people):
    with pytest.raises(InputError, match="draws random numbers"):
        ballgym.fit(people, rules=Tossing())


def test_a_rule_that_changes_its_arguments_and_defers_its_answer_plays_as_usual():
    class Meddling(VoteRule):
        def stop(self, yes, no, n):
            yes -= no
            return n >= 2

        def answer(self, yes, no, n):
            return super().answer(yes, no, n)

    assert (episodes(Meddling) == episodes("fixed:2")).all()


def test_a_rule_is_asked_for_its_answer_at_the_cap():
    class Contrary(Collapsing):
        def answer(self, yes, no, n):
            return yes < no

    capped = episodes(Contrary(6, 0), max_simulations=2)
    assert (capped["response"] == 1 - episodes("fixed:2")["response"]).all()


def test_a_rule_that_is_written_for_single_numbers_is_told_that_it_gets_arrays():
    class Scalar(VoteRule):
        def stop(self, yes, no, n):
            return yes > 2 or no > 2

    with pytest.raises(InputError, match="gets arrays"):
        episodes(Scalar)


def test_a_rule_with_parameters_is_told_that_it_must_be_a_dataclass():
    class Undecorated(VoteRule):
        count = parameter(1, low=0, high=2)

        def stop(self, yes, no, n):
            return n > self.count

    with pytest.raises(InputError, match="put @dataclass"):
        episodes(Undecorated)


def test_a_rule_that_returns_no_probability_is_named():
    class Leaky(VoteRule):
        def stop(self, yes, no, n):
            return yes - no

    with pytest.raises(InputError, match=r"Leaky\.stop returned"):
        ballgym.score(Leaky)


def test_a_model_file_is_refused_if_its_rules_class_has_since_changed(monkeypatch):
    file = ModelFile(InternalModel(), rule_to_table(Collapsing(4, 0.5)))
    assert len(ballgym.predict(file, drawn(5))) == 5
    monkeypatch.setattr(Collapsing, "stop", lambda self, yes, no, n: abs(yes - no) >= self.start)
    with pytest.raises(InputError, match="no longer does what it did"):
        ballgym.predict(file, drawn(5))
