"""The baselines are tuned on episodes of their own, and one name is one agent everywhere."""

import pytest

import ballgym
from ballgym import Settings
from ballgym.envs.core import Episodes
from ballgym.envs.pool import Pool
from ballgym.evaluation.running import evaluate_all
from ballgym.physics.streams import Stream
from ballgym.tasks.box.features import read_difficulty
from ballgym_agents import load_agent
from ballgym_agents.baselines import tuned_baselines
from ballgym_agents.regret import rivals, standing
from ballgym_agents.tuning import Tuning, tuning_trials
from support import DESIGNS, drawn

EVALUATE = Stream(0, "evaluate")


def names(baselines):
    return [baseline.name for baseline in baselines]


@pytest.fixture(scope="module")
def hole_baselines():
    return tuned_baselines(Tuning(Settings.of("hole"), seed=0))


@pytest.fixture(scope="module")
def all_in():
    stimuli = drawn(60)
    return stimuli.take(stimuli.goes_in)


def test_in_the_hole_task_the_best_simple_rule_is_wald_and_the_reference_is_sprt(hole_baselines):
    assert hole_baselines.best_rule.name == "wald"
    assert hole_baselines.reference.name == "sprt:2"


def test_a_table_shows_the_best_of_each_kind_and_the_papers_sprt():
    baselines = tuned_baselines(Tuning(Settings.of(cost=0.002, trials=drawn(200)), seed=0))
    assert baselines.reference.name != "sprt:2"
    assert set(names(baselines.shown)) == {"sprt:2", *names(baselines.rules + baselines.optima)}
    assert {"sprt:1", "sprt:3"} <= set(names(baselines.everyone))


def test_a_baselines_name_gives_that_same_agent(hole_baselines):
    assert load_agent("wald") == hole_baselines.best_rule.player.agent


@pytest.mark.parametrize(
    "keywords",
    [{}, {"bounce_cost": 0.01, "time_cost": 0.01}, {"cost": 0, "max_simulations": 4}],
    ids=str,
)
def test_the_solved_values_are_the_mean_returns_of_other_episodes(keywords):
    tuning = Tuning(Settings.of(**keywords), seed=0)
    players = [baseline.player for baseline in tuned_baselines(tuning).shown]
    *on_votes, informed = [player.agent for player in players]
    values = [*tuning.vote_mdp.expected_returns(on_votes), informed.value]
    evaluations = evaluate_all(players, tuning.settings, 130_000, EVALUATE)
    returns = [evaluation.mean_return.mean for evaluation in evaluations]
    assert returns == pytest.approx(values, abs=0.005)


def test_no_rule_beats_the_optimum_but_the_informed_optimum_does(hole_baselines):
    mdp = Tuning(Settings.of("hole"), seed=0).vote_mdp
    optimum, informed = [baseline.player.agent for baseline in hole_baselines.optima]
    rules = [baseline.player.agent for baseline in hole_baselines.rules]
    assert mdp.expected_returns([optimum]) == pytest.approx([optimum.value])
    assert max(mdp.expected_returns(rules)) < optimum.value < informed.value


def test_a_tuning_that_is_moved_to_another_cost_gives_that_costs_optimum():
    stimuli = drawn(50)
    moved = Tuning(Settings.of(trials=stimuli), seed=0).at_cost(0.03)
    optimum = tuned_baselines(moved).optima[0].player.agent
    assert optimum.value == load_agent("optimal", trials=stimuli, cost=0.03).value


@pytest.mark.parametrize("design", DESIGNS)
def test_bounces_can_be_read_from_the_trajectory(design):
    settings = Settings.of("catch", trials=design)
    observations = Episodes(Pool(settings, Stream(0, "train")), 3000).observations
    _, bounces = read_difficulty(observations)
    assert (bounces == drawn(3000, settings.trials).true_bounces).all()


def test_the_tuned_catch_rules_beat_their_neighbours_on_other_episodes():
    env = {"task": "catch", "max_simulations": 20}
    fixed, precision = names(tuned_baselines(Tuning(Settings.of(**env), seed=0)).rules)

    def mean_return(name):
        return ballgym.evaluate(name, episodes=50_000, **env).mean_return.mean

    best_neighbour = max(mean_return(name) for name in ("fixed:4", "fixed:16", "precision:35"))
    assert mean_return(precision) > mean_return(fixed) > best_neighbour


def test_a_data_sets_stimuli_are_tuned_on_their_design():
    task = Settings.of("hole").task
    assert tuning_trials(task, drawn(10), "hamrick2015") == task.designs["hamrick2015"]


def test_a_users_stimuli_are_tuned_on_if_they_have_both_answers():
    stimuli = drawn(10)
    assert tuning_trials(Settings.of("hole").task, stimuli) is stimuli


@pytest.mark.parametrize("name", ["optimal", "wald"])
def test_an_agent_does_not_know_that_all_the_stimuli_have_one_answer(name, all_in):
    from_the_design = load_agent(name)
    played = ballgym.evaluate(name, trials=all_in, episodes=500)
    expected = ballgym.evaluate(from_the_design, trials=all_in, episodes=500)
    assert (played.episodes == expected.episodes).all()
    assert ballgym.predict(name, all_in).equals(ballgym.predict(from_the_design, all_in))
    assert played.simulations > 1


def test_there_is_no_regret_where_a_policy_can_learn_that_the_answer_never_changes(all_in):
    settings = Settings.of(trials=all_in, observation="evidence")
    assert rivals(settings, 0, 100, EVALUATE).target is None


def test_a_standing_has_the_lead_over_the_best_rule_and_over_sprt():
    evaluation = ballgym.evaluate("sprt:2", episodes=20_000)
    figures = standing(evaluation, rivals(evaluation.settings, 0, 20_000, EVALUATE))
    assert figures["baseline"] == "sprt:2"
    assert figures["minus_baseline"] == 0
    assert figures["best_rule"] == "wald"
    assert figures["minus_best_rule"] < -0.015
    assert figures["regret"] == pytest.approx(-figures["minus_best_rule"], abs=0.003)


def test_an_optimum_that_meets_a_lower_cap_gives_its_best_answer_there():
    solved_for_fifty = load_agent("optimal")
    episodes = ballgym.evaluate(solved_for_fifty, max_simulations=1, episodes=500).to_frame()
    assert ((episodes["answer"] == "in") == (episodes["votes_in"] == 1)).all()


def test_a_policy_that_can_learn_its_stimuli_is_told_why_it_has_no_regret():
    against = rivals(Settings.of(trials=drawn(20)), 0, 100, EVALUATE)
    assert against.target is None
    assert "can learn these stimuli's answers" in against.note
