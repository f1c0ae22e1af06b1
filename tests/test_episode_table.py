"""`Evaluation.to_frame` has a row for each episode."""

import numpy as np
import pytest

import ballgym
from support import drawn


def test_a_row_has_the_truth_the_votes_the_answer_and_the_cost():
    evaluation = ballgym.evaluate("sprt:2", episodes=500, cost=0.02)
    table = evaluation.to_frame()
    assert len(table) == 500
    assert (table["correct"] == (table["answer"] == table["true_outcome"])).all()
    assert (
        (table["votes_in"] - table["votes_miss"]) == np.where(table["answer"] == "in", 2, -2)
    ).all()
    assert table["cost"].to_numpy() == pytest.approx(0.02 * table["simulations"])
    assert table["return"].mean() == pytest.approx(evaluation.mean_return.mean)


def test_a_files_own_columns_come_along_even_if_one_has_a_name_of_ours():
    stimuli = drawn(10).with_extras({"set": np.arange(10) % 2, "answer": np.arange(10) * 3})
    table = ballgym.evaluate("sprt:2", episodes=40, trials=stimuli).to_frame()
    assert (table["set"] == table["stimulus"] % 2).all()
    assert (table["stimulus_answer"] == table["stimulus"] * 3).all()
    assert set(table["answer"]) == {"in", "miss"}


@pytest.mark.parametrize("trials", [None, drawn(80)], ids=["design", "file"])
def test_with_several_scenes_each_has_its_own_columns(trials):
    table = ballgym.evaluate("fixed:2", scenes=16, episodes=9000, trials=trials).to_frame()
    assert (table["correct"] == (table["answer"] == table["true_scene"])).all()
    assert ((table["true_outcome_5"] == "in") == (table["true_scene"] == 5)).all()
    assert (table["votes_in_5"] + table["votes_miss_5"] == table["simulations_5"]).all()


def test_in_the_catch_task_the_answer_is_a_place():
    table = ballgym.evaluate("fixed:3", task="catch", episodes=500).to_frame()
    reach = table["paddle_size"] / 2 + table["catch_radius"]
    assert (table["correct"] == (abs(table["answer"] - table["true_y"]) <= reach)).all()
    assert (table["answer"] == table["mean_y"]).all()
