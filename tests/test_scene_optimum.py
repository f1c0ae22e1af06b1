"""The optimum for two and three scenes."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from scipy.special import binom

import ballgym
from ballgym import InputError, Settings
from ballgym_agents import load_agent, tuning
from ballgym_agents.baselines import tuned_rule
from ballgym_agents.tuning import Tuning
from support import drawn


@dataclass(frozen=True)
class SometimesUndecided(ballgym.Model):
    """It votes by the hole's height, which tells nothing of the answer unless the file makes it."""

    undecided_if_high: float
    undecided_if_low: float

    def sample(self, stimuli, n, rng):
        is_high = stimuli["hole_y"].to_numpy()[:, None] < 325
        votes = np.where(rng.random((len(stimuli), n)) < np.where(is_high, 0.7, 0.3), 1, -1)
        share_undecided = np.where(is_high, self.undecided_if_high, self.undecided_if_low)
        return ballgym.Samples(vote=votes * (rng.random(votes.shape) >= share_undecided))


def high_holes_are_hit():
    stimuli = drawn(60)
    return stimuli.take(stimuli.goes_in == (stimuli.hole_y < 325))


def assert_value_is_the_mean_of_rollouts(episodes=200_000, **env):
    evaluation = ballgym.evaluate("optimal", episodes=episodes, **env)
    mean_return = evaluation.mean_return
    assert evaluation.player.agent.value == pytest.approx(
        mean_return.mean, abs=3.5 * mean_return.se
    )


@pytest.mark.parametrize("scenes", [2, 3])
def test_its_value_is_the_mean_of_its_rollouts(scenes):
    assert_value_is_the_mean_of_rollouts(100_000, scenes=scenes)


def test_its_value_counts_the_cost_of_bounces_and_of_time():
    assert_value_is_the_mean_of_rollouts(
        50_000, scenes=3, cost=0.001, bounce_cost=0.01, time_cost=0.01, max_simulations=15
    )


def test_its_value_knows_that_a_files_wrong_scenes_are_never_the_same_stimulus():
    stimuli = drawn(200)
    p_in = ballgym.simulate(stimuli)["p_in"].to_numpy()
    hits = np.flatnonzero(stimuli.goes_in)
    misses = np.flatnonzero(~stimuli.goes_in)
    # Of the two misses, one looks as much like a hit as the hit does, and the other is plain.
    lure = misses[p_in[misses].argmax()]
    rows = [hits[abs(p_in[hits] - p_in[lure]).argmin()], lure, misses[p_in[misses].argmin()]]
    assert_value_is_the_mean_of_rollouts(
        50_000, scenes=3, trials=stimuli.take(rows), max_simulations=20
    )


def test_its_value_pays_for_simulations_that_are_undecided():
    model = SometimesUndecided(0.3, 0.3)
    assert_value_is_the_mean_of_rollouts(30_000, scenes=2, trials=high_holes_are_hit(), model=model)


def test_its_value_is_that_of_a_plain_search_of_every_sequence_of_votes():
    cap = 6
    tuned_on = Tuning(Settings.of(scenes=3, max_simulations=cap), seed=0)
    mdp = tuned_on.scene_model.mdp

    @cache
    def best(tallies):
        """Return the best return from here on, times the probability of this order of votes."""
        if_no, if_yes = np.array(
            [mdp.likelihoods(yes=yes, no=no) / binom(yes + no, yes) for yes, no in tallies]
        ).T
        joint = if_yes / if_no * if_no.prod() / 3
        options = [joint.max()]
        for scene, (yes, no) in enumerate(tallies if np.sum(tallies) < cap else ()):
            outcomes = [(yes + 1, no), (yes, no + 1)]
            later = [best((*tallies[:scene], tally, *tallies[scene + 1 :])) for tally in outcomes]
            options.append(sum(later) - 0.01 * joint.sum())
        return max(options)

    assert tuned_rule("optimal", tuned_on).value == pytest.approx(best(((0, 0),) * 3))


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"scenes": 4}, "optimal is solved for up to 3 scenes, and scenes is 4"),
        ({"scenes": 3, "cost": 0.001, "max_simulations": 100}, "for up to 60 simulations"),
    ],
)
def test_past_its_limits_it_is_refused_before_anything_is_simulated(env, message, monkeypatch):
    monkeypatch.delattr(tuning, "SceneModel")
    with pytest.raises(InputError, match=message):
        load_agent("optimal", **env)


def test_it_is_refused_if_undecided_simulations_tell_the_answer():
    env = {"scenes": 2, "trials": high_holes_are_hit(), "model": SometimesUndecided(0.5, 0.0)}
    with pytest.raises(InputError, match="takes undecided simulations to tell nothing"):
        load_agent("optimal", **env)
