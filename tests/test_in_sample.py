"""A result says when it is in-sample: computed on what the agent or model was fitted to."""

from dataclasses import replace

import pytest

import ballgym
from ballgym import ModelFile
from support import RELEASED, drawn

FITTED_TO_2015 = RELEASED / "hole.toml"
CATCH_RUN = RELEASED / "catch-run"


def in_sample(*arguments, **options):
    return ballgym.score(*arguments, repeats=20, **options).in_sample


@pytest.fixture(scope="module")
def other_people():
    simulated = ballgym.export("sprt:2", drawn(60), participants=5)
    return ballgym.load_people(simulated.responses, simulated.stimuli)


def test_a_rule_with_the_default_model_is_not_in_sample():
    assert not in_sample("sprt:2")


@pytest.mark.parametrize("model", [FITTED_TO_2015, "hamrick2015"], ids=["file", "preset"])
def test_a_fitted_model_is_in_sample_on_its_data_alone(model, other_people):
    assert in_sample("sprt:2", model=model)
    assert not in_sample("sprt:2", other_people, model=model)


def test_a_run_trained_with_a_fitted_model_is_in_sample_on_its_data_alone(other_people, tmp_path):
    run = ballgym.train(tmp_path, model=FITTED_TO_2015, steps=1)
    assert in_sample(run)
    assert not in_sample(run, other_people)


def test_a_part_of_the_fitted_rows_is_in_sample_and_new_people_are_not():
    stimuli = drawn(120)
    fitted_rows = ballgym.export("sprt:3", stimuli, participants=16, deadline=2).responses
    new_rows = ballgym.export("sprt:3", stimuli, participants=2).responses
    fingerprint = ballgym.load_people(fitted_rows, stimuli).fingerprint
    file = replace(ModelFile.read(FITTED_TO_2015), fitted_to=fingerprint)
    assert in_sample(file, fitted_rows.head(240), stimuli)
    assert not in_sample(file, new_rows, stimuli)


def test_a_comparison_marks_every_row_that_uses_a_fitted_model():
    comparison = ballgym.compare(FITTED_TO_2015, episodes=100)
    assert all(row.human.in_sample for row in comparison.rows)
    assert "* In-sample" in repr(comparison)


def test_an_evaluation_says_when_the_run_was_trained_on_its_stimuli():
    assert "trained on these stimuli" in repr(ballgym.evaluate(CATCH_RUN, episodes=100))
    assert not ballgym.evaluate(CATCH_RUN, episodes=100, trials="hamrick2015").in_sample


def test_a_score_is_in_sample_on_the_stimuli_that_the_run_was_trained_on():
    assert in_sample(CATCH_RUN, RELEASED / "catch-responses")
