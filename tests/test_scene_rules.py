"""The simple rules for several scenes: fixed-N, MSPRT and active MSPRT."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

import ballgym
from ballgym import InputError, Settings
from ballgym.envs.evidence import Votes
from ballgym.evaluation.running import evaluate_all
from ballgym.physics.streams import Stream
from ballgym_agents import load_agent
from ballgym_agents.baselines import tuned_baselines, tuned_rule
from ballgym_agents.players import make_player
from ballgym_agents.regret import rivals
from ballgym_agents.threshold_tuning import Unstopped, mean_returns
from ballgym_agents.tuning import Tuning
from support import drawn, example

EIGHT_SCENES = {"scenes": 8, "cost": 0.004, "max_simulations": 100}


@pytest.fixture(scope="module")
def three_scenes():
    return Tuning(Settings.of("hole", scenes=3), seed=0)


@pytest.fixture(scope="module")
def eight_scenes():
    return Tuning(Settings.of("hole", **EIGHT_SCENES), seed=0)


def played(name, tuning, episodes):
    player = make_player(name, tuned_rule(name, tuning), tuning.settings)
    (evaluation,) = evaluate_all([player], tuning.settings, episodes, Stream(0, "evaluate"))
    return evaluation


def test_fixed_n_simulates_each_scene_n_times_and_picks_the_largest_lead():
    evaluation = ballgym.evaluate("fixed:3", scenes=4, episodes=500)
    tallies = evaluation.scenes
    assert (tallies["simulations"] == 3).all()
    assert (evaluation.episodes["response"] == (tallies["yes"] - tallies["no"]).argmax(1)).all()


def test_fixed_n_shares_out_a_cap_that_is_too_low_for_it():
    evaluation = ballgym.evaluate("fixed:5", scenes=3, max_simulations=7, episodes=50)
    assert (evaluation.scenes["simulations"] == [3, 2, 2]).all()


def test_msprt_takes_the_scenes_in_turn(three_scenes):
    counts = played("msprt", three_scenes, 2000).scenes["simulations"]
    assert (np.diff(counts) <= 0).all()
    assert (counts[:, 0] - counts[:, -1] <= 1).all()


def test_with_eight_scenes_active_msprt_earns_over_half(eight_scenes):
    assert played("msprt:active", eight_scenes, 100_000).mean_return.mean >= 0.51


def test_choosing_beats_taking_turns_which_beats_a_fixed_number(eight_scenes):
    baselines = tuned_baselines(eight_scenes)
    players = [rule.player for rule in baselines.rules]
    fixed, in_turn, active = evaluate_all(
        players, eight_scenes.settings, 10_000, Stream(0, "evaluate")
    )
    assert active.minus(in_turn).mean > 0.05
    assert in_turn.minus(fixed).mean > 0.025
    assert baselines.best_rule.name == baselines.reference.name == "msprt:active"


def test_the_posterior_of_a_pick_is_the_share_of_such_picks_that_are_right(three_scenes):
    evaluation = played("msprt:active", three_scenes, 20_000)
    model = three_scenes.scene_model
    votes = Votes(*(evaluation.scenes[name].astype(int) for name in Votes._fields))
    confidence = model.posterior(model.locate(votes)).max(axis=1)
    for half in (confidence > np.median(confidence), confidence <= np.median(confidence)):
        accuracy = evaluation.episodes["correct"][half].mean()
        assert accuracy == pytest.approx(confidence[half].mean(), abs=0.015)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=3, max_size=3))
def test_information_is_the_expected_fall_in_the_entropy_of_the_posterior(three_scenes, counts):
    model = three_scenes.scene_model
    yes, no = np.array(counts).T
    states = model.locate(Votes(yes, no, yes + no))
    posterior = model.posterior(states)

    def joint(yes, no):
        if_no, if_yes = np.array(
            [model.mdp.likelihoods(yes=a, no=b) for a, b in zip(yes, no, strict=True)]
        ).T
        return if_yes / if_no * if_no.prod()

    first = np.array([1, 0, 0])
    after_yes = joint(yes + first, no) * (yes[0] + 1)
    after_no = joint(yes, no + first) * (no[0] + 1)
    p_yes = after_yes.sum() / (after_yes.sum() + after_no.sum())
    expected = entropy(posterior) - p_yes * entropy(after_yes) - (1 - p_yes) * entropy(after_no)
    assert model.information(states, posterior)[0] == pytest.approx(expected, abs=1e-5)


@given(st.integers(0, 1000), st.sampled_from([np.inf, 20.0, 4.0]))
def test_the_returns_of_all_thresholds_at_once_are_those_of_each_in_turn(seed, deadline):
    rng = np.random.default_rng(seed)
    episodes = Unstopped(confidence=rng.exponential(size=(7, 30)), returns=rng.random((7, 30)))
    thresholds = np.geomspace(0.05, 5, 9)
    expected = []
    for threshold in thresholds:
        stops = episodes.confidence >= threshold * (1 - np.arange(7)[:, None] / deadline)
        stops[-1] = True
        expected.append(episodes.returns[stops.argmax(axis=0), np.arange(30)].mean())
    assert mean_returns(episodes, thresholds, deadline) == pytest.approx(expected)


@pytest.mark.parametrize("observation", ["trajectory", "scene", "samples"])
def test_a_rule_acts_alike_on_a_raw_env_with_any_observation(three_scenes, observation):
    rule = tuned_rule("msprt:active", three_scenes)
    plain = gymnasium.make_vec("ballgym/Hole-v0", 32, scenes=3, observation="evidence")
    rich = gymnasium.make_vec("ballgym/Hole-v0", 32, scenes=3, observation=observation)
    evidence, _ = plain.reset(seed=1)
    observations, _ = rich.reset(seed=1)
    for _ in range(20):
        actions, _ = rule.predict(evidence)
        assert (rule.predict(observations)[0] == actions).all()
        evidence, *_ = plain.step(actions)
        observations, *_ = rich.step(actions)


@pytest.mark.parametrize("effort", [{"bounce_cost": 0.03}, {"time_cost": 0.03}])
def test_costly_effort_makes_msprt_stop_sooner(effort):
    env = {"scenes": 2, "max_simulations": 12, "episodes": 2000}
    free = ballgym.evaluate("msprt", **env)
    assert ballgym.evaluate("msprt", **env, **effort).simulations < 0.7 * free.simulations


def test_every_baseline_plays_a_task_of_your_own():
    example("own_task.py")
    comparison = ballgym.compare(task="fence", scenes=3, max_simulations=12, episodes=3000)
    returns = {row.name: row.evaluation.mean_return.mean for row in comparison.rows}
    assert {"msprt", "msprt:active", "optimal"} < set(returns)
    assert min(returns.values()) > 0.5


def test_a_scene_may_be_simulated_more_often_than_it_was_tallied():
    rule = load_agent("msprt", scenes=2, trials=drawn(20), cost=0.05, max_simulations=1000)
    votes = Votes(np.array([[300, 10]]), np.array([[100, 390]]), np.array([[400, 400]]))
    posterior = rule.model.posterior(rule.model.locate(votes))
    assert posterior[0, 0] >= 0.5
    assert posterior.sum() == pytest.approx(1)


def test_without_an_optimum_the_rivals_say_that_the_reference_is_the_best_simple_rule():
    settings = Settings.of(scenes=4, observation="evidence", trials=drawn(20), max_simulations=12)
    against = rivals(settings, 0, 100, Stream(0, "evaluate"))
    assert against.target is None
    assert "No optimum is known for 4 scenes" in against.note
    assert "the reference is the best simple rule" in against.note


@pytest.mark.parametrize(
    ("name", "scenes", "message"),
    [
        ("msprt", 1, "msprt cannot play the hole task; it needs several scenes"),
        ("wald", 3, "wald cannot play the hole task with 3 scenes.*msprt:active"),
        ("optimal:informed", 3, "optimal:informed cannot play the hole task with 3 scenes"),
        ("sprt:2", 3, "sprt:2 was made for scenes=1, and scenes is 3.*msprt:active"),
    ],
)
def test_a_name_for_another_number_of_scenes_is_refused(name, scenes, message):
    with pytest.raises(InputError, match=message):
        ballgym.evaluate(name, scenes=scenes)


def test_a_loaded_rule_is_refused_with_another_number_of_scenes():
    rule = load_agent("fixed:2", scenes=4)
    with pytest.raises(InputError, match="fixed:2 was made for scenes=4, and scenes is 2"):
        ballgym.evaluate(rule, scenes=2, observation="samples")  # It is just as wide.
    observation, _ = gymnasium.make("ballgym/Hole-v0", scenes=3).reset(seed=0)
    with pytest.raises(InputError, match="fixed:2 was made for the hole task with scenes=4"):
        rule.predict(observation)


def test_evaluations_with_different_numbers_of_scenes_are_not_paired():
    two = ballgym.evaluate("fixed:1", scenes=2, episodes=10)
    three = ballgym.evaluate("fixed:1", scenes=3, episodes=10)
    with pytest.raises(InputError, match="differ in scenes"):
        two.minus(three)
