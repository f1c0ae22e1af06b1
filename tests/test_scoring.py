import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ballgym
from ballgym.papers import hamrick2015
from ballgym.response.density import fit_mean_times
from ballgym.scoring.resampling import Bootstrap, correlation, group_folds
from support import drawn

PEOPLE = hamrick2015.SOURCES[0].people()


def test_the_papers_model_gives_the_paper_back(cli):
    p_in = [row["p_in"] for row in cli.json("simulate", "hamrick2015", "--model", "hamrick2015")]
    assert abs(p_in - hamrick2015.conditions()["paper_p_sample"]).mean() < 0.015
    score = cli.json("score", "sprt:2", "--model", "hamrick2015")
    assert [score["choice_r"], score["rt_r"]] == pytest.approx([0.78, 0.75], abs=0.02)
    # The paper's 684, 46 and 64 are of arithmetic means, which lie above the geometric.
    assert score["beta_ms"] == pytest.approx([636, 62, 68], abs=15)
    assert [score["choice_ceiling"], score["rt_ceiling"]] == pytest.approx([0.98, 0.86], abs=0.01)
    assert score["rt_r_bounces_only"] == pytest.approx(0.73, abs=0.01)
    assert (score["n_stimuli"], len(score["rt_r_by_bounces"])) == (384, 3)


def test_what_cannot_be_computed_is_null_with_its_reason(cli):
    constant = ballgym.score("fixed:3", repeats=200)
    assert constant["beta_ms"][:2] == [None, None]
    assert constant["beta_ms"][2] > 0
    assert constant["rt_r"] > 0.7
    idle = ballgym.score("fixed:0", repeats=200)
    assert (idle["choice_r"], idle["rt_r"], idle.interval("rt_r")) == (None, None, None)
    assert "n/a for 'r of SDs'" in cli("score", "fixed:3", "--task", "catch")


@given(st.integers(0, 1000))
def test_folds_keep_trajectories_whole_and_bounces_even(seed):
    table = pd.DataFrame({"fold": group_folds(PEOPLE.stimuli, seed), **hamrick2015.conditions()})
    assert (table.groupby("stimulus")["fold"].nunique() == 1).all()
    assert set(table.groupby(["fold", "bounces"]).size()) == {16, 24}


def test_a_folds_own_times_never_reach_its_predictions():
    own = group_folds(PEOPLE.stimuli, 0) == 0
    altered = hamrick2015.SOURCES[0].people()
    altered.means.loc[own, "rt_ms"] *= 2
    before, after = (
        ballgym.score("sprt:2", each, repeats=100).predictions for each in (PEOPLE, altered)
    )
    assert ((before["rt_ms"] == after["rt_ms"]) == own).all()


@given(st.floats(100, 900), st.floats(-50, 50), st.floats(0, 90))
def test_rt_coefficients_are_recovered_and_never_negative(b0, b1, b2):
    generator = np.random.default_rng(0)
    by_count, bounces = generator.dirichlet(np.ones(9) / 5, 50), generator.uniform(0, 3, (50, 1))
    times = b0 + 450 + np.arange(9) * (b1 + b2 * bounces)
    rt_ms = np.exp((by_count * np.log(times)).sum(axis=1))
    fitted = fit_mean_times(by_count, bounces, bounces[:, :0], rt_ms, np.ones(50))[0]
    assert min(fitted[1:]) >= 0
    if b1 >= 0:
        assert fitted == pytest.approx((b0 + 450, b1, b2), abs=0.05)


def test_intervals_resample_whole_trajectories():
    generator = np.random.default_rng(0)
    x, noise = generator.normal(size=(2, 48))[:, PEOPLE.stimuli.trajectory]
    statistic = Bootstrap(PEOPLE.stimuli, 0).correlation(x, x + noise)
    assert [statistic.value, correlation(x, x + noise)] == pytest.approx(
        [np.corrcoef(x, x + noise)[0, 1]] * 2
    )
    as_if_48 = stats.pearsonr(x[::8], (x + noise)[::8]).confidence_interval()
    assert statistic.interval == pytest.approx(as_if_48, abs=0.06)
    # A slightly noisier model is worse in nearly every resample, which only pairing can show.
    worse = Bootstrap(PEOPLE.stimuli, 0).correlation(x, x + 1.1 * noise)
    assert worse.interval[1] > statistic.interval[0]
    assert (statistic - worse).interval[0] > 0


def test_the_likelihood_share_is_that_of_the_single_trials():
    simulated = ballgym.export(
        "fixed:2", drawn(30).without(["hole_y", "hole_size"]), participants=25
    )
    score = ballgym.score("fixed:1", simulated.responses, simulated.stimuli)
    rows = score.people.responses
    places, by_stimulus = rows["response"], rows.groupby("stimulus")["response"]
    model = score.predictions.iloc[rows["stimulus_index"]]

    def gain(mean, sd):
        baseline = stats.norm.logpdf(places, places.mean(), places.std(ddof=0))
        return (stats.norm.logpdf(places, mean, sd) - baseline).sum()

    oracle = gain(by_stimulus.transform("mean"), by_stimulus.transform("std", ddof=0))
    assert score["log_likelihood_share"] == pytest.approx(
        gain(model["mean_y"], model["sd_y"]) / oracle
    )


def test_the_true_agent_reaches_the_split_half_ceiling_and_the_rt_quantiles():
    simulated = ballgym.export("sprt:2", participants=30, rt_noise=0.1, seed=1)
    score = ballgym.score("sprt:2", simulated.responses, simulated.stimuli)
    assert score["rt_r"] == pytest.approx(score["rt_ceiling"], abs=0.02)
    assert score["choice_r"] == pytest.approx(score["choice_ceiling"], abs=0.01)
    quantiles = score.tables["rt_quantiles"]
    np.testing.assert_allclose(quantiles["agent_ms"], quantiles["people_ms"], rtol=0.03)
    assert (score.tables["participants"]["trials"] == 384).sum() >= 29


def test_exported_trials_load_into_pyddm_and_are_named_as_simulated(tmp_path, cli):
    import pyddm

    cli("export", "optimal", "--out", tmp_path, "--participants", 3)
    responses, frame, hssm = (
        pd.read_csv(tmp_path / f"{n}.csv") for n in ("responses", "pyddm", "hssm")
    )
    sample = pyddm.Sample.from_pandas_dataframe(
        frame, rt_column_name="rt", choice_column_name="choice", choice_names=("in", "miss")
    )
    said_in = responses[responses["response"] == 1]
    assert len(sample) == 3 * 384
    assert sorted(sample.choice_upper) == pytest.approx(sorted(said_in["rt_ms"] / 1000))
    assert (hssm["response"] == 2 * responses["response"] - 1).all()
    assert responses["participant"].str.startswith("simulated").all()
    assert "--overwrite" in cli.error("export", "sprt:1", "--out", tmp_path)
