"""The regression of mean RT on an agent's simulations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballgym.response.mean_times import MeanTimeRegression


def fitted_coefficients(base, per_simulation, per_bounce):
    generator = np.random.default_rng(0)
    count_probabilities = generator.dirichlet(np.ones(9) / 5, size=50)
    bounces = generator.uniform(0, 3, size=(50, 1))
    times = base + np.arange(9) * (per_simulation + per_bounce * bounces)
    rt_ms = np.exp((count_probabilities * np.log(times)).sum(axis=1))
    no_covariates = np.empty((50, 0))
    regression = MeanTimeRegression(bounces, no_covariates, rt_ms, np.ones(50))
    return regression.fit(count_probabilities).beta_ms


@given(st.floats(550, 1350), st.floats(0, 50), st.floats(0, 90))
def test_rt_coefficients_are_recovered(base, per_simulation, per_bounce):
    truth = base, per_simulation, per_bounce
    assert fitted_coefficients(*truth) == pytest.approx(truth, abs=0.05)


@given(st.floats(550, 1350), st.floats(-50, 0), st.floats(0, 90))
def test_no_rt_coefficient_is_negative(base, per_simulation, per_bounce):
    assert min(fitted_coefficients(base, per_simulation, per_bounce)) >= 0
