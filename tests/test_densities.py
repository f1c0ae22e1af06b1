"""The densities of timed choices, against integrals, differences, draws, episodes and PyDDM."""

from dataclasses import replace

import gymnasium
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import ballgym
from ballgym.response import rivals
from ballgym.response.density import Stopping
from ballgym.response.diffusion import DIFFUSION_INPUTS, time_density
from ballgym.response.effects import trials_of
from ballgym.response.estimate import PeopleEstimate
from ballgym.response.group import Group
from ballgym.response.trials import TIMED_OUT, Trials
from ballgym.scoring.behaviour import observe
from ballgym.scoring.respondent import Respondent
from ballgym_agents.loading import open_agent
from ballgym_agents.roster import make_roster
from support import GOALS_ON_THE_SIDES

VOTES = np.array([[0.1, 0.8], [0.45, 0.3], [0.98, 0.0]])
WORK = np.array([[1.0, 2.0, 0], [5.0, 6.0, 3], [9.0, 3.0, 1]])
ENDINGS = np.random.default_rng(0).dirichlet(np.ones(12), (2, 2, 3)).reshape(2, 2, 3, 6, 2)
STOPPING = Stopping(ENDINGS, WORK)


def trials(stimulus, answer=0, seconds=0.5):
    """One person's, in the second of two conditions, with effects on the time and on lapses."""
    stimulus, answer, seconds = (x.ravel() for x in np.broadcast_arrays(stimulus, answer, seconds))
    table = pd.DataFrame({"stimulus_index": stimulus, "response": answer, "seconds": seconds})
    table = table.assign(person=0, condition_index=1, still=stimulus == 1, load=stimulus - 0.7)
    return trials_of(table, ["still", "lapse ~ load"], {}, ("a", "b"))


TRIALS = trials(np.arange(3))
TERMS = STOPPING.terms(TRIALS)
PROCESSES = {
    "a rule": STOPPING.process([*TERMS, *TRIALS.contrasts(TERMS[:2])]),
    "people only": rivals.people_only(TRIALS, WORK[:, 2], symmetric=False),
    "regression": rivals.regression(TRIALS, VOTES, WORK, symmetric=False),
    "diffusion": rivals.diffusion(TRIALS, VOTES, WORK, symmetric=False),
}
# Midpoints and widths of steps that grow, out to where only stray presses are left.
EDGES = np.append(np.linspace(0, 2, 2001), np.geomspace(2, 1e6, 2000)[1:])
TIMES = (EDGES[1:] + EDGES[:-1]) / 2
WIDTHS = np.diff(EDGES)


def values_near_the_start(process, seed):
    return process.start + np.random.default_rng(seed).normal(0, 0.3, (1, len(process.terms)))


def share_by(group, rt_ms, at_each_time):
    """The chance of one answer by each of these times, from a trial with it at each of `TIMES`."""
    mass = np.exp(group.estimate.predict(at_each_time)) * WIDTHS
    return np.interp(rt_ms, 1000 * EDGES[1:], mass.cumsum())


@pytest.mark.parametrize("name", PROCESSES)
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), stimulus=st.integers(0, 2))
def test_densities_integrate_to_one_and_a_time_out_is_the_mass_beyond(name, seed, stimulus):
    process = PROCESSES[name]
    values = values_near_the_start(process, seed)

    def likelihood(answer, seconds):
        return np.exp(process.log_likelihood(trials(stimulus, answer, seconds), values).value)

    mass = (likelihood(0, TIMES) + likelihood(1, TIMES)) * WIDTHS
    assert mass.sum() == pytest.approx(1, abs=1e-3)
    # The regression's time-outs leave out its terms that depend on the answer.
    values[:, [term.name in ("agreement", "yes") for term in process.terms]] = 0
    late = ((likelihood(0, TIMES) + likelihood(1, TIMES)) * WIDTHS)[TIMES > 1]
    assert likelihood(TIMED_OUT, [1.0])[0] == pytest.approx(late.sum(), abs=1e-3)


@pytest.mark.parametrize("name", PROCESSES)
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_the_gradient_is_that_of_the_log_likelihood(name, seed):
    process = PROCESSES[name]
    generator = np.random.default_rng(seed)
    stimulus, answer = generator.integers(3, size=(2, 50))
    rows = trials(stimulus, answer, generator.uniform(0.01, 2, 50))
    values = values_near_the_start(process, seed)
    gradient = process.log_likelihood(rows, values).gradient
    for index, step in enumerate(1e-6 * np.eye(len(process.terms))):
        if process.terms[index].name != "stray_ms":
            change = (
                process.log_likelihood(rows, values + step).value
                - process.log_likelihood(rows, values - step).value
            )
            np.testing.assert_allclose(gradient[:, index], change / 2e-6, rtol=0.01, atol=0.01)


