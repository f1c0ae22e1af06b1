import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym import InputError, Settings
from ballgym.envs.core import Episodes
from ballgym.envs.pool import Pool
from ballgym.evaluation import running as evaluation
from ballgym.physics.samples import VoteChances
from ballgym.physics.streams import Stream
from ballgym.tasks.box.stimuli import read_difficulty
from ballgym_agents import SPRT, FixedN, load_agent
from ballgym_agents.baselines import tuned_baselines
from ballgym_agents.rules import walk_rules
from ballgym_agents.tuning import Tuning
from support import DESIGNS, drawn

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


@given(THRESHOLDS, THRESHOLDS, st.floats(0, 1), st.floats(0, 0.3))
def test_the_walk_gives_the_closed_forms_and_undecided_votes_only_take_longer(a, b, p, undecided):
    (stops,) = walk_rules([SPRT(a, b)], 200, 1, undecided=True)
    votes = VoteChances(*np.array([[p], [1 - p], [0], [0], [0]]) * (1 - undecided))
    closed = SPRT(a, b).chance_of_in(p), SPRT(a, b).expected_simulations(p) / (1 - undecided)
    (says_yes,), (by_count,) = stops.means(votes)
    assert (says_yes, by_count @ np.arange(len(by_count))) == pytest.approx(closed, abs=2e-3)
    assert stops.chances(votes).sum() == pytest.approx(1)


class Opaque:
    """The same agent, as one that can only be run."""

    def __init__(self, agent):
        self.observation, self.predict = agent.observation, agent.predict


@pytest.mark.parametrize("name", ["sprt:1,3", "fixed:2", "optimal:informed"])
def test_the_walk_gives_what_episodes_of_the_env_give(name):
    simulated = ballgym.export("sprt:1", drawn(24), participants=2)
    people, agent = ballgym.load_people(simulated.responses, simulated.stimuli), load_agent(name)
    exact, run = (
        ballgym.score(a, people, repeats=8000).predictions for a in (agent, Opaque(agent))
    )
    np.testing.assert_allclose(exact["p_in"], run["p_in"], atol=0.03)
    np.testing.assert_allclose(exact["simulations"], run["simulations"], rtol=0.04)
    assert (exact["p_in"] != run["p_in"]).any()


@pytest.mark.parametrize(
    "keywords",
    [{}, {"bounce_cost": 0.01, "time_cost": 0.01}, {"cost": 0, "max_simulations": 4}],
    ids=str,
)
def test_solved_values_match_mean_returns_and_nothing_beats_them(keywords):
    agents = Tuning(Settings.of(**keywords), 0)
    players = [baseline.player for baseline in tuned_baselines(agents).everyone]
    *rules, optimum, informed = [player.agent for player in players]
    values = [*agents.vote_mdp.expected_returns(rules), optimum.value, informed.value]
    results = evaluation.evaluate_all(players, agents.settings, 130_000, Stream(0, "evaluate"))
    assert [each.mean_return.mean for each in results] == pytest.approx(values, abs=0.005)
    assert max(values[:-2]) <= optimum.value + 1e-12 < informed.value
    assert agents.vote_mdp.expected_returns([optimum]) == pytest.approx([optimum.value])


@pytest.mark.parametrize("design", DESIGNS)
def test_bounces_can_be_read_from_the_trajectory(design):
    settings = Settings.of("catch", trials=design)
    observations = Episodes(Pool(settings, Stream(0, "train")), 3000).observations
    assert (read_difficulty(observations)[1] == drawn(3000, settings.trials).true_bounces).all()


def test_the_tuned_catch_rules_beat_their_neighbours_on_other_episodes():
    env = {"task": "catch", "max_simulations": 20}
    fixed, precision = (one.name for one in tuned_baselines(Tuning(Settings.of(**env), 0)).rules)
    results = {
        name: ballgym.evaluate(name, episodes=50_000, **env).mean_return.mean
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
        ("sprt:1.5", {}, "threshold is 1.5"),
        ("sprt:2 4", {}, "'sprt:2 4' is unknown"),
        ("sprt:1,2,3", {}, "'sprt:1,2,3' is unknown"),
        ("sprt:0", {}, "threshold is 0; give a whole number from 1"),
        ("fixed:5000", {}, "is 5000"),
        ("precision:20,1", {}, "minimum count is 1"),
        ("sprt:2", {"task": "catch"}, "cannot play the catch task"),
        ("optimal:informed", {"observation": "evidence"}, "made for the 'trajectory' observation"),
    ],
)
def test_a_bad_agent_names_its_value_and_the_fix(name, keywords, message):
    with pytest.raises(InputError, match=message):
        load_agent(name, **keywords)
