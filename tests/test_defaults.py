"""By default a result is right, an option changes one thing, and a file means what it says."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.stats import gmean

import ballgym
from ballgym import InputError, InternalModel, ModelFile, parameter
from ballgym_agents import VoteRule
from ballgym_agents.fitted import rule_to_table
from support import drawn, example, fit_to_all

STIMULI = drawn(120)
NOISE = {"position_sd": 31.02, "heading_kappa": 255.6, "drift_kappa": 502850, "bounce_kappa": 50.42}
NOISE["edge_tolerance"] = 0
ONE, FOUR = ({"threshold_in": each, "threshold_miss": each} for each in (1, 4))
QUICK = {"beta_ms": [150, 20, 5], "rt_noise": 0.2, "sd": {"base_ms": 0.2, "simulation_ms": 0.2}}
QUICK["correlations"] = [[1, 0.9], [0.9, 1]]
MIX = ModelFile(InternalModel(), ONE, QUICK | {"shares": [0.5, 0.5]}, policies=[ONE, FOUR])
BY_CONDITION = {
    "condition": "told",
    "conditions": {"Fast": {"shares": [1, 0]}, "slow": {"shares": [0, 1], "beta_ms": [600, 20, 5]}},
}
CONDITIONS = replace(MIX, response=MIX.response | BY_CONDITION)


def score(agent, responses, **options):
    return ballgym.score(agent, responses, STIMULI, repeats=200, **options)


@pytest.fixture(scope="module")
def late():
    return ballgym.export("sprt:3", STIMULI, participants=16, deadline=2).responses


def test_time_outs_count_without_a_deadline_and_the_estimate_is_told(late):
    bare = late.drop(columns="deadline_ms")
    assert (bare["response"] == "timeout").mean() > 0.08
    fit = fit_to_all(ballgym.load_people(bare, STIMULI), ["sprt"], **NOISE)
    assert fit.hypothesis.centre[0].name == "sprt:3"
    values = fit.estimate.process.natural(fit.estimate.group)
    assert values["simulation_ms"] == pytest.approx(46, rel=0.3)
    estimated, told = score("sprt:3", bare), score("sprt:3", late)
    assert estimated["log_likelihood"] == pytest.approx(told["log_likelihood"], abs=0.002)
    assert estimated["beta_ms"] == pytest.approx([684, 46, 64], rel=0.3)
    assert re.search(r"taken as the longest answer's time, (2|1\.9\d) s", repr(estimated))
    assert not told.notes


def test_time_outs_that_were_cut_from_the_file_are_missed(late):
    with pytest.raises(InputError, match="just before the deadline of 2 s"):
        score("sprt:3", late.dropna(subset="rt_ms"))


def test_a_stimulus_with_only_time_outs_stays_in_the_likelihood(late):
    own = late["stimulus"] == STIMULI.stimulus[0]
    table = late.assign(
        response=late["response"].mask(own, "timeout"), rt_ms=late["rt_ms"].mask(own)
    )
    result = score("sprt:3", table)
    assert (len(result.trials), len(result.predictions)) == (len(late), len(STIMULI))
    assert None not in (result["choice_r"], result["rt_r"], result["log_likelihood_gain"])


def test_a_lean_to_one_answer_is_no_gain_over_people_only(late):
    table = late.dropna(subset="rt_ms").drop(columns="deadline_ms")
    generator = np.random.default_rng(0)
    bounces = table["stimulus"].map(dict(zip(STIMULI.stimulus, STIMULI.true_bounces, strict=True)))
    table["response"] = 1 * (generator.random(len(table)) < 0.5 + 0.48 * 0.4**bounces)
    table["rt_ms"] = generator.permutation(table["rt_ms"])
    always_yes = ModelFile(InternalModel(), {"stops": "0 0 0 1"})
    assert score(always_yes, table)["log_likelihood_gain"] < 0.01


def test_score_predict_and_export_give_the_same_geometric_mean_times():
    shown = ballgym.draw_stimuli(12, task="red-green")
    response = {"beta_ms": [200, 50, 10, 10]}
    made_up = ballgym.export("sprt:2", shown, participants=1500, response=response).responses
    predicted = ballgym.predict("sprt:2", shown, response=response).set_index("stimulus")["rt_ms"]
    scored = ballgym.score("sprt:2", made_up.head(120), shown, response=response).predictions
    drawn_means = made_up.groupby("stimulus")["rt_ms"].agg(gmean)
    np.testing.assert_allclose(scored["rt_ms"], predicted[scored["stimulus"]], rtol=0.02)
    assert gmean(drawn_means / predicted) == pytest.approx(1, abs=0.02)


def test_an_option_of_export_leaves_the_rest_of_a_file_as_it_is():
    plain = ballgym.export(MIX, drawn(10), participants=3000)
    changed = ballgym.export(
        MIX, drawn(10), participants=3000, response={"lapse": 0.01}, vary={"lapse": 1}
    )
    for column in ("rt_ms", "simulations"):
        assert gmean(changed.responses[column]) == pytest.approx(
            gmean(plain.responses[column]), rel=0.1
        )
    logs = np.log(changed.participants[["base_ms", "simulation_ms", "lapse"]])
    assert logs.corr().iloc[0].tolist() == pytest.approx([1, 0.9, 0], abs=0.15)


def test_every_command_runs_a_file_as_its_mix_of_policies():
    each = [ballgym.predict(f"sprt:{n}", STIMULI)["simulations"].mean() for n in (1, 4)]
    run = ballgym.evaluate(MIX, trials=STIMULI, episodes=20_000).simulations
    exact = ballgym.predict(MIX, STIMULI)["simulations"].mean()
    assert [run, exact] == pytest.approx([np.mean(each)] * 2, rel=0.03)


def test_a_file_with_conditions_is_scored_by_each_rows_condition_however_it_is_spelt():
    table = ballgym.export(CONDITIONS, STIMULI, participants=6).responses
    assert table.groupby("told")["simulations"].max()["Fast"] == 1
    slow = table[table["told"] == "slow"].assign(told="SLOW")
    own, pooled = score(CONDITIONS, slow), score(CONDITIONS, slow.drop(columns="told"))
    assert own.predictions["simulations"].mean() == pytest.approx(slow["simulations"].mean(), 0.15)
    assert [own["beta_ms"][0], pooled["beta_ms"][0]] == pytest.approx([600, 150])
    assert own["log_likelihood"] > pooled["log_likelihood"]
    assert "all its conditions together" in repr(pooled)
    mixed = table.assign(
        told=table["told"].mask((table.index < 50) & (table["told"] == "Fast"), "fast")
    )
    assert ballgym.load_people(mixed, STIMULI).labels("told") == ["Fast", "slow"]


def test_a_part_of_the_fitted_rows_is_in_sample_and_other_rows_are_not(late):
    file = replace(MIX, fitted_to=ballgym.load_people(late, STIMULI).fingerprint)
    others = ballgym.export("sprt:3", STIMULI, participants=2).responses
    assert [score(file, each).in_sample for each in (late.head(240), others)] == [True, False]


@dataclass(frozen=True)
class Fading(VoteRule):
    lead: float = parameter(3, low=1, high=6)
    lead_decay: float = parameter(0, low=0, high=1)

    def stop(self, yes, no, n):
        return abs(yes - no) >= self.lead - self.lead_decay * n


def test_vary_changes_what_it_names_or_refuses(cli, tmp_path):
    varied = ballgym.export(Fading(), STIMULI, participants=20, vary={"lead": [3, 4]})
    assert varied.responses["simulations"].min() == 3
    assert set(varied.participants["lead"]) == {3, 4}

    practised = ballgym.export("fixed:1", STIMULI, vary={"practice": 0.2})
    logs = np.log(practised.responses[["trial", "rt_ms"]]).groupby(
        practised.responses["participant"]
    )
    slopes = logs.apply(lambda own: np.polyfit(own["trial"], own["rt_ms"], 1)[0])
    assert np.corrcoef(slopes, practised.participants["practice"])[0, 1] > 0.9

    export = "export", "sprt:2", "--out", tmp_path, "--vary"
    assert "lapse, which is 0" in cli.error(*export, "lapse=1")
    assert "base_ms twice" in cli.error(*export, "base_ms=0.1", "--vary", "base_ms=0.2")
    few, more = (ballgym.export("sprt:2", STIMULI, participants=n).responses for n in (5, 10))
    assert not set(few["participant"]) & set(more["participant"])


def test_a_rule_that_draws_its_own_numbers_is_run_and_not_called_exact(late):
    class Tossing(VoteRule):
        generator = np.random.default_rng(0)

        def stop(self, yes, no, n):
            return (n > 0) & (self.generator.random(np.shape(n)) < 0.25)

    result = score(Tossing(), late)
    assert result.predictions["simulations"].mean() == pytest.approx(4, rel=0.03)
    assert not result["log_likelihood_exact"]
    with pytest.raises(InputError, match="draws random numbers"):
        ballgym.fit(late, STIMULI, rules=Tossing(), fixed=NOISE)


def test_a_file_whose_class_has_since_changed_is_refused(monkeypatch):
    kind = example("own_rule.py").Collapsing
    file = ModelFile(InternalModel(), rule_to_table(kind(4, 0.5)))
    assert len(ballgym.predict(file, STIMULI)) == len(STIMULI)
    monkeypatch.setattr(kind, "stop", lambda self, yes, no, n: abs(yes - no) >= self.start)
    with pytest.raises(InputError, match="no longer does what it did"):
        ballgym.predict(file, STIMULI)
