"""The report of a comparison stands alone, and keeps users' names as text."""

from xml.etree import ElementTree

import pandas as pd
import pytest

import ballgym
from ballgym.reports.comparison_report import FILES

HOSTILE = "=1+1 <script>alert($x^$)</script>"


@pytest.fixture(scope="module")
def report(short_run, tmp_path_factory):
    agents = {"run": short_run, HOSTILE: "fixed:1", "idle": "fixed:0"}
    comparison = ballgym.compare(agents, episodes=5000)
    folder = tmp_path_factory.mktemp("report")
    return ballgym.write_report(comparison, folder, "ballgym compare <b>")


@pytest.fixture(scope="module")
def page(report):
    return report.read_text("utf-8")


def test_each_figure_is_both_in_the_page_and_a_file(report, page):
    figures = {
        "accuracy",
        "boundaries",
        "difficulty",
        "difficulty_by_kind",
        "learning_curves",
        "choices",
        "response_times",
        "rt_against_choices",
    }
    assert {path.stem for path in report.parent.glob("*.svg")} == figures
    assert page.count('src="data:image/svg+xml') == len(figures)


def test_every_file_is_one_that_the_command_checks_for_before_it_starts(report):
    assert {path.name for path in report.parent.iterdir()} - set(FILES) == {"report.html"}


def test_the_leaderboards_file_has_every_baseline_and_the_floor_of_rt_r(report):
    table = pd.read_csv(report.parent / "leaderboard.csv").set_index("agent")
    assert table.loc["sprt:4", "rt_r_bounces_only"] == pytest.approx(0.73, abs=0.01)
    assert table.loc["sprt:2", "rt_r_within_bounces_low"] > 0


def test_the_page_says_how_it_was_made(page):
    assert "ballgym compare &lt;b&gt;" in page
    assert f"ballgym {ballgym.__version__}" in page


def test_a_name_stays_text_in_the_page(page):
    assert "<script" not in page
    assert "=1+1 &lt;script&gt;" in page


@pytest.mark.parametrize("figure", ["accuracy", "boundaries"])
def test_a_name_stays_text_in_a_figure(report, figure):
    texts = ElementTree.parse(report.parent / f"{figure}.svg").getroot().itertext()
    assert any("$x^$" in text for text in texts)


@pytest.mark.parametrize("table", ["leaderboard", "predictions", "boundaries", "difficulty"])
def test_a_name_stays_text_in_a_spreadsheet(report, table):
    assert f"'{HOSTILE}" in set(pd.read_csv(report.parent / f"{table}.csv")["agent"])


@pytest.mark.parametrize("figure", ["response_times", "rt_against_choices"])
def test_a_panel_with_nothing_to_show_says_why(report, figure):
    """`fixed:0` never simulates, so nothing predicts its response times."""
    assert "Empty: the model predicts" in (report.parent / f"{figure}.svg").read_text("utf-8")


def test_the_report_opens_alone_with_no_request_and_no_console_error(page, tab, tmp_path):
    def console_of(name, text):
        """The page's policy turns any request into a console error."""
        messages = []
        tab.on("console", lambda message: messages.append(message.text))
        (tmp_path / name).write_text(text, encoding="utf-8")
        tab.goto((tmp_path / name).as_uri())
        assert "How this was made" in tab.inner_text("body")
        return messages

    assert console_of("alone.html", page) == []
    assert console_of("needy.html", page + '<img src="missing.png">')


def test_the_catch_task_has_figures_of_its_own(cli, tmp_path):
    cli(
        "compare", "--task", "catch", "--episodes", 2000, "--max-simulations", 10, "--out", tmp_path
    )
    figures = {path.stem for path in tmp_path.glob("*.svg")}
    assert figures == {"accuracy", "boundaries", "difficulty", "paddle_means"}
