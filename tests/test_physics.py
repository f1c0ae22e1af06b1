import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from ballgym import InputError, InternalModel, ModelFile, TrialSet
from ballgym.physics import compiling
from ballgym.physics.box import ball_after, turning_points
from ballgym.physics.streams import Stream, Use, uniforms
from ballgym.tasks.box.simulation import rollouts, simulator
from ballgym.tasks.model_file import load_model
from ballgym.tasks.models import PRESETS
from literal_stepper import step_literally
from support import DESIGNS, STRAIGHT_SHOT, drawn

STREAM = Stream(0, "train")
NO_NOISE = InternalModel(0, math.inf, math.inf, math.inf)
SHOTS = {
    "straight": STRAIGHT_SHOT,
    "two bounces": {"start_x": 641.8, "start_y": 336.8, "heading_deg": 41.6, "wall_x": 540},
    "into the corner": {"start_x": 590, "start_y": 340, "heading_deg": 45, "wall_x": 500},
    "grazing the top": {"start_x": 850, "start_y": 20, "heading_deg": 181, "wall_x": 50},
    "behind the plane": {"start_x": 200, "start_y": 300, "heading_deg": 10, "wall_x": 520},
}
MODELS = {
    "default": InternalModel(),
    "from launch": InternalModel(origin="launch"),
    "noisy": InternalModel(90, 10, 5000, 1),
    "drift alone": replace(NO_NOISE, drift_kappa=20_000),
}


def sample(model, trials, count):
    keys = STREAM.keys(Use.SAMPLES, 0, len(trials))
    return simulator(model, trials, STREAM, True).samples(keys, count)


def assert_agrees_with_literal_stepper(model, trials, count):
    ours = sample(model, trials, 100_000)[0]
    end_y, bounces, arrived = step_literally(model, trials, 0, count, stock=50_000)
    assert stats.ks_2samp(ours["end_y"], end_y).statistic < 0.025
    assert stats.ks_2samp(ours["bounces"], bounces, method="asymp").statistic < 0.025
    tolerance = max(0.05, 0.03 * bounces.mean())
    assert ours["bounces"].mean() == pytest.approx(bounces.mean(), abs=tolerance)
    assert (ours["duration_s"] < 9.9999).mean() == pytest.approx(arrived.mean(), abs=0.02)


@pytest.mark.parametrize("shot", SHOTS)
@pytest.mark.parametrize("model", MODELS)
def test_kernel_agrees_with_the_literal_stepper(model, shot):
    assert_agrees_with_literal_stepper(MODELS[model], TrialSet.from_columns(**SHOTS[shot]), 8000)


@pytest.mark.parametrize("drift_kappa", [300, 1])
def test_kernel_agrees_when_the_ball_all_but_diffuses(drift_kappa):
    near = TrialSet.from_columns(**STRAIGHT_SHOT | {"wall_x": 525})
    assert_agrees_with_literal_stepper(replace(NO_NOISE, drift_kappa=drift_kappa), near, 8000)


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_without_noise_a_rollout_is_the_true_path(design):
    trials = drawn(2000, design)
    samples = sample(NO_NOISE, trials, 1)[:, 0]
    np.testing.assert_allclose(samples["end_y"], trials.true_y, atol=0.05)
    np.testing.assert_array_equal(samples["bounces"], trials.true_bounces)
    np.testing.assert_allclose(samples["duration_s"], trials.true_duration_s, atol=0.005)


def test_a_rollout_past_the_horizon_misses():
    trial = TrialSet.from_columns(**STRAIGHT_SHOT, hole_y=300, hole_size=100)
    short, long = (sample(replace(NO_NOISE, horizon_s=s), trial, 1)[0, 0] for s in (1, 2))
    assert (short["vote"], long["vote"], short["duration_s"]) == (-1, 1, pytest.approx(1))


