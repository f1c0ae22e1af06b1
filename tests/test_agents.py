"""An agent is named, matched to an env, and called on a raw env, or else refused by name."""

from dataclasses import replace
from types import SimpleNamespace

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Box, Dict

import ballgym
from ballgym import InputError, InternalModel, ModelFile
from ballgym.envs.actions import ANSWER_YES, SIMULATE
from ballgym.tasks.registry import get_task
from ballgym_agents import SPRT, FixedN, Precision, load_agent
from ballgym_agents.loading import open_agent
from ballgym_agents.roster import player_for
from ballgym_agents.tuning import Tuning
from support import GOALS_ON_THE_SIDES

# Many of these simulations run out of time, and cast no vote.
UNDECIDED = {
    "trials": GOALS_ON_THE_SIDES[2:].assign(speed=300, visible_s=0),
    "model": {"horizon_s": 3},
}


def simulations_in_episodes(agent, env, episodes, tell_starts=False):
    """Call the agent on a raw env as a user would, and return each episode's count."""
    counts = []
    for seed in range(episodes):
        observation, _ = env.reset(seed=seed)
        is_start = True
        is_over = False
        while not is_over:
            action, _ = agent.predict(observation, episode_start=is_start if tell_starts else None)
            observation, _, is_over, _, info = env.step(action)
            is_start = False
        counts.append(info["simulations"])
    return counts


def stub(**attributes):
    return SimpleNamespace(predict=lambda *arguments: (None, None), **attributes)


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
        ("optimal:informed", {"observation": "evidence"}, "made for the 'trajectory' observation"),
        ("wald", {"cost": (0.01, 0.02)}, "give one cost"),
    ],
)
def test_a_bad_name_is_refused_with_its_value_and_the_fix(name, keywords, message):
    with pytest.raises(InputError, match=message):
        load_agent(name, **keywords)


@pytest.mark.parametrize(
    ("name", "task", "other"),
    [
        ("sprt:2", "catch", "precision"),
        ("wald", "catch", "fixed"),
        ("precision:35", "hole", "sprt"),
    ],
)
def test_an_agent_of_another_task_is_refused_with_some_that_can_play(name, task, other):
    with pytest.raises(InputError, match=f"cannot play the {task} task; .* such as .*{other}"):
        load_agent(name, task=task)


def test_a_rule_on_places_can_play_any_task_whose_answer_is_a_place():
    class OtherCatch(type(get_task("catch"))):
        name = "other-catch"

    settings = replace(ballgym.Settings.of("catch"), task=OtherCatch())
    player = player_for(open_agent("precision:35"), Tuning(settings, seed=0))
    assert player.view.task == "other-catch"


def test_a_rule_for_one_scene_is_refused_for_several():
    with pytest.raises(InputError, match="sprt:2 was made for scenes=1, and scenes is 3"):
        load_agent("sprt:2", scenes=3)


def test_an_agent_is_matched_by_its_actions_as_well_as_by_the_width_of_its_observation():
    two_scenes = gymnasium.make("ballgym/Hole-v0", observation="evidence", scenes=2)
    one_scene = gymnasium.make("ballgym/Hole-v0", observation="samples")
    assert two_scenes.observation_space.shape == one_scene.observation_space.shape
    agent = stub(
        observation_space=two_scenes.observation_space, action_space=two_scenes.action_space
    )
    assert load_agent(agent, scenes=2) is agent
    with pytest.raises(InputError, match="made for scenes=2, and scenes is 1"):
        load_agent(agent, observation="samples", scenes=1)


def test_a_table_is_refused_as_a_table(tmp_path):
    table = pd.DataFrame({"stimulus": ["a"], "p_in": [0.5]})
    table.to_csv(tmp_path / "predictions.csv")
    for agent in (table, tmp_path / "predictions.csv"):
        with pytest.raises(InputError, match="a table cannot be an agent"):
            load_agent(agent)


IMAGE = Box(0, 255, (65, 90, 3), np.uint8)


