"""A result is computed on what the user named, and says when it is in-sample."""

import inspect
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ballgym
import ballgym_agents
from ballgym import InputError
from ballgym.scoring.resampling import group_folds
from support import RELEASED, drawn


@pytest.fixture(scope="module")
def narrow():
    """People who saw 40 px holes, for which the model votes "in" far too seldom."""
    trials = drawn(60)
    miss = np.where(trials.true_y < 325, 150, -150) * (np.arange(60) % 2)
    stimuli = trials.assign(hole_size=np.full(60, 40.0), hole_y=trials.true_y + miss)
    simulated = ballgym.export("sprt:2", stimuli, participants=5)
    return ballgym.load_people(simulated.responses, stimuli)


def earned(score):
    p_in = score.predictions["p_in"]
    right = np.where(score.people.stimuli.goes_in, p_in, 1 - p_in)
    return right.mean() - 0.01 * score.predictions["simulations"].mean()


def test_the_optimum_and_the_baselines_are_those_of_the_users_stimuli(narrow):
    own, elsewhere = (ballgym.score("optimal", narrow, trials=t) for t in (None, "hamrick2015"))
    best = ballgym_agents.load_agent("optimal", trials=narrow.stimuli).value
    assert earned(own) == pytest.approx(best, abs=0.01)
    assert earned(own) > earned(elsewhere) + 0.05
    comparison = ballgym.compare([], narrow, episodes=20_000)
    assert comparison["optimal"].evaluation.mean_return.mean == pytest.approx(best, abs=0.01)
    (leaning,) = (row for row in comparison.rows if row.role == "best asymmetric SPRT")
    best_on_the_design = ballgym.evaluate("sprt:2,4", trials=narrow.stimuli, episodes=20_000)
    assert leaning.evaluation.minus(best_on_the_design).mean > 0.01


def test_trials_are_used_or_refused_and_never_ignored(narrow):
    assert len(ballgym.export("sprt:2", trials=narrow.stimuli, participants=1).responses) == 60
    catching = ballgym.export("fixed:1", trials="smith-vul2013", participants=1)
    assert set(catching.stimuli.width) == {1201}
    with pytest.raises(InputError, match="only says what an optimum is solved on"):
        ballgym.export("sprt:2", "hamrick2015", trials=narrow.stimuli)
    with pytest.raises(InputError, match="only says what an optimum is solved on"):
        ballgym.score("sprt:2", trials=narrow.stimuli)


def test_a_folder_is_never_scored_against_other_stimuli_than_its_own(tmp_path):
    own, other = (
        drawn(8).take(rows).named(np.array(list("abcd"))) for rows in np.split(np.arange(8), 2)
    )
    (tmp_path / "data").mkdir()
    ballgym.export("sprt:2", own, participants=2).responses.to_csv(tmp_path / "data/responses.csv")
    ballgym.write_stimuli(own, tmp_path / "data/stimuli.csv")
    ballgym.write_stimuli(other, tmp_path / "other.csv")
    for data in ("data", "data/responses.csv"):
        with pytest.raises(InputError, match=r"other\.csv and another in .*stimuli\.csv"):
            ballgym.load_people(tmp_path / data, tmp_path / "other.csv")
    grouped = own.to_frame().round(3).assign(group=list("xxyy"))[::-1]
    assert len(set(ballgym.load_people(tmp_path / "data", grouped).stimuli.group_index)) == 2


def test_where_chooses_among_a_data_sets_trials_and_by_its_stimuli():
    stimuli = drawn(8).to_frame().assign(group=list("xxxxyyyy"))
    rows = ballgym.export("sprt:2", stimuli, participants=4, deadline=1.2).responses
    rows = rows.assign(experiment=np.repeat([1, 2], 16))
    whole = replace(ballgym.load_people(rows, stimuli), name="made up", deadline_s=1.2)
    part = ballgym.load_people(whole, where={"experiment": 2, "group!=": "x"})
    wanted = (rows["experiment"] == 2) & (np.arange(32) % 8 >= 4)
    expected = ballgym.load_people(rows[wanted], stimuli)
    pd.testing.assert_frame_equal(part.trials, expected.trials)
    pd.testing.assert_frame_equal(part.means, expected.means)
    assert (part.name, part.deadline_s) == ("made up", 1.2)
    assert part.left_out == {"not chosen by --where": 24, **expected.left_out}
    with pytest.raises(InputError, match="--where needs single trials"):
        ballgym.load_people("hamrick2015", where={"hole_size": 100})


