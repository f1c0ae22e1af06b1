"""A model from outside is scored from a table of its predictions."""

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym import InputError
from support import drawn

PEOPLE = ballgym.load_people()
BOUNCES = PEOPLE.stimuli.true_bounces


@pytest.fixture(scope="module")
def predictions():
    return ballgym.predict("sprt:2", "hamrick2015")


def test_an_agents_own_predictions_get_the_agents_figures(predictions):
    agent = ballgym.score("sprt:2", response={"beta_ms": [684.02, 46, 63.59]})
    table = ballgym.score(predictions)
    for name in ("choice_r", "choice_rmse", "rt_r", "rt_r_within_bounces", "rt_r_bounces_only"):
        assert table[name] == pytest.approx(agent[name], abs=1e-6)
        assert table.interval(name) == pytest.approx(agent.interval(name), abs=1e-6)


def test_predictions_are_accepted_where_an_agent_always_says_yes():
    predictions = ballgym.predict("margin", "hamrick2015", repeats=50)
    assert predictions["p_in"].max() == 1
    assert ballgym.score(predictions)["choice_r"] > 0.7


def test_a_file_in_any_order_gives_the_same_score(predictions, cli, tmp_path):
    predictions.sample(frac=1, random_state=0).to_csv(tmp_path / "model.csv", index=False)
    printed = cli.json("score", tmp_path / "model.csv")
    assert printed["rt_r"] == pytest.approx(ballgym.score(predictions)["rt_r"])


def test_times_that_follow_only_the_bounces_explain_nothing_within_them(predictions):
    jitter = np.random.default_rng(0).normal(0, 10, len(BOUNCES))
    score = ballgym.score(predictions.assign(rt_ms=700 + 300 * BOUNCES + jitter))
    assert score["rt_r"] == pytest.approx(score["rt_r_bounces_only"], abs=0.02)
    low, high = score.interval("rt_r_within_bounces")
    assert low < 0 < high


def test_peoples_own_times_explain_all_within_bounces_whatever_is_added_for_a_bounce():
    score = ballgym.score(PEOPLE.means.assign(rt_ms=PEOPLE.means["rt_ms"] + 900 * (2 - BOUNCES)))
    assert score["rt_r"] < 0
    assert score["rt_r_within_bounces"] == pytest.approx(1)


def test_a_table_without_times_is_scored_on_its_choices(predictions):
    score = ballgym.score(predictions[["stimulus", "p_in"]])
    assert score["choice_r"] == pytest.approx(0.85, abs=0.01)
    assert score.why_null()["rt_r"] == "the predictions have no rt_ms"


def test_a_table_of_places_is_scored_on_the_catch_task():
    people = ballgym.load_people(task="catch")
    score = ballgym.score(people.means[["stimulus", "mean_y"]])
    assert score.people.task.name == "catch"
    assert score["mean_r"] == pytest.approx(1)


def test_predictions_for_stimuli_that_nobody_saw_are_ignored():
    stimuli = drawn(40)
    responses = ballgym.export("sprt:2", stimuli, participants=10).responses
    seen = responses[responses["stimulus"] != stimuli.stimulus[0]]
    score = ballgym.score(ballgym.predict("sprt:2", stimuli), seen, stimuli)
    assert len(score.predictions) == 39
    assert score["choice_r"] > 0.8


def test_a_missing_stimulus_is_refused_by_name(predictions):
    with pytest.raises(InputError, match=f"no row for '{predictions['stimulus'][5]}'"):
        ballgym.score(predictions.drop(index=5))


def test_a_repeated_stimulus_is_refused_by_name(predictions):
    with pytest.raises(InputError, match=f"'{predictions['stimulus'][5]}' has a row already"):
        ballgym.score(pd.concat([predictions, predictions[5:6]]))


def test_an_unknown_stimulus_is_refused_by_name(predictions):
    with pytest.raises(InputError, match="'other' is not a stimulus of hamrick2015"):
        ballgym.score(pd.concat([predictions, predictions[:1].assign(stimulus="other")]))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"p_in": 85}, "is no probability"),
        ({"p_in": np.nan}, "is not a number"),
        ({"rt_ms": 0}, "is no time"),
    ],
)
def test_a_prediction_that_cannot_be_is_refused(predictions, columns, message):
    with pytest.raises(InputError, match=message):
        ballgym.score(predictions.assign(**columns))


def test_a_table_without_the_mean_response_is_told_its_column(predictions):
    with pytest.raises(InputError, match="no column p_in"):
        ballgym.score(predictions.drop(columns="p_in"))


@pytest.mark.parametrize("option", [{"response": {"lapse": 0.1}}, {"model": "hamrick2015"}])
def test_an_option_that_only_an_agent_can_use_is_refused(predictions, option):
    with pytest.raises(InputError, match="would change nothing"):
        ballgym.score(predictions, **option)