@pytest.mark.parametrize(
    "says",
    [{"observation": "pixels"}, {"observation_space": IMAGE}, {"observation_space": Dict(a=IMAGE)}],
)
def test_an_agent_that_wants_pixels_is_told_that_there_are_none(says):
    with pytest.raises(InputError, match="wants pixels"):
        load_agent(stub(**says))


def test_one_observation_gets_one_action_and_a_tie_in_the_hole_task_answers_in():
    one_vote_each = np.array([0.2, 0.2, 0, 0], np.float32)
    action, _ = FixedN(2).predict(one_vote_each)
    assert action.shape == ()
    assert action == ANSWER_YES


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("ballgym/Hole-v0", {}),
        ("ballgym/Hole-v0", {"observation": "samples"}),
        ("ballgym/Hole-v0", {"observation": "evidence", "cost": (0.001, 0.1)}),
        ("ballgym/RedGreen-v0", UNDECIDED),
        ("ballgym/RedGreen-v0", {"observation": "evidence", **UNDECIDED}),
    ],
)
def test_a_bare_rule_counts_the_simulations_of_a_raw_env(env_id, keywords):
    env = gymnasium.make(env_id, **keywords)
    assert simulations_in_episodes(FixedN(3), env, 10) == [3] * 10


@pytest.mark.parametrize(("rule", "task"), [(SPRT(2), "Hole"), (Precision(35), "Catch")], ids=str)
def test_a_bare_rule_plays_as_the_loaded_one_does(rule, task):
    env = gymnasium.make(f"ballgym/{task}-v0")
    loaded = load_agent(rule)
    assert simulations_in_episodes(rule, env, 10) == simulations_in_episodes(loaded, env, 10)


def test_a_bare_rule_refuses_an_observation_that_has_no_counts():
    observation, _ = gymnasium.make("ballgym/Hole-v0", observation="latest").reset(seed=0)
    with pytest.raises(InputError, match="no env that it can play"):
        SPRT(2).predict(observation)


ONE_OR_SIX = ModelFile(
    InternalModel(),
    policy={"class": "FixedN", "count": 1},
    policies=[{"class": "FixedN", "count": 1}, {"class": "FixedN", "count": 6}],
    response={"shares": [0.25, 0.75]},
)


@pytest.mark.parametrize("tell_starts", [True, False])
def test_a_mix_of_policies_keeps_to_one_after_an_undecided_simulation(tell_starts):
    agent = load_agent(ONE_OR_SIX, task="red-green")
    env = gymnasium.make("ballgym/RedGreen-v0", **UNDECIDED)
    counts = simulations_in_episodes(agent, env, 100, tell_starts)
    assert set(counts) == {1, 6}
    assert counts.count(1) == pytest.approx(25, abs=12)


def test_a_mix_draws_its_policy_anew_only_where_an_episode_starts():
    agent = load_agent(ONE_OR_SIX)
    one_vote = np.tile(np.array([0.2, 0, 1 / 3, 2 / 3], np.float32), (400, 1))
    first, state = agent.predict(one_vote, episode_start=np.ones(400, bool))
    starts = np.arange(400) < 200
    second, _ = agent.predict(one_vote, state, starts)
    assert (second[~starts] == first[~starts]).all()
    assert (second[starts] != first[starts]).any()
    assert (first == SIMULATE).mean() == pytest.approx(0.75, abs=0.07)


def test_a_mix_is_evaluated_with_its_shares():
    counts = ballgym.evaluate(ONE_OR_SIX, episodes=2000).episodes["simulations"]
    assert (counts == 1).mean() == pytest.approx(0.25, abs=0.03)
    assert set(counts) == {1, 6}


def test_a_mix_needs_a_share_for_each_policy():
    lacking = ModelFile(InternalModel(), ONE_OR_SIX.policy, policies=ONE_OR_SIX.policies)
    with pytest.raises(InputError, match="one of shares for each"):
        load_agent(lacking)