def test_exports_share_one_rt_equation_and_no_people():
    quick, slow = (ballgym.export(f"sprt:{t}", participants=3).responses for t in (1, 6))
    assert slow["rt_ms"].mean() > 2 * quick["rt_ms"].mean()
    joined = ballgym.load_people(pd.concat([quick, slow]), "hamrick2015")
    assert (joined.responses["participant"].nunique(), joined.left_out) == (6, {})
    one, other = (ballgym.export(a, participants=3).responses for a in ("sprt:1", "fixed:1"))
    noise = [np.log(each["rt_ms"]).groupby(each["stimulus"]).diff() for each in (one, other)]
    assert abs(noise[0].corr(noise[1])) < 0.1


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"episodes": 200}, {"cost": 0.02}, {"trials": drawn(5)}], ids=list
)
def test_unpaired_evaluations_do_not_subtract(change):
    usual = ballgym.evaluate("sprt:2", episodes=100)
    with pytest.raises(InputError, match=f"differ in {next(iter(change))}"):
        usual.minus(ballgym.evaluate("sprt:1", **{"episodes": 100} | change))


def test_whatever_was_fitted_to_the_data_is_marked_in_sample(narrow, tmp_path):
    file = RELEASED / "hole.toml"
    run = ballgym.train(tmp_path, model=file, steps=1)
    for agent, keywords in [
        ("sprt:2", {"model": file}),
        (run, {}),
        ("sprt:2", {"model": "hamrick2015"}),
    ]:
        assert ballgym.score(agent, repeats=20, **keywords).in_sample
        assert not ballgym.score(agent, narrow, repeats=20, **keywords).in_sample
    assert not ballgym.score("sprt:2", repeats=20).in_sample
    comparison = ballgym.compare(file, episodes=100)
    assert all(row.human.in_sample for row in comparison.rows)
    assert "* In-sample" in repr(comparison)


def test_a_run_says_so_on_the_stimuli_that_it_was_trained_on():
    run = RELEASED / "catch-run"
    assert "trained on these stimuli" in repr(ballgym.evaluate(run, episodes=100))
    assert not ballgym.evaluate(run, episodes=100, trials="hamrick2015").in_sample
    assert ballgym.score(run, RELEASED / "catch-responses", repeats=20).in_sample


def test_rt_r_within_bounces_has_no_artefact_of_the_folds():
    exact = {
        "position_sd": 0,
        "heading_kappa": np.inf,
        "drift_kappa": np.inf,
        "bounce_kappa": np.inf,
    }
    assert ballgym.score("sprt:1", model=exact)["rt_r_by_bounces"] == [None] * 3
    within = [ballgym.score("sprt:1", seed=seed)["rt_r_by_bounces"] for seed in range(3)]
    assert np.ptp(within, axis=0).max() < 0.05
    assert np.min(within) > -0.15


def test_a_slow_person_does_not_make_the_stimuli_that_they_saw_look_slow():
    stimuli = drawn(6).named(np.array(list("abcdef")))
    rows = [("fast", name, 1, 500) for name in "abcd"] + [
        ("slow", name, 1, 2000) for name in "cdef"
    ]
    people = ballgym.load_people(
        pd.DataFrame(rows, columns=["participant", "stimulus", "response", "rt_ms"]), stimuli
    )
    np.testing.assert_allclose(people.means["rt_ms"], 1000)


def test_a_group_column_decides_the_folds():
    table = drawn(48).to_frame().assign(group=np.arange(48) % 12)
    folds = pd.Series(group_folds(ballgym.read_stimuli(table), 0)).groupby(table["group"])
    assert (folds.nunique() == 1).all()


PUBLIC = [
    getattr(package, name) for package in (ballgym, ballgym_agents) for name in package.__all__
]


@pytest.mark.parametrize(
    "function", [*filter(inspect.isfunction, PUBLIC)], ids=lambda f: f.__name__
)
def test_a_public_function_lists_its_options_with_their_types(function):
    for each in inspect.signature(function).parameters.values():
        assert each.kind is not each.VAR_KEYWORD
        assert each.annotation is not each.empty


def test_a_misspelt_option_is_named():
    with pytest.raises(InputError, match=r"'rule'; choose from .*rules"):
        ballgym.fit(rule="sprt")


def test_a_result_prints_as_its_table_and_keeps_names_as_text():
    score = ballgym.score(ballgym.ModelFile.read(RELEASED / "hole.toml"), repeats=20)
    assert ("choice r" in repr(score), len(repr(score)) < 2000) == (True, True)
    page = replace(score, title="<b>mine")._repr_html_()
    assert ("<table" in page, "<b>" in page) == (True, False)
