"""`fit` blames only what a condition or a column changed, and says so in plain sentences."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym import InputError, InternalModel
from ballgym.fitting.candidates import choose_candidates
from ballgym.fitting.confounds import confounds
from ballgym.fitting.trials import TrialsObjective
from ballgym.papers.candidates import default_candidates
from ballgym.response.formulas import template_of
from ballgym.scoring.timed import TimedChoices
from ballgym.tasks.registry import get_task
from support import DEFAULT_NOISE, drawn, fit_to_all

STIMULI = drawn(60)
PEOPLE = 12
HELD = DEFAULT_NOISE | {"edge_tolerance": 0}


def block(condition, agent="sprt:2", base_ms=400, seed=0, **options):
    """Return one condition's trials. Every block has the same people, who see every stimulus."""
    response = {"beta_ms": [base_ms, 100, 30], "rt_noise": 0.2, "lapse": 0.02}
    simulated = ballgym.export(
        agent, STIMULI, participants=PEOPLE, response=response, seed=seed, **options
    )
    trials = simulated.responses[["participant", "stimulus", "response", "rt_ms"]]
    person, _ = pd.factorize(trials["participant"])
    return trials.assign(participant=person, condition=condition)


def posterior_of(trials, fixed):
    """Return what `fit --condition condition --rule sprt` concludes, without its folds."""
    people = ballgym.load_people(trials, STIMULI)
    candidates = choose_candidates(default_candidates(people), people, ["sprt"], None, fixed)
    timed = TimedChoices(people, people.task, 0, template_of(people, "condition", []))
    return TrialsObjective(timed).weigh(candidates)


def probability_of(cause, posterior):
    explanations = posterior.explanations()
    holds_cause = [cause in name.split(" and ") for name in explanations["differs"]]
    return explanations["probability"][holds_cause].sum()


def test_noisier_simulations_are_not_taken_for_another_rule():
    blurred = InternalModel(position_sd=45, heading_kappa=30, bounce_kappa=15)
    trials = pd.concat([block("clear"), block("blurred", model=blurred, seed=1)])
    posterior = posterior_of(trials, {"drift_kappa": HELD["drift_kappa"], "edge_tolerance": 0})
    assert probability_of("noise", posterior) > 0.9
    assert probability_of("rule", posterior) < 0.1
    low, _ = posterior.contrasts().set_index("measure")["interval"]["noise"]
    assert low > 0


def test_noise_that_is_held_cannot_differ():
    posterior = posterior_of(pd.concat([block("a"), block("b", seed=1)]), HELD)
    assert "noise" not in posterior.contrasts()["measure"].tolist()


def test_stimuli_that_the_model_misses_are_no_evidence_of_a_difference():
    trials = pd.concat([block(""), block("", seed=1)])
    generator = np.random.default_rng(0)
    quirks = pd.Series(generator.lognormal(0, 0.3, len(STIMULI)), STIMULI.stimulus)
    trials["rt_ms"] *= trials["stimulus"].map(quirks).to_numpy()
    for _ in range(8):
        half = generator.permutation(STIMULI.stimulus)[::2]
        trials["condition"] = np.where(trials["stimulus"].isin(half), "a", "b")
        assert probability_of("nothing", posterior_of(trials, HELD)) > 0.05


@pytest.fixture(scope="module")
def bonus_and_load():
    blocks = [
        block("load", base_ms=650, seed=2),
        block("control"),
        block("bonus", "sprt:3", seed=1),
    ]
    options = {"rules": "sprt", "fixed": HELD, "condition": "condition", "reference": "Control"}
    return ballgym.fit(pd.concat(blocks), STIMULI, **options)


def test_the_summary_begins_with_what_each_condition_did(bonus_and_load):
    load, bonus = bonus_and_load.summary.split(". ")[:2]
    added_ms = re.match(r"Compared with control, load added (\d+) \[.*\] ms to the base time", load)
    added = re.fullmatch(
        r"Compared with control, bonus added (\S+) \[.*\] simulations a trial", bonus
    )
    assert float(added_ms[1]) == pytest.approx(250, abs=50)
    assert float(added[1]) == pytest.approx(2.7, abs=0.7)


def test_contrasts_start_from_the_reference(bonus_and_load):
    pairs = bonus_and_load.contrasts.query("measure == 'base_ms'")["conditions"].tolist()
    assert pairs == [["control", "load"], ["control", "bonus"], ["load", "bonus"]]


def test_the_screen_has_no_pooled_count_of_simulations(bonus_and_load):
    pooled = f"{bonus_and_load.parameters['mean_simulations']:.1f} ["
    assert pooled not in repr(bonus_and_load)


