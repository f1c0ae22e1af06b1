"""Folds and intervals keep a trajectory's stimuli together."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ballgym
from ballgym.papers import hamrick2015
from ballgym.scoring.resampling import Bootstrap, correlation, group_folds

STIMULI = ballgym.load_people().stimuli
BOOTSTRAP = Bootstrap(STIMULI, seed=0)
# Two numbers for each of the 48 trajectories, which its eight stimuli share.
SIGNAL, NOISE = np.random.default_rng(0).normal(size=(2, 48))[:, STIMULI.trajectory]


@given(st.integers(0, 1000))
def test_folds_keep_trajectories_whole_and_bounces_even(seed):
    table = pd.DataFrame({"fold": group_folds(STIMULI, seed), **hamrick2015.conditions()})
    assert (table.groupby("stimulus")["fold"].nunique() == 1).all()
    assert set(table.groupby(["fold", "bounces"]).size()) == {16, 24}


@given(st.integers(0, 1000))
def test_a_weight_counts_as_so_many_copies_of_a_point(seed):
    generator = np.random.default_rng(seed)
    x, y = generator.normal(size=(2, 20))
    weights = generator.integers(1, 5, size=20)
    expected = stats.pearsonr(x.repeat(weights), y.repeat(weights)).statistic
    assert correlation(x, y, weights) == pytest.approx(expected)


def test_an_interval_is_as_wide_as_the_number_of_trajectories_implies():
    statistic = BOOTSTRAP.correlation(SIGNAL, SIGNAL + NOISE)
    one_of_each = stats.pearsonr(SIGNAL[::8], (SIGNAL + NOISE)[::8])
    assert statistic.value == pytest.approx(one_of_each.statistic)
    assert statistic.interval == pytest.approx(one_of_each.confidence_interval(), abs=0.06)


def test_a_paired_difference_tells_apart_two_models_whose_intervals_overlap():
    better = BOOTSTRAP.correlation(SIGNAL, SIGNAL + NOISE)
    worse = BOOTSTRAP.correlation(SIGNAL, SIGNAL + 1.1 * NOISE)
    assert worse.interval[1] > better.interval[0]
    assert (better - worse).interval[0] > 0
