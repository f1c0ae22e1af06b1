"""What a sweep reports: each run beside its rivals, and the means over seeds."""

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym.sweeps import summary, worker
from ballgym.sweeps.jobs import EvaluationPlan
from ballgym_agents import Run
from support import RELEASED
from sweep_support import CONFIG, config_fixture, scheduler_fixture  # noqa: F401

SECOND = RELEASED.with_name("0.2.0")


@pytest.fixture(scope="module")
def sprt_3(tmp_path_factory):
    """A sweep of a "learner" that returns a rule, on the hole task with its people."""
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "sweep.toml").write_text(
        "[grid]\nalgo = []\nseed = [0, 1]\nobservation = 'evidence'\n"
        "[evaluation]\nepisodes = 20_000"
    )
    learners = {"mine": lambda settings, seed: "sprt:3"}
    return ballgym.sweep(folder / "sweep.toml", folder / "out", agents=learners)


@pytest.mark.parametrize(
    ("role", "name"),
    [("best_rule", "wald"), ("wald", "wald"), ("baseline", "sprt:2"), ("target", "optimal")],
)
def test_a_run_is_set_against_each_rival_on_the_same_episodes(role, name, sprt_3):
    row = sprt_3.table.iloc[0]
    rival = ballgym.evaluate(name, episodes=20_000).mean_return.mean
    assert row[role] == name
    assert row[f"minus_{role}"] == pytest.approx(row["return"] - rival)


def test_the_lead_over_the_best_rule_is_printed_before_that_over_the_baseline(sprt_3):
    printed = str(sprt_3)
    assert printed.index("minus the best rule") < printed.index("minus the baseline")


def test_an_rt_r_has_its_floor_and_the_r_within_bounces_beside_it(sprt_3):
    shown = sprt_3.blocks[0].shown.iloc[0]
    score = ballgym.score("sprt:3")
    assert shown["RT r of bounces alone"] == f"{score['rt_r_bounces_only']:.3f}"
    assert shown["RT r within bounces"].startswith(f"{score['rt_r_within_bounces']:.3f}")


@pytest.mark.parametrize(
    ("folder", "target"),
    [
        (RELEASED / "hole-run", "optimal:informed"),
        (SECOND / "dqn-run", None),
        (next(SECOND.glob("sweep/runs/ppo-scene-*")), None),
    ],
)
def test_a_run_has_no_target_that_it_could_pass(folder, target):
    figures = worker.evaluate(Run.read(folder), EvaluationPlan(100, 0, None), folder)
    assert figures["target"] == target


class Hasty:
    """Says "in" at once, having checked that it sees the cost too."""

    def predict(self, observations, *arguments):
        assert observations.shape[1] == 5
        return np.full(len(observations), 2), None


def test_a_users_learners_stand_in_one_table_with_the_algorithms(config, scheduler, tmp_path):
    config.write_text(CONFIG + "[settings]\nany = {cost = [0.01, 0.04], observation = 'evidence'}")
    learners = {"best": lambda settings, seed: "optimal", "hasty": lambda settings, seed: Hasty()}
    result = ballgym.sweep(
        config, tmp_path / "out", grid={"seed": 0}, agents=learners, scheduler=scheduler
    )
    table = result.table.set_index("algo")
    assert (list(table.index), result.trained) == (["ppo", "best", "hasty"], 1)
    assert table["regret"]["best"] == 0 < table["regret"]["hasty"]
    assert [path.name for path in result.report.parent.glob("*.svg")] == ["regret.svg"]

    # Over a range, the figures are the means of those at its ends and its middle.
    env = {"episodes": 200, "max_simulations": 4, "trials": tmp_path / "stimuli.csv"}
    optima = [ballgym.evaluate("optimal", cost=cost, **env) for cost in (0.01, 0.02, 0.04)]
    mean_optimum = np.mean([optimum.mean_return.mean for optimum in optima])
    assert list(table["return"] + table["regret"]) == pytest.approx([mean_optimum] * 3)


def test_the_summary_has_each_settings_mean_and_its_t_interval_over_seeds():
    table = pd.DataFrame(
        {"time_cost": [1, 1, 1, 2], "seed": [0, 1, 2, 0], "return": [0.1, 0.2, 0.6, 0.5]}
    ).assign(algo="ppo", cost=0, bounce_cost=0, minus_target_se=None)
    means = summary.summarise(table, ["algo", "cost", "time_cost", "seed"])[0].data
    three_seeds, one_seed = means[["return", "return_low", "return_high"]].to_numpy().tolist()
    half_width = 4.303 * (0.07 / 3) ** 0.5  # Student's t with two degrees of freedom, from a table.
    assert three_seeds == pytest.approx([0.3, 0.3 - half_width, 0.3 + half_width], abs=1e-4)
    assert one_seed == pytest.approx([0.5, np.nan, np.nan], nan_ok=True)


def test_the_interval_of_simulations_stays_between_zero_and_the_cap():
    table = pd.DataFrame({"seed": [0, 1, 2], "simulations": [1.0, 2.0, 9.0]})
    table = table.assign(algo="ppo", setting="any", max_simulations=10, minus_target_se=None)
    (means,) = summary.summarise(table, ["algo", "setting", "seed"])
    assert list(means.shown["simulations"]) == ["4.000 [0.000, 10.000]"]


def test_the_interval_of_regret_allows_for_the_episodes_that_all_seeds_share():
    table = pd.DataFrame({"seed": [0, 1, 2]})
    table = table.assign(algo="ppo", setting="any", regret=0.1, minus_target_se=0.01)
    means = summary.summarise(table, ["algo", "setting", "seed"])[0]
    assert list(means.shown["regret"]) == ["0.1000 [0.0804, 0.1196]"]