def test_the_folds_figures_are_not_credited_to_a_candidate_that_they_did_not_choose(bonus_and_load):
    disagreeing = replace(bonus_and_load, chosen_by_fold=["capped"] * 4 + ["sprt"] * 2)
    assert "not those of sprt alone" in disagreeing.summary
    assert "not those of" not in bonus_and_load.summary


def test_a_confound_is_the_first_sentence(bonus_and_load):
    assert bonus_and_load.to_json()["confounded_with"] == []
    first, *_ = replace(bonus_and_load, confounded_with=["order"]).summary.split(". ")
    assert "always came in the same order" in first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "a"}, "give --condition too"),
        ({"reference": "c", "condition": "condition"}, "reference.*'c'"),
    ],
)
def test_a_bad_reference_is_named(options, message):
    with pytest.raises(InputError, match=message):
        ballgym.fit(pd.concat([block("a"), block("b")]), STIMULI, **options)


def plan(*sequences, stimuli_differ=False):
    """Return trials in which each person meets conditions in the order of a string of digits."""
    rows = [
        (person, trial, int(digit), trial % 2 + 2 * stimuli_differ * int(digit))
        for person, sequence in enumerate(sequences)
        for trial, digit in enumerate(sequence)
    ]
    return pd.DataFrame(rows, columns=["person", "trial", "condition_index", "stimulus_index"])


@pytest.mark.parametrize(
    ("trials", "expected"),
    [
        (plan("00001111", "00001111", "0000"), ["order"]),
        (plan("000011112222", "000022221111"), ["order"]),
        (plan("00001111", "11110000"), []),
        (plan("01101001", "01101001"), []),
        (plan("00000000", "11111111"), []),
        (plan("00001111", "00001111").drop(columns="trial"), []),
        (plan("00001111", "11110000", stimuli_differ=True), ["stimuli"]),
    ],
    ids=["fixed", "one first", "balanced", "mixed", "between", "order unknown", "own stimuli"],
)
def test_confounds_are_found_in_the_design(trials, expected):
    assert confounds(trials) == expected


def test_an_effect_is_refused_where_the_rule_follows_its_column():
    trials = pd.concat([block("speed"), block("accuracy", "sprt:3", seed=1)])
    with pytest.raises(InputError, match=r"the stopping rule.*use --condition condition"):
        ballgym.fit(trials, STIMULI, rules="sprt", fixed=HELD, effects="base_ms ~ condition")


def test_an_effect_is_not_blamed_for_a_change_in_the_other_time():
    trials = pd.concat([block("easy"), block("loaded", base_ms=700, seed=1)])
    fit = ballgym.fit(
        trials, STIMULI, rules="sprt:2", fixed=HELD, effects="simulation_ms ~ condition"
    )
    low, high = fit.intervals["simulation_ms ~ condition=loaded"]
    assert low < 0 < high
    assert fit.parameters["base_ms ~ condition=loaded"] == pytest.approx(np.log(700 / 400), abs=0.1)


def test_an_effect_is_a_sentence_in_percent():
    trials = block("only")
    trials["age"] = 20 + 4 * trials["participant"]
    trials["rt_ms"] *= 1.013 ** trials["age"] / 2
    fit = ballgym.fit(trials, STIMULI, rules="sprt:2", fixed=HELD, effects="rt_ms ~ age")
    percent = re.match(r"Answers were (\S+)% \[.*?\] slower for each year of age\.", fit.summary)
    assert float(percent[1]) == pytest.approx(1.3, abs=0.25)


@pytest.mark.parametrize("rule", ["optimal", "wald"])
def test_a_tuned_rule_is_not_tuned_on_stimuli_that_all_have_one_answer(rule):
    always_in = STIMULI.take(np.flatnonzero(get_task("hole").truth(STIMULI)))
    simulated = ballgym.export("sprt:2", always_in, participants=4)
    people = ballgym.load_people(simulated.responses, always_in)
    fit = fit_to_all(people, [rule], cost=0.01, **HELD)
    (policy,) = fit.hypothesis.centre
    assert policy.walk.n.min() > 0


def test_an_effect_does_not_depend_on_its_columns_unit():
    trials = block("only")
    seconds = np.random.default_rng(0).uniform(0, 0.004, len(trials))
    trials = trials.assign(lag=seconds, rt_ms=trials["rt_ms"] * np.exp(200 * seconds))
    fit = ballgym.fit(trials, STIMULI, rules="sprt:2", fixed=HELD, effects="rt_ms ~ lag")
    assert fit.parameters["rt_ms ~ lag"] == pytest.approx(200, rel=0.15)
