"""SPRT's closed forms, the exact walk over votes, and episodes of the env all agree."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym.physics.samples import VoteChances
from ballgym_agents import SPRT, load_agent
from ballgym_agents.rules import walk_rules
from support import drawn

thresholds = st.integers(1, 4)


@given(st.floats(0.01, 0.99).filter(lambda p: abs(p - 0.5) > 0.01), st.integers(1, 8))
def test_the_closed_forms_are_the_papers_equations(p, t):
    odds = (1 - p) / p
    samples = t / (1 - 2 * p) - 2 * t / (1 - 2 * p) * (1 - odds**t) / (1 - odds ** (2 * t))
    assert SPRT(t).chance_of_in(p) == pytest.approx(p**t / (p**t + (1 - p) ** t))
    assert SPRT(t).expected_simulations(p) == pytest.approx(samples)


@given(thresholds, thresholds)
def test_the_closed_forms_hold_where_the_papers_divide_by_zero(a, b):
    assert SPRT(a, b).chance_of_in([0, 0.5, 1]) == pytest.approx([0, b / (a + b), 1])
    assert SPRT(a, b).expected_simulations([0, 0.5, 1]) == pytest.approx([b, a * b, a])


@given(thresholds, thresholds, st.floats(0, 1), st.floats(0, 0.3))
def test_the_walk_gives_the_closed_forms_and_undecided_votes_only_take_longer(a, b, p, undecided):
    rule = SPRT(a, b)
    decided = 1 - undecided
    votes = VoteChances(*np.array([[p * decided], [(1 - p) * decided], [0], [0], [0]]))
    (stops,) = walk_rules([rule], 200, 1, undecided=True)
    says_yes, by_count = stops.means(votes)
    simulations = by_count[0] @ np.arange(by_count.shape[1])
    assert says_yes[0] == pytest.approx(rule.chance_of_in(p), abs=2e-3)
    assert simulations == pytest.approx(rule.expected_simulations(p) / decided, abs=2e-3)


class Opaque:
    """The same agent, as one that can only be run."""

    def __init__(self, agent):
        self.observation = agent.observation
        self.predict = agent.predict


@pytest.mark.parametrize("name", ["sprt:1,3", "fixed:2", "optimal:informed"])
def test_the_walk_gives_what_episodes_of_the_env_give(name):
    agent = load_agent(name)
    exact = ballgym.predict(agent, drawn(24), repeats=8000)
    counted = ballgym.predict(Opaque(agent), drawn(24), repeats=8000)
    np.testing.assert_allclose(exact["p_in"], counted["p_in"], atol=0.03)
    np.testing.assert_allclose(exact["simulations"], counted["simulations"], rtol=0.04)
    assert (exact["p_in"] != counted["p_in"]).any()
