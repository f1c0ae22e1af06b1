"""Wald's test weighs each vote by what it tells, and so comes close to the optimum."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym import InputError, InternalModel, ModelFile
from ballgym.evaluation.running import evaluate_all
from ballgym.physics.streams import Stream
from ballgym.tasks.registry import get_task
from ballgym_agents import SPRT, Wald, load_agent
from ballgym_agents.fitted import rule_to_table
from ballgym_agents.loading import open_agents
from ballgym_agents.roster import make_roster
from ballgym_agents.rules import walk_rules
from support import drawn, example


def regret_of_wald(episodes=20_000, **env):
    roster = make_roster(open_agents(["optimal", "wald"]), env, seed=0)
    optimal, wald = evaluate_all(roster.players, roster.settings, episodes, Stream(0, "evaluate"))
    return optimal.minus(wald).mean


def test_the_weights_are_the_log_likelihood_ratios_of_the_votes():
    stimuli = drawn(4000)
    p_in = ballgym.predict("fixed:1", stimuli, repeats=20)["p_in"]
    if_in = p_in[stimuli.goes_in].mean()
    if_miss = p_in[~stimuli.goes_in].mean()
    wald = load_agent("wald")
    assert wald.weight_yes == pytest.approx(np.log(if_in / if_miss), abs=0.07)
    assert wald.weight_no == pytest.approx(np.log((1 - if_in) / (1 - if_miss)), abs=0.07)


@pytest.mark.parametrize(("task", "gap"), [("hole", 0.003), ("drop", 0.012), ("red-green", 0.003)])
def test_it_earns_nearly_what_the_optimum_does(task, gap):
    assert regret_of_wald(task=task) < gap


@pytest.mark.parametrize(
    "env",
    [
        {"cost": 0},
        {"cost": 0.001},
        {"cost": 0.08},
        {"bounce_cost": 0.01, "time_cost": 0.01},
        {"max_simulations": 1},
        {"max_simulations": 3, "cost": 0},
    ],
    ids=str,
)
def test_it_stays_near_the_optimum_at_any_cost_and_cap(env):
    assert regret_of_wald(trials=drawn(500), **env) < 0.006


def test_it_answers_at_once_if_a_simulation_costs_more_than_it_can_gain():
    assert ballgym.evaluate("wald", episodes=100, cost=0.6, trials=drawn(50)).simulations == 0


def goes_in(stimuli):
    """Return the truth about the rows that a model is given, as a column."""
    renamed = stimuli.assign(stimulus=range(len(stimuli)))  # A row may come several times.
    return ballgym.read_stimuli(renamed).goes_in[:, None]


@dataclass(frozen=True)
class SilentWhenItMisses(ballgym.Model):
    """Is undecided in 15% of the simulations of a ball that goes in, and 75% of the others."""

    def sample(self, stimuli, n, rng):
        draws = rng.random((len(stimuli), n))
        p_in = np.where(goes_in(stimuli), 0.8, 0.2)
        return ballgym.Samples(vote=np.select([draws < p_in, draws > 0.95], [1, -1], 0))


def test_an_undecided_simulation_counts_as_evidence_too():
    env = {"model": SilentWhenItMisses(), "trials": drawn(40), "max_simulations": 20}
    assert load_agent("wald", **env).weight_undecided == pytest.approx(np.log(15 / 75), abs=0.05)
    assert regret_of_wald(2000, **env) < 0.005


def test_with_a_model_that_is_never_wrong_it_takes_one_simulation():
    @dataclass(frozen=True)
    class Perfect(ballgym.Model):
        def sample(self, stimuli, n, rng):
            return ballgym.Samples(vote=np.tile(goes_in(stimuli), n))

    evaluation = ballgym.evaluate("wald", episodes=100, model=Perfect(), trials=drawn(20))
    assert evaluation.accuracy == 1
    assert evaluation.simulations == 1


def test_with_a_model_that_tells_nothing_it_gives_the_commoner_answer_at_once():
    @dataclass(frozen=True)
    class AlwaysIn(ballgym.Model):
        def sample(self, stimuli, n, rng):
            return ballgym.Samples(vote=np.ones((len(stimuli), n), bool))

    stimuli = drawn(21)
    evaluation = ballgym.evaluate("wald", episodes=210, model=AlwaysIn(), trials=stimuli)
    share_in = stimuli.goes_in.mean()
    assert evaluation.simulations == 0
    assert evaluation.accuracy == pytest.approx(max(share_in, 1 - share_in))


def test_it_is_tuned_for_a_users_own_task():
    assert regret_of_wald(task=example("own_task.py").Fence) < 0.006


@given(st.integers(1, 5), st.integers(1, 5))
def test_with_equal_weights_it_is_the_papers_sprt(for_yes, for_no):
    rules = [Wald(1, -1, upper=for_yes, lower=-for_no), SPRT(for_yes, for_no)]
    yes, no = np.indices((12, 12)).reshape(2, -1)
    wald, sprt = (rule.stop(yes, no, yes + no) for rule in rules)
    assert (wald == sprt).all()


def test_its_drawn_threshold_falls_below_zero_where_yes_wins_from_behind():
    levels = Wald(1.0, -0.5, upper=2, lower=-2).thresholds(get_task("hole"))
    assert levels["in"][2] == 2
    assert levels["in"][16] == -2


def test_it_can_be_stored_in_a_model_file(tmp_path):
    wald = Wald(1.1, -0.6, upper=1.8, lower=-1.7)
    ModelFile(InternalModel(), rule_to_table(wald)).write(tmp_path / "wald.toml")
    (stored,) = load_agent(tmp_path / "wald.toml").rules
    ours, theirs = walk_rules([wald, stored], 20, 1, undecided=False)
    assert ours.signature == theirs.signature


def test_its_bounds_must_lie_on_either_side_of_zero():
    with pytest.raises(InputError, match="the lower bound is 1"):
        Wald(1, -1, upper=2, lower=1)
