"""The tables of a comparison show where each agent stops, and what it does on harder trials."""

import numpy as np
import pytest

import ballgym
from ballgym.envs.observations import View
from ballgym.tasks.registry import get_task
from ballgym_agents import SPRT
from support import drawn


class ClearMargin:
    """Answers once the mean landing is 30 px inside or outside the hole."""

    observation = "samples"

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        margin = View(get_task("hole"), "samples").evidence.read_landings(observation).margin
        return np.select([margin > 30, margin < -30], [2, 1], 0), None


@pytest.fixture(scope="module")
def on_evidence():
    return ballgym.compare({"lopsided": "sprt:1,3", "margins": ClearMargin()}, episodes=20_000)


@pytest.fixture(scope="module")
def on_trajectory():
    return ballgym.compare("optimal:informed", episodes=20_000)


def rows_of(table, agent):
    return table[table["agent"] == agent]


def test_the_boundaries_of_sprt_are_its_thresholds(on_evidence):
    rows = rows_of(on_evidence.boundaries, "lopsided").query("simulations < 50")
    assert set(rows["boundary"][rows["answer"] == "in"]) == {1}
    assert set(rows["boundary"][rows["answer"] == "miss"]) == {-3}


def test_the_shares_of_the_endings_give_back_the_mean_simulations(on_evidence):
    rows = rows_of(on_evidence.boundaries, "wald")
    assert rows["share"].sum() == pytest.approx(1)
    mean = rows["share"] @ rows["simulations"]
    assert mean == pytest.approx(on_evidence["wald"].evaluation.simulations)


def test_walds_boundaries_fall_because_a_vote_for_yes_says_more(on_evidence):
    rows = rows_of(on_evidence.boundaries, "wald").query("share > 0.002")
    for _, line in rows.groupby("answer"):
        assert np.polyfit(line["simulations"], line["boundary"], 1)[0] < -0.1


def test_an_agent_that_sees_the_landings_is_measured_by_their_margin(on_evidence):
    rows = rows_of(on_evidence.boundaries, "margins").query("1 < simulations < 6")
    assert set(rows["evidence"]) == {"margin of the mean landing, px"}
    assert rows["boundary"][rows["answer"] == "in"].between(30, 38).all()
    assert rows["boundary"][rows["answer"] == "miss"].between(-38, -30).all()


def test_each_kind_of_evidence_gets_its_own_panel(on_evidence):
    labels = [axes.get_ylabel() for axes in on_evidence.plots()["boundaries"].axes]
    assert labels == ['votes for "in" minus votes for "miss"', "margin of the mean landing, px"]


def test_the_boundary_of_a_precision_rule_is_its_standard_error():
    comparison = ballgym.compare("precision:20", episodes=5000, max_simulations=12)
    rows = rows_of(comparison.boundaries, "precision:20").query("3 < simulations < 12")
    assert rows["boundary"].between(19, 20).all()


def test_sprts_outcomes_follow_the_papers_equations(on_evidence):
    rows = rows_of(on_evidence.difficulty, "sprt:2")
    p_vote = rows["difficulty"]
    np.testing.assert_allclose(rows["p_in"], SPRT(2).chance_of_in(p_vote), atol=0.02)
    np.testing.assert_allclose(rows["simulations"], SPRT(2).expected_simulations(p_vote), rtol=0.02)


def test_peoples_rows_average_their_own_choices_and_times(on_evidence):
    rows = rows_of(on_evidence.difficulty, "people")
    means = on_evidence.people.means
    assert rows["stimuli"].sum() == len(means)
    for column in ("p_in", "rt_ms"):
        mean = np.average(rows[column], weights=rows["stimuli"])
        assert mean == pytest.approx(means[column].mean(), rel=0.01)
    assert rows["p_in"].corr(rows["difficulty"]) > 0.95


def test_without_people_the_table_is_of_the_episodes_own_trials(monkeypatch):
    monkeypatch.setattr("ballgym.commands.compare.datasets", lambda task: {})
    table = ballgym.compare(task="hole", trials=drawn(50), episodes=100).difficulty
    assert rows_of(table, "wald")["stimuli"].sum() == 50
    assert "rt_ms" not in table
    assert "people" not in set(table["agent"])


def test_nothing_is_split_unless_an_agent_sees_the_trajectory(on_evidence):
    assert set(on_evidence.boundaries["kind"]) == set(on_evidence.difficulty["kind"]) == {"all"}


def test_both_tables_are_split_by_the_informed_optimums_kinds(on_trajectory):
    kinds = on_trajectory.boundaries["kind"].unique().tolist()
    assert kinds == on_trajectory.difficulty["kind"].unique().tolist()
    assert kinds[:2] == ["all", "hole size 0.154, hidden bounces 0"]
    assert len(kinds) == 1 + 2 * 3


def test_a_kinds_boundary_is_where_the_informed_optimum_stops_in_those_trials(on_trajectory):
    rows = rows_of(on_trajectory.boundaries, "optimal:informed").query("answer == 'in'")
    lowest = rows.query("share > 0.002").groupby("kind")["boundary"].min()
    # Simulations seldom find a small hole after two bounces, so yes needs no lead there.
    assert lowest["hole size 0.154, hidden bounces 2"] < 0
    assert lowest["hole size 0.308, hidden bounces 0"] > 1
