"""The catch task's optimum on the evidence, and the episodes on which it is solved."""

import pytest

import ballgym
from ballgym import Settings
from ballgym.evaluation.running import evaluate_all
from ballgym.physics.streams import Stream
from ballgym_agents import PlaceOptimum, Precision, place_optimum
from ballgym_agents.baselines import tuned_baselines
from ballgym_agents.place_optimum import PlaceEpisodes
from ballgym_agents.players import make_player
from ballgym_agents.tuning import Tuning
from support import drawn


@pytest.mark.parametrize(
    "env", [{}, {"bounce_cost": 0.004, "time_cost": 0.002}, {"trials": drawn(30), "cost": 0.03}]
)
def test_a_tuned_value_is_what_the_env_pays_in_the_same_episodes(env, monkeypatch):
    monkeypatch.setattr(place_optimum, "_MOST_SAMPLES", 12 * 20_000)
    settings = Settings.of("catch", max_simulations=12, **env)
    episodes = PlaceEpisodes(settings, seed=3)
    optimum = PlaceOptimum(episodes)
    players = [make_player(str(rule), rule, settings) for rule in (optimum, Precision(35, 4))]
    evaluations = evaluate_all(players, settings, 20_000, Stream(3, "tune"))
    paid = [evaluation.mean_return.mean for evaluation in evaluations]
    assert paid == pytest.approx([optimum.value, episodes.mean_return(Precision(35, 4))], abs=1e-4)


@pytest.fixture(scope="module")
def on_other_episodes():
    """The evaluations of the best fixed-N, the best precision rule and the optimum."""
    settings = ballgym.Settings.of("catch", max_simulations=20)
    players = [baseline.player for baseline in tuned_baselines(Tuning(settings, seed=0)).everyone]
    return evaluate_all(players, settings, 50_000, Stream(0, "evaluate"))


def test_it_is_worth_its_value_on_other_episodes(on_other_episodes):
    _, _, optimum = on_other_episodes
    earned = optimum.mean_return
    assert optimum.player.agent.value == pytest.approx(earned.mean, abs=3 * earned.se)


def test_no_simple_rule_beats_it(on_other_episodes):
    fixed, precision, optimum = on_other_episodes
    assert optimum.minus(fixed).mean > 0.01
    assert optimum.minus(precision).mean > -2 * optimum.minus(precision).se


def test_it_takes_no_sample_that_costs_more_than_a_catch_is_worth():
    settings = Settings.of("catch", cost=1, max_simulations=2)
    assert PlaceOptimum(PlaceEpisodes(settings, seed=0)).value == 0
