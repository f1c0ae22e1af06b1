"""The baselines of "samples", of aiming and of "latest"."""

import gymnasium
import numpy as np
import pytest

import ballgym
from ballgym import InputError, Settings
from ballgym.envs.actions import ANSWER_NO, ANSWER_YES, SIMULATE
from ballgym.physics.streams import Stream
from ballgym_agents import Precision, load_agent
from ballgym_agents.baselines import tuned_baselines
from ballgym_agents.margin import Margin
from ballgym_agents.paddle_rules import Shrink
from ballgym_agents.regret import rivals
from ballgym_agents.tuning import Tuning
from ballgym_agents.view_rule_tuning import tune_shrink
from support import drawn

EVALUATE = Stream(0, "evaluate")
QUICK_CATCH = {"task": "catch", "cost": 0.05, "max_simulations": 8}


def observation_of(rule, **entries):
    return np.array([entries.get(name, 0) for name in rule.view.names], np.float32)


def test_margin_earns_far_more_than_the_votes_allow():
    assert ballgym.evaluate("margin").mean_return.mean >= 0.82


@pytest.mark.parametrize(
    ("count", "margin_px", "action"),
    [(1, -120, ANSWER_NO), (1, -60, SIMULATE), (2, 40, SIMULATE), (3, 40, ANSWER_YES)],
)
def test_margin_stops_on_the_count_times_the_margin(count, margin_px, action):
    rule = Margin(Settings.of("hole")).with_threshold(100)
    observation = observation_of(rule, votes_in=count / 5, margin=margin_px / 100)
    assert rule.predict(observation)[0] == action


def test_with_several_scenes_margin_beats_the_optimum_on_the_votes():
    comparison = ballgym.compare(scenes=3, observation="samples", max_simulations=15, episodes=4000)
    assert comparison.best_rule == "margin"
    assert comparison.difference("margin", "optimal").mean > 0.05


def test_in_the_catch_task_margin_simulates_more_for_a_smaller_paddle():
    stimuli = drawn(200).assign(paddle_size=np.tile([60.0, 300.0], 100))
    episodes = ballgym.evaluate("margin", task="catch", trials=stimuli, episodes=4000).to_frame()
    simulations = episodes.groupby("paddle_size")["simulations"].mean()
    assert simulations[60] > simulations[300] + 1


def test_shrink_pulls_the_paddle_less_as_the_samples_grow():
    rule = Shrink(Settings.of("catch"), Precision(35), pull=1)
    places = [
        rule.predict(observation_of(rule, samples=count / 5, paddle_y=0.8))[0][1]
        for count in (1, 3, 7)
    ]
    assert places == pytest.approx([0.4, 0.6, 0.7])


def test_at_a_high_cost_shrink_beats_the_optimum_that_must_use_the_mean():
    comparison = ballgym.compare(aim=True, episodes=20_000, **QUICK_CATCH)
    assert comparison.best_rule == "shrink"
    assert comparison.difference("shrink", "optimal").mean > 0.007
    assert "No optimum is known for an agent that aims" in str(comparison)


def test_when_one_sample_is_all_that_pays_shrink_takes_one_and_pulls_it():
    env = {"task": "catch", "cost": 0.2, "max_simulations": 4, "episodes": 5000}
    shrink = ballgym.evaluate("shrink", **env)
    assert shrink.simulations == 1
    assert shrink.minus(ballgym.evaluate("fixed:1", **env)).mean > 0.03


def test_shrink_earns_on_fresh_episodes_what_it_earned_in_tuning():
    rule, value = tune_shrink(Tuning(Settings.of(**QUICK_CATCH), seed=0))
    evaluation = ballgym.evaluate(rule, episodes=50_000, **QUICK_CATCH)
    assert evaluation.mean_return.mean == pytest.approx(value, abs=0.008)


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({"observation": "evidence"}, set()),
        ({"observation": "samples"}, {"margin"}),
        ({"aim": True}, {"shrink"}),
    ],
)
def test_a_rule_is_a_baseline_only_for_agents_that_see_and_do_as_much(env, expected):
    baselines = tuned_baselines(Tuning(Settings.of(**QUICK_CATCH, **env), seed=0))
    assert {rule.name for rule in baselines.rules} & {"margin", "shrink"} == expected


