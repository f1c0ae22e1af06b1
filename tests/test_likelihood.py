"""Scoring agents by the likelihood of people's timed choices."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym import InputError, InternalModel, ModelFile, Response
from ballgym_agents import load_agent
from timed_people import STIMULI, score, simulated


@pytest.fixture(scope="module")
def responses():
    return simulated(vary={"base_ms": 0.3}).responses


@pytest.fixture(scope="module")
def plain(responses):
    return score(responses)


@pytest.fixture(scope="module")
def comparison(responses):
    class Remembering:
        """SPRT as an object of which ballgym cannot know that it has no memory."""

        observation = "evidence"
        predict = staticmethod(load_agent("sprt:2", task="hole").predict)

    agents = {"three": "sprt:3", "five": "fixed:5", "memory": Remembering(), "true": "sprt:2"}
    return ballgym.compare(agents, responses, STIMULI, episodes=100)


def rows_of(comparison):
    return {row["agent"]: row for row in comparison.to_json()["agents"]}


def test_the_true_rule_is_the_likeliest(comparison):
    rows = rows_of(comparison)
    assert rows["true"]["gain_minus_best"] == pytest.approx(0, abs=0.005)
    assert rows["five"]["gain_minus_best_high"] < 0
    assert rows["three"]["gain_minus_best"] < -0.005


def test_an_agent_that_may_have_a_memory_is_simulated_and_marked(comparison):
    rows = rows_of(comparison)
    assert rows["memory"]["gain_minus_best"] == pytest.approx(0, abs=0.005)
    inexact = [name for name, row in rows.items() if not row["human"]["log_likelihood_exact"]]
    assert inexact == ["memory"]
    assert "simulated, not exact, for memory" in repr(comparison)


def test_the_order_of_rows_does_not_matter(responses, plain):
    shuffled = score(responses.sample(frac=1, random_state=0))
    assert shuffled["log_likelihood"] == plain["log_likelihood"]


def test_the_scale_of_time_does_not_change_the_gain(responses, plain):
    slow = score(responses.assign(rt_ms=8 * responses["rt_ms"]))
    assert slow["log_likelihood_gain"] == pytest.approx(plain["log_likelihood_gain"], abs=1e-6)
    assert slow["log_likelihood"] == pytest.approx(plain["log_likelihood"] - np.log(8))


def test_practice_needs_a_trial_column_and_the_baseline_has_it_too(responses):
    speeding_up = responses.assign(rt_ms=responses["rt_ms"] * responses["trial"] ** -0.3 * 3)
    unordered = score(speeding_up.drop(columns="trial"))
    ordered = score(speeding_up)
    assert "practice" not in unordered.tables["participants"]
    assert ordered.tables["participants"]["practice"].mean() == pytest.approx(-0.3, abs=0.03)
    assert ordered["log_likelihood_baseline"] > unordered["log_likelihood_baseline"] + 0.1


def test_one_persons_far_out_times_are_scored_as_stray_presses(responses):
    clean = responses[responses["participant"] == responses["participant"][0]]
    wild = pd.concat([clean, clean.head(2).assign(rt_ms=[1.0, 900_000.0])])
    scored = score(wild)
    assert len(scored.trials) == len(wild) > len(scored.people.responses)
    gain = scored["log_likelihood_gain"]
    assert gain == pytest.approx(score(clean)["log_likelihood_gain"], abs=0.03)
    assert gain > 0.2


def test_a_sample_of_many_trials_fits_the_group_at_little_loss(responses, plain, monkeypatch):
    monkeypatch.setattr("ballgym.response.trials._SAMPLE_SIZE", 300)
    sampled = score(responses)
    assert 0 < abs(sampled["log_likelihood"] - plain["log_likelihood"]) < 0.02


@pytest.fixture(scope="module")
def red_green_people(smith2017_folder):
    names = [f"e1p{number:03}" for number in range(1, 13)]
    return ballgym.load_people(smith2017_folder, where={"participant": names})


def test_the_red_green_likelihood_favours_no_colour(red_green_people):
    people = red_green_people
    swapped = replace(
        people,
        stimuli=people.task.mirror(people.stimuli),
        responses=people.responses.assign(response=1 - people.responses["response"]),
    )
    as_shown = ballgym.score("sprt:1,3", people, deadline=2.5, repeats=100)
    as_swapped = ballgym.score("sprt:1,3", swapped, deadline=2.5, repeats=100)
    assert as_shown["log_likelihood_gain"] > 0.1
    assert as_shown["log_likelihood"] == pytest.approx(as_swapped["log_likelihood"], abs=1e-3)
    time_outs = people.trials["response"].isna().sum()
    assert as_shown.trials["response"].isna().sum() == time_outs > 0


def test_pyddm_and_hssm_are_given_the_same_answers(red_green_people):
    import pyddm

    sample = pyddm.Sample.from_pandas_dataframe(red_green_people.to_pyddm(), "rt", "choice")
    assert len(sample.choice_upper) == (red_green_people.to_hssm()["response"] == 1).sum() > 100


def test_a_deadline_is_refused_for_data_that_are_means(cli):
    assert "no timed single choices" in cli.error("score", "sprt:2", "--deadline", 2)


@pytest.mark.parametrize(
    ("vary", "message"), [("threshold=2", "a list of values"), ("speed=0.2", "'speed'")]
)
def test_a_bad_way_for_people_to_vary_is_named(cli, tmp_path, vary, message):
    assert message in cli.error("export", "sprt:2", "--out", tmp_path, "--vary", vary)


def test_correlations_must_be_a_correlation_matrix():
    with pytest.raises(InputError, match="correlation matrix"):
        Response(sd={"lapse": 1, "stray": 1}, correlations=[[1, 2], [2, 1]])


def test_shares_need_a_list_of_policies():
    with pytest.raises(InputError, match="one of shares for each"):
        ballgym.export(ModelFile(InternalModel(), {"stops": "1 0 1 1"}, {"shares": [1]}))
