"""`compare` sets agents beside the baselines, on the same episodes."""

import pytest

import ballgym
from ballgym.reports.comparison import leaderboard


@pytest.fixture(scope="module")
def comparison(short_run):
    agents = {"run": short_run, "once": "fixed:1", "optimal": "fixed:0"}
    return ballgym.compare(agents, episodes=20_000)


@pytest.fixture(scope="module")
def records(comparison):
    return {record["agent"]: record for record in comparison.to_json()["agents"]}


@pytest.fixture(scope="module")
def printed(comparison):
    return leaderboard(comparison).shown.set_index("agent")


def test_the_users_agents_come_first_and_a_baselines_namesake_is_numbered(records):
    assert list(records)[:3] == ["run", "once", "optimal (2)"]


def test_the_json_keeps_every_baseline(records):
    assert {"sprt:1", "sprt:2", "sprt:3", "sprt:4", "wald", "optimal"} <= records.keys()


def test_the_table_shows_the_best_baseline_of_each_kind(printed):
    assert printed["role"].tolist()[3:-1] == [
        "best symmetric SPRT",
        "best asymmetric SPRT",
        "best fixed-N",
        "Wald's test",
        "optimum on the evidence",
        "informed optimum",
    ]


def test_the_table_shows_the_papers_sprt_and_any_that_the_user_names():
    comparison = ballgym.compare("sprt:4", cost=0.15, max_simulations=10, episodes=100)
    shown = [row.name for row in comparison.shown_rows]
    assert comparison.references[0] == "sprt:1"
    assert {"sprt:1", "sprt:2", "sprt:4"} <= set(shown)
    assert "sprt:3" not in shown


def test_the_lead_over_the_best_simple_rule_is_printed_before_that_over_sprt(printed):
    assert [header for header in printed if "minus" in header] == ["minus wald", "minus sprt:2"]


def test_difference_is_from_the_best_symmetric_sprt_and_minus_best_rule_from_wald(records):
    run = records["run"]
    assert run["difference"] == pytest.approx(run["return"] - records["sprt:2"]["return"])
    assert run["minus_best_rule"] == pytest.approx(run["return"] - records["wald"]["return"])


def test_every_agent_plays_at_the_runs_cost(records):
    for record in records.values():
        expected = record["accuracy"] - 0.02 * record["simulations"]
        assert record["return"] == pytest.approx(expected, abs=1e-6)


def test_each_agent_gets_the_observation_that_it_was_made_for(records):
    seeing = [name for name, record in records.items() if record["sees"] == "trajectory"]
    assert seeing == ["run", "optimal:informed"]


def test_two_agents_that_act_alike_differ_in_no_episode(comparison):
    assert comparison.difference("once", "sprt:1") == (0, 0)


def test_a_rows_likeness_to_people_is_its_score(comparison):
    assert comparison["sprt:2"].human["rt_r"] == ballgym.score("sprt:2", max_simulations=20)["rt_r"]


def test_rt_r_is_printed_with_its_floor_and_its_part_within_bounces(printed):
    assert list(printed)[-2:] == ["RT r", "RT r within bounces"]
    assert float(printed.loc["true bounces", "RT r"]) == pytest.approx(0.73, abs=0.01)
    assert float(printed.loc["sprt:2", "RT r within bounces"]) > 0.2
    assert abs(float(printed.loc["once", "RT r within bounces"])) < 0.15


def test_the_catch_task_has_baselines_of_its_own(cli):
    result = cli.json("compare", "precision:20", "--episodes", 5000, "--max-simulations", 10)
    roles = [record["role"] for record in result["agents"]]
    assert roles[:3] == ["", "best fixed-N", "best precision rule"]
    assert all(record["human"]["mean_r"] > 0.9 for record in result["agents"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare --episodes 1", "episodes is 1"),
        ("compare --cost -1", "cost is -1.0"),
        ("compare --seed -1", "seed is -1"),
        ("compare --task pong", "'pong'; choose from hole, catch"),
        ("compare sprt:2 --task hole --trials smith-vul2013", "pass --task catch"),
        ("score sprt:2 --data nowhere.csv", "data is 'nowhere.csv'"),
        ("score sprt:2 --column rt", "give it as NAME=THEIRS"),
        ("score sprt:2 --stimuli hamrick2015", "go with a response file"),
        ("score sprt:2 --scenes 3", "scenes"),
        ("score nowhere.csv", "nowhere.csv"),
        ("simulate nowhere.csv", "no file 'nowhere.csv'"),
        ("simulate hamrick2015 -n 0", "n is 0"),
        ("train --out unused --algo sac", "'sac'; choose from ppo, a2c, dqn"),
        ("replicate wald1947", "choose from hamrick2015, smith-vul2013"),
        ("audit --task catch", "for tasks with two choices"),
        ("sweep nowhere.toml --out unused", "nowhere.toml"),
    ],
)
def test_bad_input_ends_with_one_message_and_leaves_nothing(
    arguments, message, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert message in cli.error(*arguments.split())
    assert not list(tmp_path.iterdir())
