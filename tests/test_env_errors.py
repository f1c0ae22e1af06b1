"""An env refuses what it cannot use, by name, and is then as it was."""

import gymnasium
import pytest

import ballgym
from ballgym import InputError
from env_support import CATCH, HOLE, for_every_env, started


@for_every_env
@pytest.mark.parametrize(
    ("keyword", "message"),
    [
        ({"cost": -1}, "cost is -1; give a number from 0"),
        ({"cost": float("nan")}, "cost is nan"),
        ({"bounce_cost": "high"}, "bounce_cost is 'high'"),
        ({"max_simulations": 2.5}, "max_simulations is 2.5; give a whole number"),
        ({"observation": "pixels"}, "'pixels'; choose from trajectory, evidence"),
        ({"model": "best"}, "'best'; give a preset"),
        ({"trials": "nowhere.csv"}, "'nowhere.csv'; give a design"),
        ({"scenes": 0}, "scenes is 0; give a whole number from 1 to 16"),
        ({"scenes": 17}, "scenes is 17; give a whole number from 1 to 16"),
        ({"aim": "yes"}, "aim is 'yes'; give True or False"),
        ({"costs": 1}, "'costs'.*cost,"),
    ],
)
def test_a_bad_keyword_names_its_value_and_the_fix(env_id, keyword, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(env_id, **keyword)


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        (CATCH, {"scenes": 3}, "scenes is 3, and the catch task"),
        (CATCH, {"observation": "latest"}, "catch task's observation cannot be 'latest'"),
        (CATCH, {"aim": True, "observation": "trajectory"}, "an agent that aims sees 'samples'"),
        (HOLE, {"aim": True}, "the hole task has no paddle"),
        (HOLE, {"observation": "latest", "scenes": 2}, "'latest', which is for one scene"),
        ("ballgym/Drop-v0", {"observation": "samples"}, "'samples', and the drop task"),
        ("mylab/Fence-v0", {"observation": "samples"}, "'samples', and the fence task"),
    ],
)
def test_keywords_that_do_not_go_together_are_refused(env_id, keywords, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(env_id, **keywords)


@for_every_env
@pytest.mark.parametrize("action", [3, -1, 0.5, "in", None])
def test_a_bad_action_is_named_and_changes_nothing(env_id, action):
    single = gymnasium.make(env_id).unwrapped
    single.reset(seed=0)
    vector, _ = started(env_id, 2)
    message = f"action is {action!r}; give one of"
    with pytest.raises(InputError, match=message):
        single.step(action)
    with pytest.raises(InputError, match=message):
        vector.step([action, action])
    assert (single.step(0)[0] == vector.step([0, 0])[0][0]).all()


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_an_option_with_no_meaning_is_refused(make):
    with pytest.raises(InputError, match=r"option 'stimulus'.*trials="):
        make(HOLE).reset(options={"stimulus": 5})


def test_the_sb3_env_refuses_an_option_with_no_meaning():
    with pytest.raises(InputError, match="option 'stimulus'"):
        ballgym.make_sb3_vec_env(HOLE, 2).set_options({"stimulus": 5})


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_minaris_option_is_accepted(make):
    with_option, _ = make(HOLE).reset(seed=0, options={"minari_autoseed": False})
    assert (with_option == make(HOLE).reset(seed=0)[0]).all()
