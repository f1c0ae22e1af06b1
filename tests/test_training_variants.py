"""Training with several scenes, with aiming, and on the observations "samples" and "latest"."""

import base64
import json
import pickletools
import zipfile

import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3 import A2C, DQN, PPO

import ballgym
from ballgym import InputError
from ballgym_agents import Run, ScenePolicy, load_agent
from training_support import QUICK, some_observations

THREE_SCENES = {"scenes": 3, "observation": "evidence"}
AIMING = {"task": "catch", "aim": True}
CLASSES = {"ppo": PPO, "a2c": A2C, "dqn": DQN}


def scene_model(scenes=3, **options):
    env = gymnasium.make("ballgym/Hole-v0", scenes=scenes, observation="evidence")
    return PPO(ScenePolicy, env, seed=0, **options)


@pytest.fixture(scope="module")
def scenes_run(tmp_path_factory):
    return ballgym.train(tmp_path_factory.mktemp("scenes"), steps=200_000, **THREE_SCENES)


@pytest.fixture(scope="module")
def aiming_run(tmp_path_factory):
    return ballgym.train(tmp_path_factory.mktemp("aim"), steps=200_000, cost=0.05, **AIMING)


def test_ppo_learns_which_scene_to_simulate(scenes_run):
    # Simulating every scene equally often earns at most 0.62.
    assert ballgym.evaluate(scenes_run, episodes=20_000).mean_return.mean > 0.64


def test_ppo_learns_to_aim(aiming_run):
    # One sample and a paddle that stays at the centre earn about 0.3.
    assert ballgym.evaluate(aiming_run, episodes=20_000).mean_return.mean > 0.55


@pytest.mark.parametrize(
    ("algo", "keywords"),
    [
        ("ppo", THREE_SCENES),
        ("ppo", {"scenes": 8, "observation": "evidence"}),
        ("a2c", {"scenes": 16}),
        ("dqn", THREE_SCENES),
        ("ppo", {"scenes": 2, "observation": "samples"}),
        ("ppo", {"observation": "latest"}),
        ("ppo", AIMING),
        ("a2c", AIMING),
    ],
)
@pytest.mark.filterwarnings("ignore:`n_steps=.` is ignored")  # SB3 says so wrongly, on loading.
def test_a_zip_acts_as_it_does_in_sb3(algo, keywords, tmp_path):
    run = ballgym.train(tmp_path, algo=algo, steps=1, **keywords)
    assert Run.read(tmp_path).settings == run.settings
    model = CLASSES[algo].load(tmp_path / "model.zip")
    shape = (200, *model.observation_space.shape)
    observations = np.random.default_rng(0).normal(0, 3, shape).astype(np.float32)

    expected, _ = model.predict(observations, deterministic=True)
    actions, _ = load_agent(run).predict(observations)
    assert len(np.unique(actions)) > 1
    np.testing.assert_allclose(actions, expected, atol=1e-6)


@pytest.mark.parametrize("net_arch", [[], [8], {"pi": [8, 6, 4], "vf": []}])
def test_a_users_scene_policy_has_the_same_probabilities_in_ballgym(net_arch, tmp_path):
    model = scene_model(policy_kwargs={"net_arch": net_arch, "ortho_init": False})
    model.save(tmp_path / "mine.zip")
    observations = some_observations(**THREE_SCENES)
    expected = model.policy.get_distribution(torch.tensor(observations)).distribution.probs
    found = load_agent(tmp_path / "mine.zip").action_chances(observations, stochastic=True)
    np.testing.assert_allclose(found, expected.detach(), atol=1e-6)


def test_a_zip_names_the_scene_policy_by_its_public_path(scenes_run):
    with zipfile.ZipFile(scenes_run.folder / "model.zip") as archive:
        pickled = json.loads(archive.read("data"))["policy_class"][":serialized:"]
    arguments = [argument for _, argument, _ in pickletools.genops(base64.b64decode(pickled))]
    assert [name for name in arguments if isinstance(name, str)] == [
        "ballgym_agents",
        "ScenePolicy",
    ]


@given(st.permutations(range(4)))
def test_reordering_the_scenes_reorders_the_actions_and_keeps_the_value(order):
    policy = scene_model(4, policy_kwargs={"ortho_init": False}).policy
    scenes = torch.randn(10, 4, 4)

    def probabilities_and_value(scenes):
        observations = scenes.flatten(1)
        probabilities = policy.get_distribution(observations).distribution.probs
        return probabilities.reshape(10, 2, 4), policy.predict_values(observations)

    probabilities, value = probabilities_and_value(scenes)
    reordered, same_value = probabilities_and_value(scenes[:, order])
    torch.testing.assert_close(reordered, probabilities[:, :, order])
    torch.testing.assert_close(same_value, value)


@pytest.mark.parametrize("task", ["hole", "drop"])
@pytest.mark.parametrize("cap", [7, 1000])
def test_a_scene_policy_that_knows_the_cap_picks_there_and_not_before(task, cap):
    settings = ballgym.Settings.of(task, scenes=3, max_simulations=cap, cost=0.0001)
    env = gymnasium.make(settings.task.env_id, **settings.keywords())
    model = PPO(ScenePolicy, env, seed=0)
    model.policy.pick_at_cap(settings)
    model.policy.actor.last_layer.bias.data[0] = 50  # It would rather simulate for ever.

    observation, _ = env.reset(seed=0)
    terminated = False
    while not terminated:
        action, _ = model.predict(observation, deterministic=True)
        observation, _, terminated, _, info = env.step(action)
    assert action >= 3
    assert info["simulations"] == cap


