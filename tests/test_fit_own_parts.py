"""`fit` recovers the parameters of a user's own rule or model, and stores them."""

import shutil
from dataclasses import dataclass

import pytest

import ballgym
from ballgym import InputError, InternalModel, ModelFile, parameter
from ballgym_agents import PlaceRule, VoteRule
from ballgym_agents.rules import walk_rules
from program import Program
from support import DEFAULT_NOISE, ROOT, as_means, drawn, example, fit_to_all, python

Collapsing = example("own_rule.py").Collapsing
NoBounces = example("own_model.py").NoBounces


def people_like(agent, stimuli=None, participants=150, **settings):
    """Return the stimulus means of simulated people who follow the agent."""
    simulated = ballgym.export(agent, stimuli, participants=participants, **settings)
    people = ballgym.load_people(simulated.responses, simulated.stimuli, task=settings.get("task"))
    return as_means(people) if people.has_timed_choices else people


def stops_of(rule):
    return walk_rules([rule], 50, 1, undecided=False)[0].signature


def test_a_hard_threshold_is_recovered_with_ranges_that_hold_the_truth():
    truth = Collapsing(4.6, 0.45)
    found = fit_to_all(people_like(truth), [Collapsing], **DEFAULT_NOISE).policy
    assert stops_of(Collapsing(**found.values)) == stops_of(truth)
    assert len(found.same_within) == 2
    for name, (low, high) in found.same_within.items():
        assert low <= getattr(truth, name) <= high


def test_a_probability_of_stopping_is_recovered():
    @dataclass(frozen=True)
    class Restless(VoteRule):
        chance: float = parameter(0.5, low=0.05, high=1)

        def stop(self, yes, no, n):
            return self.chance * (n > 0) * (1 - 0.8 * (yes == no))

    people = people_like(Restless(0.3))
    found = fit_to_all(people, [Restless], lapse=0, edge_tolerance=0, **DEFAULT_NOISE)
    assert found.policy.values["chance"] == pytest.approx(0.3, abs=0.04)


def test_the_parameter_of_a_catch_rule_is_recovered():
    @dataclass(frozen=True)
    class Enough(PlaceRule):
        error_px: float = parameter(20, low=10, high=100)

        def stop(self, n, standard_error):
            return (n >= 3) & (standard_error < self.error_px)

    people = people_like(Enough(30), drawn(40), task="catch", model=InternalModel(prior_sd=3000))
    found = fit_to_all(people, [Enough], prior_sd=3000, sd_scale=1, motor_sd=0, **DEFAULT_NOISE)
    assert found.policy.values["error_px"] == pytest.approx(30, rel=0.2)


def test_the_parameter_of_a_model_is_recovered():
    people = people_like("sprt:2", model=NoBounces(90, 2), participants=60)
    found = fit_to_all(people, ["sprt:2"], NoBounces(), heading_sd_deg=2, lapse=0)
    assert found.values["position_sd"] == pytest.approx(90, rel=0.1)


def test_rules_that_share_a_name_are_all_fitted():
    class Plain(PlaceRule):
        def __init__(self, count):
            self.count = count

        def stop(self, n, standard_error):
            return n >= self.count

    result = ballgym.fit(task="catch", rules=[Plain(1), Plain(4)])
    assert {"Plain", "Plain (2)"} <= result.rivals.keys()


def test_a_parameter_that_the_data_cannot_identify_is_named():
    assert ballgym.fit(task="catch", rules="fixed").not_identified == ["samples"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A user's folder, with a model's code in mine.py that leaves a mark when it runs."""
    folder = tmp_path_factory.mktemp("user")
    shutil.copy(ROOT / "examples/own_model.py", folder / "mine.py")
    with (folder / "mine.py").open("a") as code:
        code.write("\nopen(__file__ + '.ran', 'w').close()\n")
    return folder


@pytest.fixture(scope="module")
def fitted(folder):
    """The JSON of a fit of a user's rule and model, which also writes fitted.toml."""
    held = DEFAULT_NOISE | {"heading_sd_deg": 4, "slope": 0.5, "position_sd": 70}
    return Program().json(
        "fit",
        f"--rule={ROOT / 'examples/own_rule.py'}:Collapsing",
        f"--model={folder / 'mine.py'}:NoBounces",
        f"--out={folder / 'fitted.toml'}",
        *(f"--fix={name}={value}" for name, value in held.items()),
    )


def test_a_users_rule_and_model_are_each_set_beside_ours(fitted):
    assert {"start", "slope", "heading_sd_deg"} <= fitted["parameters"].keys()
    rivals = {rival["model"] for rival in fitted["rivals"]}
    assert {"Collapsing with noisy physics", "sprt with NoBounces"} <= rivals


def test_a_fitted_file_does_not_run_the_code_beside_it(fitted, folder):
    mark = folder / "mine.py.ran"
    mark.unlink()
    refused = python("-m", "ballgym", "score", "fitted.toml", status=2, cwd=folder)
    assert "--import FILE.py" in refused.stderr
    assert not mark.exists()


def test_a_fitted_file_scores_the_same_in_a_process_that_lacks_the_rules_code(fitted, folder, cli):
    here = cli.json("score", folder / "fitted.toml")
    command = ["score", "fitted.toml", "--model", "mine.py:NoBounces", "--json"]
    there = python("-m", "ballgym", *command, cwd=folder).stdout
    assert f'"choice_r": {here["choice_r"]}' in there


def test_a_model_file_that_names_a_python_file_is_refused(fitted, folder, tmp_path):
    text = (folder / "fitted.toml").read_text()
    with_path = f'"{folder.as_posix()}/mine.py:NoBounces"'
    (tmp_path / "edited.toml").write_text(text.replace('"NoBounces"', with_path))
    with pytest.raises(InputError, match="a stored file never imports one"):
        ModelFile.read(tmp_path / "edited.toml")
