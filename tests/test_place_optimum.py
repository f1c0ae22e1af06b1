"""The catch task's optimum on the evidence."""

import pytest

import ballgym
from ballgym.evaluation.running import evaluate_all
from ballgym.physics.streams import Stream
from ballgym_agents import PlaceOptimum, place_optimum
from ballgym_agents.lineup import line_up
from ballgym_agents.loading import open_agent
from support import drawn


@pytest.mark.parametrize(
    "env", [{}, {"bounce_cost": 0.004, "time_cost": 0.002}, {"trials": drawn(30), "cost": 0.03}]
)
def test_the_solvers_value_is_the_return_of_its_episodes(env, monkeypatch):
    monkeypatch.setattr(place_optimum, "_MOST_SAMPLES", 12 * 20_000)
    agents = line_up([open_agent("optimal")], {"task": "catch", "max_simulations": 12} | env, 3)
    (own,) = evaluate_all(agents.players, agents.settings, 20_000, Stream(3, "tune"))
    assert own.player.agent.value == pytest.approx(own.mean_return.mean, abs=1e-4)


def test_it_is_worth_its_value_on_unseen_episodes_and_no_baseline_beats_it():
    comparison = ballgym.compare(task="catch", max_simulations=20, episodes=50_000)
    optimum = comparison["optimal"]
    mean, se = optimum.evaluation.mean_return
    assert optimum.agent.value == pytest.approx(mean, abs=3 * se)
    fixed, precision, _ = (comparison.difference("optimal", name) for name in comparison.references)
    assert fixed.mean > 0.01
    assert precision.mean > -2 * precision.se


def test_it_takes_no_sample_that_costs_more_than_a_catch_is_worth():
    settings = ballgym.Settings.of("catch", cost=1, max_simulations=2)
    assert PlaceOptimum(place_optimum.PlaceEpisodes(settings, 0)).value == 0