def test_the_cap_of_another_env_is_refused_though_its_observation_is_as_wide():
    other = ballgym.Settings.of("drop", scenes=2, observation="evidence", cost=(0.002, 0.05))
    with pytest.raises(InputError, match="settings of the env"):
        scene_model().policy.pick_at_cap(other)


def test_layers_cannot_be_kept_apart_with_several_scenes(tmp_path):
    with pytest.raises(InputError, match="always shared"):
        ballgym.train(tmp_path, hyperparameters={"share_layers": False}, **THREE_SCENES)


def test_a_trained_run_picks_for_itself_at_the_cap(tmp_path):
    run = ballgym.train(tmp_path, steps=1, max_simulations=10, **THREE_SCENES)
    votes = np.float32([[5, 0, 0, 0], [0, 4, 0, 0], [0, 1, 0, 0]]).reshape(1, -1) / 5
    probabilities = load_agent(run).action_chances(votes, stochastic=True)
    assert probabilities[0, :3].sum() == 0


def test_the_bonus_still_favours_picking_once_a_policy_has_all_but_stopped():
    policy = scene_model().policy
    biases = policy.actor.last_layer.bias
    biases.data[1] = -30
    _, _, bonus = policy.evaluate_actions(torch.zeros(1, 12), torch.zeros(1))
    (gradient,) = torch.autograd.grad(bonus, biases)
    assert gradient[1] > 0.1


@pytest.mark.parametrize(("scenes", "keeps_bonus"), [(4, False), (5, True)])
def test_part_of_the_bonus_stays_to_the_end_with_many_scenes(scenes, keeps_bonus, tmp_path):
    run = ballgym.train(tmp_path, steps=10_000, scenes=scenes, observation="evidence")
    last_bonus = load_agent(run).attributes["ent_coef"]
    # The last update begins at nine tenths of the run, and a bonus that ends with it has a tenth.
    assert (last_bonus > 0.2 * run.recipe["ent_coef"]) == keeps_bonus


@pytest.mark.parametrize("algo", ["ppo", "a2c"])
def test_shared_layers_stay_shared_on_resuming_and_load_as_a_plain_policy(algo, tmp_path):
    changes = {"share_layers": True, "net_arch": [8, 6], "critic_arch": [4], "n_envs": 50}
    changes["n_steps"] = 40
    ballgym.train(tmp_path, algo=algo, steps=4000, hyperparameters=changes)
    ballgym.train(tmp_path, resume=True, steps=8000)

    model = CLASSES[algo].load(tmp_path / "model.zip", gymnasium.make("ballgym/Hole-v0"))
    networks = model.policy.mlp_extractor
    assert [layer.out_features for layer in networks.value_net[::2]] == [8, 6, 4]
    torch.testing.assert_close(
        networks.value_net[:4].state_dict(), networks.policy_net.state_dict()
    )
    model.learn(40)


def test_the_scene_policy_needs_several_scenes():
    with pytest.raises(InputError, match="several scenes"):
        scene_model(scenes=1)


def test_a_run_is_refused_for_another_number_of_scenes(scenes_run):
    with pytest.raises(InputError, match="scenes"):
        ballgym.evaluate(scenes_run, scenes=4, episodes=10)


@pytest.mark.parametrize("keywords", [THREE_SCENES, AIMING])
def test_a_run_resumes_with_its_scenes_or_its_aim(keywords, tmp_path):
    first = ballgym.train(tmp_path, steps=128, hyperparameters=QUICK, **keywords)
    extended = ballgym.train(tmp_path, resume=True, steps=256)
    assert (extended.steps_done, extended.settings) == (256, first.settings)


def test_dqn_is_refused_for_aiming(tmp_path):
    with pytest.raises(InputError, match=r"'dqn'.*aim=True"):
        ballgym.train(tmp_path / "run", algo="dqn", **AIMING)
    assert not list(tmp_path.iterdir())


def test_an_aiming_run_earns_less_when_its_actions_are_sampled(aiming_run):
    greedy = ballgym.evaluate(aiming_run, episodes=5000)
    sampled = ballgym.evaluate(aiming_run, episodes=5000, stochastic=True)
    assert -0.3 < sampled.minus(greedy).mean < 0


def test_sampled_aims_have_the_spread_that_was_learnt(aiming_run):
    model = PPO.load(aiming_run.folder / "model.zip")
    centred = np.tile(np.float32([0.4, 1, 0.7, 0, 1]), (20_000, 1))
    expected, _ = model.predict(centred)
    found = load_agent(aiming_run).sample_aims(centred, np.random.default_rng(0))
    assert found.mean(axis=0) == pytest.approx(expected.mean(axis=0), abs=0.02)
    assert found.std(axis=0) == pytest.approx(expected.std(axis=0), abs=0.02)