def test_the_optimum_on_the_evidence_is_the_target_of_an_agent_that_sees_the_latest_vote():
    against = rivals(Settings.of(observation="latest", trials=drawn(50)), 0, 100, EVALUATE)
    assert against.target.player.name == "optimal"
    assert against.best_rule.settings.observation == "evidence"
    assert against.note == ""


def test_an_agent_on_samples_has_no_target_and_is_told_so():
    settings = Settings.of(observation="samples", trials=drawn(50), max_simulations=10)
    against = rivals(settings, 0, 100, EVALUATE)
    assert against.target is None
    assert against.on_the_evidence.player.name == "optimal"
    assert 'No optimum is known for an agent that sees "samples"' in against.note


def rewards_on_a_raw_env(env_id, agent, **env):
    envs = gymnasium.make_vec(env_id, 64, **env)
    observations, _ = envs.reset(seed=0)
    rewards = []
    for _ in range(40):
        observations, reward, *_ = envs.step(agent.predict(observations)[0])
        rewards.append(reward)
    return np.array(rewards)


@pytest.mark.parametrize("name", ["fixed:3", "precision:60,2", "optimal"])
def test_on_a_raw_aiming_env_the_other_rules_put_the_paddle_at_the_mean(name):
    env = {"cost": 0.05, "max_simulations": 8}
    aiming = load_agent(name, task="catch", aim=True, **env)
    plain = load_agent(name, task="catch", **env)
    expected = rewards_on_a_raw_env("ballgym/Catch-v0", plain, **env)
    assert (rewards_on_a_raw_env("ballgym/Catch-v0", aiming, aim=True, **env) == expected).all()


def test_on_a_raw_env_that_shows_the_latest_vote_a_rule_counts_for_itself():
    counting = load_agent("sprt:2,3", observation="latest")
    expected = rewards_on_a_raw_env("ballgym/Hole-v0", load_agent("sprt:2,3"))
    assert (
        rewards_on_a_raw_env("ballgym/Hole-v0", counting, observation="latest") == expected
    ).all()


@pytest.mark.parametrize(
    ("name", "task", "needs"), [("margin", "drop", "a line"), ("shrink", "hole", "a paddle")]
)
def test_a_rule_is_refused_in_a_task_that_lacks_what_it_needs(name, task, needs):
    with pytest.raises(InputError, match=f"{name} cannot play the {task} task; it needs {needs}"):
        load_agent(name, task=task)


def test_margin_is_refused_on_a_raw_env_that_shows_no_landings():
    observation, _ = gymnasium.make("ballgym/Hole-v0", observation="evidence").reset(seed=0)
    with pytest.raises(InputError, match="observation='samples', and got 4 entries"):
        Margin(Settings.of("hole")).predict(observation)


def test_score_counts_the_episodes_of_margin():
    rule = Margin(Settings.of("hole")).with_threshold(250)
    scored = ballgym.score(rule, repeats=60).predictions
    stimuli = ballgym.load_people().stimuli
    played = ballgym.evaluate(rule, trials=stimuli, episodes=60 * len(stimuli)).to_frame()
    by_stimulus = played.groupby("stimulus")["simulations"].mean()
    assert scored["simulations"].to_numpy() == pytest.approx(by_stimulus[scored["stimulus"]])


def test_score_counts_the_episodes_of_an_agent_on_the_latest_vote():
    counting = ballgym.score(load_agent("sprt:2", observation="latest"), repeats=200)
    assert counting["choice_r"] == pytest.approx(ballgym.score("sprt:2")["choice_r"], abs=0.02)


def test_score_takes_the_paddle_from_where_an_agent_aims():
    def spread_of_mean_places(pull):
        rule = Shrink(Settings.of("catch"), Precision(1000, 2), pull)
        return ballgym.score(rule, repeats=100).predictions["mean_y"].std()

    assert spread_of_mean_places(2) == pytest.approx(spread_of_mean_places(0) / 2, rel=0.01)
