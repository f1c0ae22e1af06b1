"""The default recipes learn, and `train` says how well."""

import pytest
from stable_baselines3 import A2C, DQN, PPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import ballgym
from ballgym_agents import load_agent
from training_support import QUICK, lead_over, some_observations


@pytest.fixture(scope="module", params=["ppo", "a2c", "dqn"])
def run(request, tmp_path_factory):
    steps = 800_000 if request.param == "dqn" else 400_000
    return ballgym.train(tmp_path_factory.mktemp("run"), algo=request.param, steps=steps)


def test_each_algorithm_learns_to_beat_sprt(run):
    assert lead_over(run, "sprt:2") > 0.02


@pytest.mark.filterwarnings("ignore:`n_steps=4` is ignored")  # SB3 says so wrongly, on loading.
def test_sb3_loads_a_runs_zip_and_takes_the_same_actions(run):
    model = {"ppo": PPO, "a2c": A2C, "dqn": DQN}[run.algo].load(run.folder / "model.zip")
    observations = some_observations()
    expected, _ = model.predict(observations, deterministic=True)
    actions, _ = load_agent(run).predict(observations)
    assert len(set(actions)) > 1
    assert (actions == expected).all()


def test_ppo_passes_the_optimum_on_the_votes_within_100_000_steps(tmp_path):
    assert lead_over(ballgym.train(tmp_path, steps=100_000), "optimal") > 0


@pytest.fixture(scope="module")
def catch_run(tmp_path_factory):
    return ballgym.train(tmp_path_factory.mktemp("catch"), task="catch", steps=600_000)


def test_ppo_learns_to_catch_more_than_the_best_fixed_number_of_samples(catch_run):
    assert lead_over(catch_run, "fixed:8", task="catch") > 0.01


def test_ppo_learns_to_take_more_samples_for_more_bounces(catch_run):
    score = ballgym.score(catch_run)
    bounces = score.people.stimuli.true_bounces
    simulations = score.predictions["simulations"].groupby(bounces).mean()
    assert simulations[0] < simulations[1] < simulations[2]


def test_dqn_expects_no_more_than_a_right_answer_earns_when_simulations_are_cheap(tmp_path):
    cheap = {"cost": 0.0005, "max_simulations": 300, "observation": "evidence"}
    ballgym.train(tmp_path, algo="dqn", steps=400_000, **cheap)
    with pytest.warns(UserWarning, match="is ignored"):
        model = DQN.load(tmp_path / "model.zip")
    # Some episodes reach these counts of votes, where a network with ReLU expects 10 or more.
    late, _ = model.policy.obs_to_tensor(some_observations(**cheap) * [90, 90, 90, 1])
    assert model.q_net(late).max() < 1.5


def test_the_same_seed_trains_the_same_policy(short_run, tmp_path):
    again = ballgym.train(tmp_path, steps=30_000, cost=0.02, max_simulations=20)
    assert again.learning_curve().equals(short_run.learning_curve())


def test_train_ends_with_its_return_and_its_regret(tmp_path, cli):
    env = ["--observation", "evidence", "--max-simulations", 6]
    record = cli.json("train", "--out", tmp_path, "--steps", 1, *env)
    reported = ballgym.evaluate(tmp_path, episodes=50_000).mean_return.mean
    best = ballgym.evaluate("optimal", max_simulations=6).mean_return.mean
    assert 0 < abs(record["return"] - reported) < 0.015  # Its episodes are not the reported ones.
    assert record["target"] == "optimal"
    assert record["return"] + record["regret"] == pytest.approx(best, abs=0.01)


def test_train_gives_no_regret_where_no_optimum_is_known(tmp_path, cli):
    env = ["--observation", "scene", "--max-simulations", 6]
    record = cli.json("train", "--out", tmp_path, "--steps", 1, *env)
    assert "minus_best_rule" in record
    assert "regret" not in record


def test_tensorboard_gets_the_usual_logs(tmp_path):
    ballgym.train(tmp_path, steps=512, hyperparameters=QUICK, tensorboard=True)
    (logs,) = (tmp_path / "tensorboard").iterdir()
    tags = EventAccumulator(str(logs)).Reload().Tags()["scalars"]
    assert {"rollout/ep_rew_mean", "rollout/ep_len_mean", "train/value_loss"} <= set(tags)
