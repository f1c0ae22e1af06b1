from xml.etree import ElementTree

import pandas as pd
import pytest

import ballgym
from ballgym.reports.comparison import leaderboard

HOSTILE = "=1+1 <script>alert($x^$)</script>"


@pytest.fixture(scope="module")
def comparison(short_run):
    return ballgym.compare(
        {"run": short_run, HOSTILE: "fixed:1", "optimal": "fixed:0"}, episodes=20_000
    )


@pytest.fixture(scope="module")
def report(comparison, tmp_path_factory):
    return ballgym.write_report(
        comparison, tmp_path_factory.mktemp("report"), "ballgym compare <b>"
    )


def test_every_baseline_runs_on_the_same_episodes_at_the_runs_settings(comparison):
    rows = comparison.to_json()["agents"]
    assert [row["agent"] for row in rows[:7]] == [
        "run",
        HOSTILE,
        "optimal (2)",
        *(f"sprt:{t}" for t in range(1, 5)),
    ]
    assert [row["role"] for row in rows[7:]] == [
        "best asymmetric SPRT",
        "best fixed-N",
        "Wald's test",
        "optimum on the evidence",
        "informed optimum",
    ]
    assert [row["agent"] for row in rows if row["sees"] == "trajectory"] == [
        "run",
        "optimal:informed",
    ]
    for row in rows:
        assert row["return"] == pytest.approx(row["accuracy"] - 0.02 * row["simulations"], abs=1e-6)
    assert comparison.difference(HOSTILE, "sprt:1") == (0, 0)
    assert comparison["sprt:2"].human["rt_r"] == ballgym.score("sprt:2", max_simulations=20)["rt_r"]
    assert list(leaderboard(comparison).shown)[-2:] == ["choice r", "RT r"]


def test_the_catch_task_compares_and_reports(tmp_path, cli):
    options = "--episodes", 5000, "--max-simulations", 10, "--out", tmp_path
    result = cli.json("compare", "precision:20", *options)
    roles = ["", "best fixed-N", "best precision rule", "optimum on the evidence"]
    assert [row["role"] for row in result["agents"]] == roles
    assert result["agents"][0]["agent"] == "precision:20"
    assert all(row["human"]["mean_r"] > 0.9 for row in result["agents"])
    assert (tmp_path / "paddle_means.svg").exists()


def test_the_report_has_its_files_and_keeps_names_as_text(report):
    page, folder = report.read_text(encoding="utf-8"), report.parent
    figures = {
        "accuracy",
        "policy_maps",
        "learning_curves",
        "choices",
        "response_times",
        "rt_against_choices",
    }
    assert {path.stem for path in folder.glob("*.svg")} == figures
    assert page.count('src="data:image/svg+xml') == len(figures)
    assert "<script" not in page
    assert "=1+1 &lt;script&gt;" in page
    assert "ballgym compare &lt;b&gt;" in page
    assert f"ballgym {ballgym.__version__}" in page
    assert any(
        "$x^$" in text for text in ElementTree.parse(folder / "accuracy.svg").getroot().itertext()
    )
    for name in ("leaderboard.csv", "predictions.csv"):
        assert f"'{HOSTILE}" in set(pd.read_csv(folder / name)["agent"])


def test_the_report_opens_alone_with_no_request_and_no_console_error(report, tab, tmp_path):
    def console_of(name, text):
        """The page's policy turns any request into a console error."""
        messages = []
        tab.on("console", lambda message: messages.append(message.text))
        (tmp_path / name).write_text(text, encoding="utf-8")
        tab.goto((tmp_path / name).as_uri())
        assert "How this was made" in tab.inner_text("body")
        return messages

    page = report.read_text(encoding="utf-8")
    assert console_of("alone.html", page) == []
    assert console_of("needy.html", page + '<img src="missing.png">')


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare --episodes 1", "episodes is 1"),
        ("compare --cost -1", "cost is -1.0"),
        ("compare --seed -1", "seed is -1"),
        ("compare --task pong", "'pong'; choose from hole, catch"),
        (
            "compare sprt:2 --task hole --trials smith-vul2013",
            "is the catch task's; pass --task catch",
        ),
        ("score sprt:2 --data nowhere.csv", "data is 'nowhere.csv'"),
        ("score sprt:2 --column rt", "give it as NAME=THEIRS"),
        ("score sprt:2 --stimuli hamrick2015", "go with a response file"),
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


def test_a_panel_with_nothing_to_show_says_why(report):
    """`fixed:0` never simulates, so nothing predicts its response times."""
    for name in ("response_times", "rt_against_choices"):
        assert "Empty: the model predicts" in (report.parent / f"{name}.svg").read_text("utf-8")
