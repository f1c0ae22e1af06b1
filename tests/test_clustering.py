"""Uncertainty grows where trials share an error, and stays as it is where they do not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballgym.fitting.noise import ConditionNoise
from ballgym.physics.samples import VoteChances
from ballgym.response.clustering import ClusterEvidence, robust_covariance
from ballgym.response.estimate import PeopleEstimate
from ballgym.response.hierarchy import fit_people
from ballgym.response.rivals import people_only
from ballgym.response.trials import Trials

PEOPLE = 40
STIMULI = 60


def contrast_sds(stimulus_sd):
    """Return a contrast's plain and robust SD, where each stimulus is in one of two conditions."""
    generator = np.random.default_rng(0)
    person, stimulus = np.indices((PEOPLE, STIMULI)).reshape(2, -1)
    log_seconds = generator.normal(0, stimulus_sd, STIMULI)[stimulus]
    log_seconds += generator.normal(0, 0.3, len(person))
    trials = Trials.of(person, stimulus, seconds=np.exp(log_seconds))
    trials = trials.in_conditions(["a", "b"], stimulus % 2)
    process = people_only(trials, np.zeros(STIMULI, int), symmetric=True)
    estimate = fit_people(PeopleEstimate.first(process, PEOPLE), trials)
    robust = robust_covariance(estimate, estimate.covariance, trials, np.arange(STIMULI))
    index = process.names.index("base_ms in b")
    return np.sqrt([estimate.covariance[index, index], robust[index, index]])


def test_the_sd_of_a_contrast_is_that_of_a_difference_between_two_samples_of_stimuli():
    plain, robust = contrast_sds(stimulus_sd=0.25)
    true_sd = np.sqrt(4 * (0.25**2 + 0.3**2 / PEOPLE) / STIMULI)
    assert robust == pytest.approx(true_sd, rel=0.25)
    assert plain < true_sd / 2


def test_an_sd_barely_grows_where_the_model_is_true():
    plain, robust = contrast_sds(stimulus_sd=0)
    assert plain <= robust * (1 + 1e-9) < 1.15 * plain


def evidence(by_trial):
    """Return the evidence of log-likelihoods that are laid out as [person, stimulus]."""
    return ClusterEvidence(
        total=by_trial.sum(),
        by_person=by_trial.sum(axis=1),
        by_stimulus=by_trial.sum(axis=0),
        by_trial=by_trial.ravel(),
        person_sizes=np.full(PEOPLE, STIMULI),
        stimulus_sizes=np.full(STIMULI, PEOPLE),
    )


def test_a_lead_that_every_stimulus_shares_is_not_tempered():
    level = np.zeros((PEOPLE, STIMULI))
    assert evidence(level + 0.01).temperature(evidence(level)) == 1


def test_a_lead_that_rests_on_one_stimulus_counts_for_little():
    level = np.zeros((PEOPLE, STIMULI))
    ahead = evidence(level + (np.arange(STIMULI) == 0))
    assert ahead.total == PEOPLE
    assert ahead.total / ahead.temperature(evidence(level)) < 2


@given(yes=st.floats(0, 1), decided=st.floats(0, 1), noise=st.floats(0, 3))
def test_noise_moves_votes_towards_a_coin_and_keeps_the_undecided_share(yes, decided, noise):
    votes = VoteChances(*np.array([[yes * decided], [(1 - yes) * decided], [1], [1], [1]]))
    contrasts = np.array([[0.0], [noise]])
    clearer, noisier = ConditionNoise(np.zeros(1), contrasts).votes(votes)
    assert noisier.yes + noisier.no == pytest.approx(decided)
    assert abs(noisier.yes - noisier.no) <= abs(clearer.yes - clearer.no) + 1e-12