@given(st.floats(100, 889), st.floats(11, 639), st.floats(0, 360))
def test_the_true_path_is_as_long_as_its_legs_and_ends_on_the_plane(x, y, heading):
    trial = TrialSet.from_columns(start_x=x, start_y=y, heading_deg=heading, wall_x=50)
    assume(trial.path_px.item() < 4000)
    corners = ball_after(trial.flight, turning_points(trial.flight))
    assert np.hypot(np.diff(corners.x), np.diff(corners.y)).sum() == pytest.approx(trial.path_px[0])
    assert corners.x[-1] == pytest.approx(60)
    assert len(corners.x) == trial.arrival.bounces.item() + 2
    assert (abs(corners.y - 325) <= 315 + 1e-6).all()


def test_a_bounce_by_hand():
    trial = TrialSet.from_columns(start_x=860, start_y=410, heading_deg=225, wall_x=50)
    assert (trial.true_y.item(), trial.true_bounces.item()) == (pytest.approx(410), 1)


@given(st.floats(0, 1000), *[st.floats(0, 1e7)] * 3)
def test_any_model_ends_every_rollout_inside_the_box(sd, heading, drift, bounce):
    end_y = sample(InternalModel(sd, heading, drift, bounce), drawn(6), 8)["end_y"]
    assert (abs(end_y - 325) <= 315.01).all()


def test_a_sample_depends_on_its_key_alone(monkeypatch):
    trials = drawn(300)
    monkeypatch.setattr(compiling, "thread_count", lambda: 3)
    together = sample(InternalModel(), trials, 400)
    monkeypatch.setattr(compiling, "thread_count", lambda: 1)
    assert (sample(InternalModel(), trials, 400) == together).all()
    assert (sample(InternalModel(), trials.take([0]), 1) == together[0, 0]).all()


def test_traced_paths_end_where_their_samples_do():
    live = rollouts(MODELS["noisy"], drawn(1))
    keys = STREAM.keys(Use.SAMPLES, 0, 1)
    ends = [path[-1, 1] for path in live.paths(0, keys[0], 200)]
    assert ends == live.samples(keys, 200)["end_y"][0].tolist()


def test_a_prior_draws_from_the_papers_truncated_normal():
    trial, model = TrialSet.from_columns(**SHOTS["two bounces"]), PRESETS["hamrick2015"]
    live = sample(replace(model, prior_sd=None, sd_scale=1), trial, 100_000)[0]
    mean, variance = live["end_y"].mean(), live["end_y"].var()
    posterior = 1 / (1 / 167.06**2 + 1 / variance)
    centre, sd = posterior * (325 / 167.06**2 + mean / variance), 0.9 * posterior**0.5
    belief = stats.truncnorm(-centre / sd, (650 - centre) / sd, centre, sd)
    draws = sample(model, trial, 50_000)[0]
    assert stats.kstest(draws["end_y"], belief.cdf).statistic < 0.02
    np.testing.assert_allclose(draws["bounces"], live["bounces"].mean(), atol=0.03)


def test_streams_are_uniform_and_share_no_keys():
    streams = [
        Stream(seed, purpose) for seed in (0, 1) for purpose in ("train", "tune", "evaluate")
    ]
    keys = np.concatenate([stream.keys(use, 0, 5000) for stream in streams for use in Use])
    assert len(np.unique(keys)) == len(keys)
    assert stats.kstest(uniforms(keys, 2).ravel(), "uniform").pvalue > 0.01


@pytest.mark.parametrize("model", [NO_NOISE, *PRESETS.values()])
def test_a_model_file_keeps_its_model(model, tmp_path):
    ModelFile(model).write(tmp_path / "model.toml")
    assert load_model(tmp_path / "model.toml") == model


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[model]\nposition_sd = -1", "position_sd is -1; give a number from 0"),
        ("[model]\nposition_sd = nan", "position_sd is nan"),
        ("[model]\nposition = 3", "'position'; choose from position_sd"),
        ("[model]\nsd_scale = 0.9", "set prior_sd too"),
        ("position_sd = 3", r"must go under \[model\]"),
        ("format_version = 99\n[model]", "upgrade ballgym"),
        ("[model", "is not TOML"),
    ],
)
def test_a_bad_model_file_names_its_fault(text, message, tmp_path):
    (tmp_path / "model.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.toml")
