"""One policy for every cost in a range."""

import pytest

import ballgym
from ballgym.fitting.families import family_of
from ballgym.reports import cost_curves
from ballgym_agents.tuning import Tuning
from support import RELEASED, drawn, train_briefly


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train_briefly(tmp_path_factory.mktemp("range"), "ppo", 700_000, cost=(0.002, 0.05))


def test_it_simulates_less_as_the_cost_rises_and_beats_sprt_at_both_ends(run):
    cheap, dear = (ballgym.evaluate(run, cost=cost, episodes=20_000) for cost in (0.002, 0.05))
    assert cheap.simulations > 2 * dear.simulations
    for ours, cost in ((cheap, 0.002), (dear, 0.05)):
        assert ours.minus(ballgym.evaluate("sprt:3", cost=cost, episodes=20_000)).mean > 0.03


def test_it_is_scored_and_watched_within_its_range_only(run, tmp_path, cli):
    film = ("--episodes", 1, "--out", tmp_path / "film.gif")
    cheap, dear = (ballgym.score(run, cost=cost).predictions for cost in (0.002, 0.05))
    assert cheap["simulations"].mean() > 2 * dear["simulations"].mean()
    for command, *options in (("score",), ("compare",), ("watch", *film)):
        assert "from 0.002 to 0.05" in cli.error(command, run.folder, "--cost", 0.06, *options)
    cli("watch", run.folder, "--cost", 0.05, *film)
    assert (tmp_path / "film.gif").exists()


def test_the_command_line_takes_a_range_or_a_cost(tmp_path, cli):
    train = ("train", "--out", tmp_path, "--steps", 1, "--cost-range")
    assert "pass one of them" in cli.error(*train, 0.01, 0.02, "--cost", 0.01)
    assert "the highest cost" in cli.error(*train, 0.02, 0.01)
    assert cli.json(*train, 0.01, 0.02)["env"]["cost"] == [0.01, 0.02]


def test_its_cost_is_a_parameter_to_fit(run):
    settings = ballgym.Settings.of(trials=drawn(4))
    family = family_of(run, settings.task)
    cheap, *_, dear = family.policies(Tuning(settings, 0), {})
    assert (cheap.values, dear.values) == ({"cost": 0.002}, {"cost": 0.05})
    assert cheap.stops.n.min() > dear.stops.n.min()
    assert [each.values for each in family.policies(Tuning(settings, 0), {"cost": 0.03})] == [
        {"cost": 0.03}
    ]


def test_its_report_follows_it_across_the_range(run, monkeypatch):
    monkeypatch.setattr(cost_curves, "_COSTS", 2)
    comparison = ballgym.compare(run, RELEASED / "hole-responses", episodes=2000)
    figure, table = cost_curves.cost_curves(comparison)
    labels = [axes.get_ylabel() for axes in figure.figure.axes]
    assert labels == ["return", "simulations", "choice r", "RT r", "RT r within bounces"]
    lines = table.data.pivot(index="cost", columns="agent", values="simulations")
    assert {"best symmetric SPRT", "informed optimum", str(run.folder)} <= set(lines)
    assert (lines.loc[0.002] > lines.loc[0.05]).all()