@pytest.fixture
def process():
    """A rule's process with many lapses and strays, a long shift, and an effect."""
    held = {"stray": 0.2, "lapse": 0.3, "lapse_per_bounce": 0.1, "shift_ms": 900, "still": 0.4}
    return STOPPING.process([term.held_at(held.get(term.name, term.value)) for term in TERMS])


def test_draws_of_two_strategies_follow_the_density(process):
    group = Group(STOPPING, PeopleEstimate.first(process, 1, [0.3, 0.7]))
    drawn = group.draw(trials(np.ones(200_000, int)), np.random.default_rng(0))
    limits = np.array([20, 100, 300, 600, 1000, 2000, 5000, 1e9])
    for answer, presses in drawn.groupby("response"):
        shares = (presses["rt_ms"].to_numpy()[:, None] < limits).sum(axis=0) / len(drawn)
        np.testing.assert_allclose(
            shares, share_by(group, limits, trials(1, answer, TIMES)), atol=0.003
        )


def test_a_stimuluss_means_are_those_of_its_draws(process):
    alone = Group(
        Stopping(ENDINGS[:1], WORK), PeopleEstimate.first(replace(process, strategies=1), 1)
    )
    drawn = alone.draw(trials(np.zeros(200_000, int)), np.random.default_rng(0))
    means = drawn["response"].mean(), drawn["simulations"].mean(), stats.gmean(drawn["rt_ms"])
    np.testing.assert_allclose(np.ravel(alone.by_stimulus(trials(0))), means, rtol=0.01)


def test_the_density_matches_episodes_of_the_real_env_with_undecided_simulations():
    shown = ballgym.read_stimuli(GOALS_ON_THE_SIDES[2:].assign(speed=300, visible_s=0))
    keywords = {"trials": shown, "model": {"horizon_s": 3}, "observation": "evidence"}
    response = {"beta_ms": [300, 100, 0, 0], "rt_noise": 0.1}
    agents = make_roster([open_agent("capped:2,9")], {"task": "red-green", **keywords}, 0)
    respondent = Respondent.of(agents.players[0], response)
    (behaviour,) = observe([respondent], agents.settings, shown, 0, repeats=20_000)
    assert 0.1 < behaviour.votes.undecided[0] < 0.9

    env = gymnasium.make("ballgym/RedGreen-v0", **keywords)
    endings = []
    seen, _ = env.reset(seed=1)
    while len(endings) < 2000:
        action = int(agents.players[0].agent.predict(seen)[0])
        seen, _, done, _, info = env.step(action)
        if done:
            endings.append((action - 1, info["simulations"]))
            seen, _ = env.reset()
    answers, counts = np.transpose(endings)
    rt_ms = stats.lognorm.rvs(0.1, scale=300 + 100 * counts, random_state=0)
    limits = np.array([500, 600, 800, 1000, 1200, 3000])
    for answer in (0, 1):
        shares = (rt_ms[answers == answer, None] < limits).sum(axis=0) / len(rt_ms)
        expected = share_by(
            behaviour.group(behaviour.trials()), limits, Trials.of(0, 0, answer, TIMES)
        )
        np.testing.assert_allclose(shares, expected, atol=0.03)


@pytest.mark.parametrize(("drift", "bound"), [(0.0, 1.0), (1.5, 1.4), (-4.0, 0.8)])
def test_the_diffusion_is_pyddms(drift, bound):
    import pyddm

    model = pyddm.Model(
        drift=pyddm.DriftConstant(drift=drift),
        bound=pyddm.BoundConstant(B=bound / 2),
        overlay=pyddm.OverlayNonDecisionUniform(nondectime=0.3, halfwidth=0.1),
        dt=0.0005,
        T_dur=3,
    )
    solved = model.solve()
    times = model.t_domain()[1:]
    theirs = (solved.pdf("correct") + solved.pdf("error"))[1:]
    inputs = np.zeros(len(times), DIFFUSION_INPUTS)
    inputs["strength"] = drift * bound
    inputs["bound_ms"] = np.log(1000 * bound**2)
    inputs["delay"] = 300
    inputs["delay_range_ms"] = np.log(200)
    ours = time_density(Trials.of(0, 0, 0, times).rows, inputs)
    np.testing.assert_allclose(ours.value, theirs, atol=0.01 * theirs.max())
    assert solved.prob("correct") == pytest.approx(1 / (1 + np.exp(-drift * bound)), abs=0.005)


def test_a_sample_of_many_trials_has_both_of_two_alternating_conditions():
    person, place = np.indices((60, 1000))
    sample = Trials.of(person, place // 2, condition=place % 2).sample()
    assert sample.rows["condition"].mean() == pytest.approx(0.5, abs=0.02)
