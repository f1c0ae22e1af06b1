"""What the commands do with several scenes."""

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym import InputError, Settings
from ballgym.envs.observations import read_votes
from ballgym.envs.pool import episode_stimuli
from ballgym.physics.streams import Stream
from ballgym.reports.allocation import right_scenes_and_rivals
from ballgym_agents import load_agent
from support import drawn

NO_DATA = "there are no data from people on several scenes"


class OnlyTheFirstScene:
    """Simulates scene 0 three times, and picks it."""

    observation = "evidence"

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        yes, no = read_votes(observation)
        return np.where(yes + no < 3, 0, 4), None


@pytest.fixture(scope="module")
def comparison():
    env = {"scenes": 4, "trials": drawn(40), "max_simulations": 20}
    return ballgym.compare({"first": OnlyTheFirstScene(), "two": "fixed:2"}, episodes=4000, **env)


def test_the_table_says_that_the_reference_is_the_best_simple_rule(comparison):
    assert comparison.to_json()["reference"] == comparison.best_rule == "msprt:active"
    assert "the reference is the best simple rule" in " ".join(comparison.notes)


@pytest.mark.parametrize("agent", ["first", "two"])
def test_an_agent_that_ignores_the_votes_gives_each_scene_its_even_share(comparison, agent):
    row = comparison.allocation.set_index("agent").loc[agent]
    shares = row[["right_scene", "closest_rival", "the_rest"]].tolist()
    assert shares == pytest.approx([0.25, 0.25, 0.5], abs=3 * row["the_rest_se"] + 1e-9)


def test_active_msprt_favours_the_right_scene_and_then_its_rival(comparison):
    row = comparison.allocation.set_index("agent").loc["msprt:active"]
    assert row["right_scene"] > row["closest_rival"] > row["the_rest"] / 2


def test_the_closest_rival_is_the_wrong_scene_that_most_looks_right():
    stimuli = drawn(12)
    settings = Settings.of(scenes=3, trials=stimuli)
    stream = Stream(0, "evaluate")
    right, rival = right_scenes_and_rivals(settings, stream, 300)
    shown = episode_stimuli(settings, stream, 0, 300)
    p_in = ballgym.simulate(stimuli)["p_in"].to_numpy()[shown.stimulus].reshape(300, 3)
    episodes = np.arange(300)
    assert shown.goes_in.reshape(300, 3)[episodes, right].all()
    assert (p_in[episodes, rival] > p_in[episodes, 3 - right - rival] - 0.06).all()


def test_the_report_shows_the_allocation_and_leaves_out_the_difficulty(comparison, tmp_path):
    page = ballgym.write_report(comparison, tmp_path / "report")
    written = {path.name for path in page.parent.iterdir()}
    assert {"allocation.csv", "allocation.svg", "boundaries.svg"} <= written
    assert not {"difficulty.csv", "difficulty.svg"} & written
    saved = pd.read_csv(page.parent / "allocation.csv")
    assert saved["agent"].tolist() == [row.name for row in comparison.shown_rows]


def test_the_boundary_of_msprt_is_its_falling_threshold(comparison):
    rule = comparison["msprt"].agent
    rows = comparison.boundaries.query("agent == 'msprt' and simulations < 20")
    thresholds = rule.threshold * (1 - rows["simulations"] / rule.deadline)
    assert (rows["boundary"] >= thresholds - 1e-6).all()
    assert (rows["boundary"] - thresholds).median() < 0.05


@pytest.mark.parametrize(
    "command",
    [
        "score fixed:2",
        "score msprt",
        "fit",
        "compare --data hamrick2015",
        "export fixed:2 --out unused",
        "design sprt:2 sprt:3 --out unused",
        "design --out unused",
    ],
)
def test_a_command_about_people_says_why_it_takes_no_scenes(command, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert NO_DATA in " ".join(cli.error(*command.split(), "--scenes", 3).split())
    assert not list(tmp_path.iterdir())


def test_the_commands_about_people_refuse_a_run_with_several_scenes(tmp_path):
    run = ballgym.train(tmp_path / "run", scenes=2, steps=2000, observation="evidence")
    (tmp_path / "study.toml").write_text('stimuli = "hamrick2015"')
    for command in [
        lambda: ballgym.score(run),
        lambda: ballgym.predict(run, drawn(5)),
        lambda: ballgym.fit(rules=[run]),
        lambda: ballgym.export(run),
        lambda: ballgym.power(run, study=tmp_path / "study.toml", rival="sprt:2"),
        lambda: ballgym.design(run, "sprt:2"),
        lambda: ballgym.compare(run, "hamrick2015"),
    ]:
        with pytest.raises(InputError, match=f"was made for 2 scenes, and {NO_DATA}"):
            command()


def test_a_loaded_rule_remembers_its_scenes():
    assert ballgym.evaluate(load_agent("fixed:2", scenes=5), episodes=10).simulations == 10


def test_audit_finds_no_more_than_chance_in_a_line_up(cli):
    audit = cli.json("audit", "--scenes", 3)
    assert audit["chance"] == pytest.approx(1 / 3)
    assert audit["accuracy"] <= audit["chance"] + 0.02
