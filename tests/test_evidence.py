"""The observations "samples" and "latest", and reading any evidence back."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym import InputError
from ballgym.envs.evidence import VoteEvidence, Votes
from ballgym.envs.observations import View, read_votes
from env_support import CATCH, HOLE, TASKS, entries, for_every_choice_env, started, step_all
from support import STRAIGHT_SHOT

SHOT_AT_A_HOLE = ballgym.TrialSet.from_columns(**STRAIGHT_SHOT, hole_y=300, hole_size=100)


@dataclass(frozen=True)
class LandsInTurn(ballgym.Model):
    """Lands at 320 px, then at 360, then at 320 again, and so on."""

    def sample(self, stimuli, n, rng):
        return ballgym.Samples(end_y=np.resize([320.0, 360.0], (len(stimuli), n)))


@dataclass(frozen=True)
class OnlyVotes(ballgym.Model):
    def sample(self, stimuli, n, rng):
        return ballgym.Samples(vote=rng.random((len(stimuli), n)) < 0.5)


@given(yes=st.integers(0, 400), no=st.integers(0, 400), undecided=st.integers(0, 200))
def test_votes_are_read_back_exactly(yes, no, undecided):
    evidence = VoteEvidence(TASKS["ballgym/Drop-v0"].answer)
    votes = Votes(np.array([yes]), np.array([no]), np.array([yes + no + undecided]))
    assert evidence.read(evidence.encode(votes)) == votes


@for_every_choice_env
def test_encoded_votes_are_what_the_env_shows(env_id):
    env, _ = started(env_id, 100, observation="evidence")
    observations = step_all(env, 0, 0, 0, 0)[0]
    evidence = View.of(env.settings).evidence
    np.testing.assert_equal(evidence.encode(evidence.read(observations)), observations)


def test_landings_in_the_hole_task_are_relative_to_the_hole():
    env, _ = started(HOLE, 1, observation="samples", trials=SHOT_AT_A_HOLE, model=LandsInTurn())
    landings = View.of(env.settings).evidence.read_landings(step_all(env, 0, 0)[0][0])
    assert landings.offset == pytest.approx(40)
    assert landings.spread == pytest.approx(np.std([320, 360], ddof=1))
    assert landings.target_size == pytest.approx(100)
    assert landings.margin == pytest.approx(10)


def test_the_first_vote_is_for_in_exactly_when_its_margin_is_positive():
    env, _ = started(HOLE, 2000, observation="samples")
    seen = entries(env, step_all(env, 0)[0])
    np.testing.assert_equal(seen["margin"] > 0, seen["votes_in"] > 0)


def test_landings_in_the_catch_task_are_places_in_the_box():
    env, _ = started(CATCH, 1, observation="samples", trials=SHOT_AT_A_HOLE, model=LandsInTurn())
    seen = entries(env, step_all(env, 0, 0)[0])
    assert seen["paddle_y"] == pytest.approx(2 * 340 / 650 - 1)


@pytest.mark.parametrize(("env_id", "sizes"), [(HOLE, 2), (CATCH, 1)])
def test_before_any_simulation_samples_shows_only_the_size_of_the_target(env_id, sizes):
    _, observations = started(env_id, 2000, observation="samples")
    assert len(np.unique(observations, axis=0)) == sizes


@pytest.mark.parametrize("env_id", [HOLE, CATCH])
def test_samples_opens_with_the_evidence_of_the_same_episodes(env_id):
    with_samples = step_all(started(env_id, 100, observation="samples")[0], 0, 0, 0)[0]
    evidence = step_all(started(env_id, 100, observation="evidence")[0], 0, 0, 0)[0]
    np.testing.assert_equal(with_samples[:, : evidence.shape[1]], evidence)


def test_samples_needs_a_model_that_says_where_it_lands():
    env, _ = started(HOLE, 2, observation="samples", model=OnlyVotes())
    with pytest.raises(InputError, match=r"OnlyVotes does not say where.*end_y"):
        step_all(env, 0)


@for_every_choice_env
def test_the_latest_votes_add_up_to_the_evidence(env_id):
    env, before_any = started(env_id, 300, observation="latest")
    shown = np.array([step_all(env, 0)[0] for _ in range(6)])
    evidence = step_all(started(env_id, 300, observation="evidence")[0], *[0] * 6)[0]
    yes, no = read_votes(evidence)
    assert not before_any.any()
    expected = [yes, no] if env_id == HOLE else [yes, no, 6 - yes - no]
    np.testing.assert_equal(shown.sum(axis=0).T, expected)
