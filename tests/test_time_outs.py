"""Trials that ran past the deadline count in a score and in a fit."""

import re

import pytest

import ballgym
from ballgym import InputError
from support import DEFAULT_NOISE, drawn, fit_to_all

STIMULI = drawn(120)


def score(responses):
    return ballgym.score("sprt:3", responses, STIMULI, repeats=200)


@pytest.fixture(scope="module")
def responses():
    """Simulated people under a deadline of 2 s, which they often miss."""
    table = ballgym.export("sprt:3", STIMULI, participants=16, deadline=2).responses
    assert (table["response"] == "timeout").mean() > 0.08
    return table


@pytest.fixture(scope="module")
def without_deadline(responses):
    return responses.drop(columns="deadline_ms")


def test_a_fit_counts_time_outs_though_the_file_gives_no_deadline(without_deadline):
    people = ballgym.load_people(without_deadline, STIMULI)
    fit = fit_to_all(people, ["sprt"], edge_tolerance=0, **DEFAULT_NOISE)
    assert fit.hypothesis.centre[0].name == "sprt:3"
    values = fit.estimate.process.natural(fit.estimate.group)
    assert values["simulation_ms"] == pytest.approx(46, rel=0.3)


def test_an_estimated_deadline_gives_the_score_of_the_true_one(responses, without_deadline):
    estimated = score(without_deadline)
    known = score(responses)
    assert estimated["log_likelihood"] == pytest.approx(known["log_likelihood"], abs=0.002)
    assert estimated["beta_ms"] == pytest.approx([684, 46, 64], rel=0.3)


def test_a_score_says_when_it_estimated_the_deadline(responses, without_deadline):
    printed = repr(score(without_deadline))
    assert re.search(r"taken as the longest answer's time, (2|1\.9\d) s", printed)
    assert not score(responses).notes


def test_a_file_from_which_the_time_outs_were_cut_is_refused(responses):
    with pytest.raises(InputError, match="just before the deadline of 2 s"):
        score(responses.dropna(subset="rt_ms"))


def test_a_stimulus_with_only_time_outs_stays_in_the_likelihood(responses):
    is_first = responses["stimulus"] == STIMULI.stimulus[0]
    table = responses.assign(
        response=responses["response"].mask(is_first, "timeout"),
        rt_ms=responses["rt_ms"].mask(is_first),
    )
    result = score(table)
    assert len(result.trials) == len(responses)
    assert len(result.predictions) == len(STIMULI)
    assert None not in (result["choice_r"], result["rt_r"], result["log_likelihood_gain"])
