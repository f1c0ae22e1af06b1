"""A result is computed on the stimuli that the user named."""

import numpy as np
import pytest

import ballgym
import ballgym_agents
from ballgym import InputError
from support import drawn


@pytest.fixture(scope="module")
def people():
    """People who saw 40 px holes, for which the model votes "in" far too seldom."""
    trials = drawn(60)
    misses = np.arange(60) % 2
    offset = np.where(trials.true_y < 325, 150, -150) * misses
    stimuli = trials.assign(hole_size=np.full(60, 40.0), hole_y=trials.true_y + offset)
    simulated = ballgym.export("sprt:2", stimuli, participants=5)
    return ballgym.load_people(simulated.responses, stimuli)


@pytest.fixture(scope="module")
def best_return(people):
    return ballgym_agents.load_agent("optimal", trials=people.stimuli).value


@pytest.fixture(scope="module")
def comparison(people):
    return ballgym.compare([], people, episodes=20_000)


def predicted_return(score):
    p_in = score.predictions["p_in"]
    accuracy = np.where(score.people.stimuli.goes_in, p_in, 1 - p_in).mean()
    return accuracy - 0.01 * score.predictions["simulations"].mean()


def test_score_solves_the_optimum_on_peoples_stimuli(people, best_return):
    score = ballgym.score("optimal", people)
    assert predicted_return(score) == pytest.approx(best_return, abs=0.01)


def test_score_solves_the_optimum_on_other_trials_if_they_are_named(people, best_return):
    score = ballgym.score("optimal", people, trials="hamrick2015")
    assert predicted_return(score) < best_return - 0.05


def test_compare_solves_the_optimum_on_peoples_stimuli(comparison, best_return):
    assert comparison["optimal"].evaluation.mean_return.mean == pytest.approx(best_return, abs=0.01)


def test_compare_tunes_the_baselines_on_peoples_stimuli(comparison, people):
    (tuned,) = (row for row in comparison.rows if row.role == "best asymmetric SPRT")
    best_on_the_design = ballgym.evaluate("sprt:2,4", trials=people.stimuli, episodes=20_000)
    assert tuned.evaluation.minus(best_on_the_design).mean > 0.01


def test_export_shows_the_stimuli_that_are_given_as_trials(people):
    assert len(ballgym.export("sprt:2", trials=people.stimuli, participants=1).responses) == 60


def test_export_draws_from_the_design_that_is_given_as_trials():
    simulated = ballgym.export("fixed:1", trials="smith-vul2013", participants=1)
    assert set(simulated.stimuli.width) == {1201}


@pytest.mark.parametrize("command", ["export", "score"])
def test_trials_that_would_change_nothing_are_refused(command, people):
    with pytest.raises(InputError, match="only says what an optimum or wald is tuned on"):
        getattr(ballgym, command)("sprt:2", "hamrick2015", trials=people.stimuli)
