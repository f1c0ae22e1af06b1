import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym import InputError, Settings
from ballgym.envs.core import Episodes
from ballgym.envs.observations import read_difficulty
from ballgym.envs.pool import Pool
from ballgym.physics.streams import Stream
from ballgym.scoring import evaluation
from ballgym.scoring.behaviour import observe
from ballgym.tasks.box.designs import DESIGNS
from ballgym_agents import (
    SPRT,
    FixedN,
    InformedOptimum,
    MovingThresholds,
    Optimum,
    VoteOdds,
    load_agent,
)
from ballgym_agents.thresholds import outcomes
from ballgym_agents.tuning import best_catch_rules, best_fixed_votes, best_sprt, expected_return
from support import drawn

THRESHOLDS = st.integers(1, 4)


@given(st.floats(0.01, 0.99).filter(lambda p: abs(p - 0.5) > 0.01), st.integers(1, 8))
def test_the_closed_forms_are_the_papers_equations(p, t):
    odds = (1 - p) / p
    samples = t / (1 - 2 * p) - 2 * t / (1 - 2 * p) * (1 - odds**t) / (1 - odds ** (2 * t))
    assert SPRT(t).chance_of_in(p) == pytest.approx(p**t / (p**t + (1 - p) ** t))
    assert SPRT(t).expected_simulations(p) == pytest.approx(samples)


@given(THRESHOLDS, THRESHOLDS)
def test_the_closed_forms_hold_at_the_ends_and_the_middle(a, b):
    assert SPRT(a, b).chance_of_in([0, 0.5, 1]) == pytest.approx([0, b / (a + b), 1])
    assert SPRT(a, b).expected_simulations([0, 0.5, 1]) == pytest.approx([b, a * b, a])


@given(THRESHOLDS, THRESHOLDS, st.floats(0, 1))
def test_walking_every_path_gives_the_closed_forms(a, b, p):
    closed = SPRT(a, b).chance_of_in(p), SPRT(a, b).expected_simulations(p)
    assert np.ravel(outcomes(SPRT(a, b), np.array([p]), 250)) == pytest.approx(closed, abs=1e-5)


@pytest.mark.parametrize("agent", [SPRT(2), SPRT(1, 3)], ids=str)
def test_sprt_in_the_env_matches_the_equations(agent):
    trials = drawn(24)
    p = ballgym.simulate(trials, 200_000)["p_in"]
    seen = observe([agent], Settings.of(), trials, 0, 10_000)[0].predictions()
    np.testing.assert_allclose(seen["p_in"], agent.chance_of_in(p), atol=0.02)
    np.testing.assert_allclose(seen["simulations"], agent.expected_simulations(p), rtol=0.03)


@pytest.mark.parametrize(
    "keywords", [{}, {"bounce_cost": 0.02}, {"cost": 0, "max_simulations": 4}], ids=str
)
def test_solved_values_match_mean_returns_and_nothing_beats_them(keywords):
    settings = Settings.of(**keywords)
    odds = VoteOdds(settings, 0)
    rules = [
        best_sprt(odds, symmetric=True),
        best_sprt(odds, symmetric=False),
        best_fixed_votes(odds),
    ]
    optima = [Optimum(odds), InformedOptimum(odds)]
    values = [expected_return(rule, odds) for rule in rules] + [each.value for each in optima]
    results = evaluation.evaluate_all(rules + optima, settings, 200_000, Stream(0, "evaluate"))
    assert [each.mean_return.mean for each in results] == pytest.approx(values, abs=0.004)
    assert max(values[:3]) <= values[3] + 1e-12 < values[4]
    same = MovingThresholds.like(optima[0], settings.max_simulations)
    assert expected_return(same, odds) == pytest.approx(values[3], abs=1e-5)


@pytest.mark.parametrize("design", DESIGNS)
def test_bounces_can_be_read_from_the_trajectory(design):
    settings = Settings.of("catch", trials=design)
    observations = Episodes(Pool(settings, Stream(0, "train")), 3000).observations
    assert (read_difficulty(observations)[1] == drawn(3000, settings.trials).true_bounces).all()


def test_the_tuned_catch_rules_beat_their_neighbours_on_other_episodes():
    fixed, precision = best_catch_rules(Settings.of("catch"), 0)
    results = {
        name: ballgym.evaluate(name, task="catch", episodes=50_000).mean_return.mean
        for name in (str(fixed), str(precision), "fixed:4", "fixed:16", "precision:35")
    }
    assert results[str(precision)] > results[str(fixed)] > max(list(results.values())[2:])


def test_an_evaluation_does_not_depend_on_the_batch(monkeypatch):
    wide = ballgym.evaluate("sprt:3", episodes=3000).episodes
    monkeypatch.setattr(evaluation, "_SLOTS", 7)
    assert (ballgym.evaluate("sprt:3", episodes=500).episodes == wide[:500]).all()


def test_an_agent_gets_its_state_back_and_hears_of_each_start():
    class Counting:
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            steps = np.where(episode_start, 0, 0 if state is None else state + 1)
            return (steps == 3).astype(int), steps

    assert (ballgym.evaluate(Counting(), episodes=5000).episodes["simulations"] == 3).all()


def test_a_tie_answers_in_and_one_observation_gets_one_action():
    action, _ = FixedN(2).predict(np.array([0.2, 0.2, 0, 0], np.float32))
    assert (action.shape, action) == ((), 2)


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("sprt", {}, "'sprt' is unknown; give sprt:2"),
        ("sprt:1.5", {}, "'sprt:1.5' is unknown"),
        ("sprt:0", {}, "threshold is 0; give a whole number from 1"),
        ("fixed:5000", {}, "is 5000"),
        ("precision:20,1", {}, "minimum count is 1"),
        ("sprt:2", {"task": "catch"}, "agent of the hole task"),
        ("optimal:informed", {"observation": "evidence"}, "made for the 'trajectory' observation"),
    ],
)
def test_a_bad_agent_names_its_value_and_the_fix(name, keywords, message):
    with pytest.raises(InputError, match=message):
        load_agent(name, **keywords)
