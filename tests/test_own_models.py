"""A user's own model of physics is sampled, checked and stored as ours are."""

from dataclasses import dataclass, replace

import gymnasium
import numpy as np
import pytest

import ballgym
from ballgym import InputError, InternalModel, ModelFile, Samples, parameter
from ballgym.evaluation import running
from support import drawn, example

NoBounces = example("own_model.py").NoBounces


def test_a_models_samples_are_the_same_in_any_batch(monkeypatch):
    in_one_batch = ballgym.evaluate("fixed:12", model=NoBounces, episodes=3000).episodes
    monkeypatch.setattr(running, "_SLOTS", 7)
    in_small_batches = ballgym.evaluate("fixed:12", model=NoBounces, episodes=600).episodes
    assert (in_small_batches == in_one_batch[:600]).all()


def test_a_sample_whose_end_point_is_moved_votes_anew():
    class Shifted(ballgym.Model):
        def sample(self, stimuli, n, rng):
            physics = InternalModel().sample(stimuli, n, rng)
            return replace(physics, end_y=physics.end_y + 1000)

    assert (ballgym.simulate(drawn(5), 50, model=Shifted)["p_in"] == 0).all()


@dataclass(frozen=True)
class Hesitant(ballgym.Model):
    """Noisy physics that gives up on some simulations."""

    undecided: float = parameter(0.3, low=0, high=0.9)

    def sample(self, stimuli, n, rng):
        physics = InternalModel().sample(stimuli, n, rng)
        decided = rng.random(physics.vote.shape) >= self.undecided
        return Samples(vote=physics.vote * decided, duration_s=physics.duration_s * ~decided)


HALF_UNDECIDED = {
    "model": Hesitant(0.5),
    "time_cost": 0.01,
    "trials": drawn(100),
    "max_simulations": 12,
}


def test_an_undecided_sample_counts_as_a_simulation():
    assert ballgym.evaluate("fixed:4", episodes=500, **HALF_UNDECIDED).simulations == 4


def test_an_undecided_sample_is_paid_for_and_gives_no_vote():
    until_a_vote = ballgym.evaluate("sprt:1", episodes=20_000, **HALF_UNDECIDED)
    assert until_a_vote.simulations == pytest.approx(2, abs=0.05)
    assert until_a_vote.episodes["cost"].mean() > 0.01 * until_a_vote.simulations + 0.01


def test_the_optimum_earns_its_value_with_undecided_samples():
    optimum = ballgym.evaluate("optimal", episodes=60_000, **HALF_UNDECIDED)
    assert optimum.mean_return.mean == pytest.approx(optimum.player.agent.value, abs=0.006)


@pytest.mark.parametrize("command", ["evaluate", "score"])
@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (lambda shape: Samples(end_y=np.zeros(shape).T[:1]), r"end_y with shape \(1, \d+\)"),
        (lambda shape: Samples(end_y=np.full(shape, np.nan)), "NaN.* in end_y"),
        (lambda shape: Samples(vote=np.full(shape, 2)), "a vote other than"),
        (
            lambda shape: Samples(vote=np.ones(shape), duration_s=-1),
            "bounces, a duration_s or a path_px under",
        ),
        (lambda shape: Samples(), "no vote"),
        (lambda shape: Samples(vote=np.eye(*shape, dtype=int)), "votes of 1 and 0 alone"),
        (np.zeros, "a ndarray; return ballgym.Samples"),
    ],
)
def test_a_faulty_model_is_named(command, returned, message):
    class Broken(ballgym.Model):
        def sample(self, stimuli, n, rng):
            return returned((len(stimuli), n))

    with pytest.raises(InputError, match=f"The model Broken returned {message}"):
        getattr(ballgym, command)("sprt:2", model=Broken)


@dataclass(frozen=True)
class WithExtra(NoBounces):
    extra: object = (1, 2)


class NoDataclass(ballgym.Model):
    def __init__(self, sd=300):
        self.physics = NoBounces(sd)

    def sample(self, stimuli, n, rng):
        return self.physics.sample(stimuli, n, rng)


def stored_and_read(model, folder):
    ModelFile(model).write(folder / "model.toml")
    return ModelFile.read(folder / "model.toml").model


def test_a_model_with_numpy_numbers_in_its_fields_is_stored_exactly(tmp_path):
    model = WithExtra(np.float32(20), extra=(np.int64(3),))
    assert stored_and_read(model, tmp_path) == WithExtra(20, extra=(3,))


@pytest.mark.parametrize(
    "model",
    [WithExtra(extra=None), WithExtra(extra=np.ones(3)), NoDataclass(5)],
    ids=["none", "array", "no dataclass"],
)
def test_a_model_that_cannot_be_stored_runs_but_must_be_given_again(model, tmp_path):
    gymnasium.make("ballgym/Hole-v0", model=model).reset()
    with pytest.raises(InputError, match="could not be stored; give it again"):
        ballgym.evaluate("sprt:1", model=stored_and_read(model, tmp_path), episodes=10)
