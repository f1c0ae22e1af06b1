"""`power` looks for the difference that is truly there, and says which it is."""

from dataclasses import dataclass, replace

import pytest

import ballgym
from ballgym import InternalModel
from ballgym.commands.enrolling import enrol
from ballgym.simulated_people.study import simulated_study
from ballgym_agents import VoteRule
from studies import NOISE, timed_sprt, write_study

USUAL = timed_sprt(684, 46, 64)


@dataclass(frozen=True)
class Quorum(VoteRule):
    """Simulate three times, and say yes if there are enough votes for it."""

    votes: int

    def stop(self, yes, no, n):
        return n >= 3

    def answer(self, yes, no, n):
        return yes >= self.votes


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"))


def beside_the_usual(agent, study, **options):
    participants = enrol({"speed": USUAL, "accuracy": agent}, study)
    return simulated_study(participants, **options)


def measures(simulated):
    return [difference.measure for difference in simulated.differences]


def with_response(**changes):
    return replace(USUAL, response=USUAL.response | changes)


@pytest.mark.parametrize(
    ("agent", "differences"),
    [
        (timed_sprt(684.02, 46, 64), []),
        (timed_sprt(820, 46, 64), ["base_ms"]),
        (timed_sprt(684, 74, 102), ["simulation_ms"]),
        (timed_sprt(684, 46, 128), ["simulation_ms"]),
        (timed_sprt(684.02, 46, 128), ["simulation_ms"]),
        (timed_sprt(900, 46, 64, threshold=3), ["mean_simulations", "base_ms"]),
        (with_response(beta_ms=(700, 46, 64), lapse=0.3), ["lapse", "base_ms"]),
        (with_response(stray=0.2), ["stray"]),
    ],
)
def test_the_true_differences_are_listed_with_the_main_one_first(study, agent, differences):
    assert measures(beside_the_usual(agent, study)) == differences


def test_a_longer_time_for_each_bounce_is_found_and_named(study):
    agents = {"speed": USUAL, "accuracy": timed_sprt(684, 46, 128)}
    result = ballgym.power(agents, study, people=24, repeats=1)
    (difference,) = result.looked_for
    assert difference.conditions == ("speed", "accuracy")
    assert 50 < difference.values[1] - difference.values[0] < 90  # About one bounce in each.
    assert result.power["share"][0] == 1
    assert "the time of a simulation with its bounces, which is" in repr(result)
    assert "false alarm" not in repr(result)


def test_a_negligible_difference_leaves_only_false_alarms(study):
    agents = {"speed": USUAL, "accuracy": timed_sprt(684.02, 46, 64)}
    result = ballgym.power(agents, study, people=12, repeats=1)
    assert result.power["share"][0] == 0
    assert "these are false alarms" in repr(result)


def test_the_conditions_keep_the_studys_order_however_the_agents_are_named(study):
    participants = enrol({"accuracy": "sprt:3", "speed": "sprt:2"}, study)
    (difference,) = simulated_study(participants).differences
    assert difference.conditions == ("speed", "accuracy")
    assert difference.values[0] < difference.values[1]


def test_two_rules_of_equal_effort_are_no_false_alarm(study):
    participants = enrol({"speed": Quorum(1), "accuracy": Quorum(3)}, study)
    assert measures(simulated_study(participants, rules=["sprt"])) == ["rule"]


def test_model_files_that_differ_in_noise_make_that_the_main_difference(study):
    noisier = replace(USUAL, model=InternalModel(position_sd=60, heading_kappa=60))
    simulated = beside_the_usual(noisier, study)
    assert measures(simulated)[0] == "noise"
    assert "position_sd" not in simulated.candidates[0].fixed


@pytest.mark.parametrize(
    ("agent", "differs"),
    [
        (USUAL, "nothing"),
        (timed_sprt(684, 74, 102), "simulation_ms"),
        (timed_sprt(820, 46, 64), "base_ms"),
    ],
)
def test_a_change_of_time_is_not_taken_for_a_change_of_rule(study, agent, differs):
    simulated = beside_the_usual(agent, study, vary={"base_ms": 0.3, "simulation_ms": 0.3})
    people, _ = simulated.run(24, repeat=0)
    posterior = simulated.fit(people)
    assert posterior.explanations()["differs"].iloc[0] == differs
    assert simulated.findings(posterior) == [differs != "nothing"]


def test_each_further_difference_gets_a_column(study):
    agents = {"speed": timed_sprt(400, 46, 64, threshold=1), "accuracy": USUAL}
    result = ballgym.power(agents, study, people=24, repeats=1)
    assert result.power.drop(columns="interval").iloc[0].to_dict() == {
        "people": 24,
        "share": 1,
        "also base_ms": 1,
    }


def test_power_grows_with_the_people_and_says_what_was_held(study, cli, tmp_path):
    options = "--study", study, "--people", "2,48", "--repeats", 3, "--out", tmp_path
    result = cli.json("power", "speed=sprt:3", "accuracy=sprt:4", *options)
    few, many = result["power"]
    assert few["share"] < many["share"] == 1
    assert many["interval"] == pytest.approx([0.025 ** (1 / 3), 1])
    assert result["looked_for"][0]["conditions"] == ["speed", "accuracy"]
    assert result["held"] == pytest.approx(NOISE)
    assert (tmp_path / "power.svg").exists()


def test_power_against_a_rival_favours_the_true_agent(study):
    result = ballgym.power("sprt:2", study, rival="fixed:3", people=12, repeats=2)
    assert result.power["share"][0] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("speed=sprt:2", "conditions speed, accuracy"),
        ("sprt:2 sprt:3", "CONDITION=AGENT"),
        ("speed=sprt:2 accuracy=fixed:3", "--rule"),
        ("sprt:2 --people 1", "people is 1"),
        ("sprt:2 --rival sprt:2", "named twice"),
        ("sprt:2 --vary sped.threshold=1,2", "'sped'"),
    ],
)
def test_bad_input_of_power_is_named(study, cli, arguments, message):
    assert message in cli.error("power", *arguments.split(), "--study", study)
