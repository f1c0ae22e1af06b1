"""A user's own task is checked, solved, exported and scored as ours are."""

import re
import shlex

import gymnasium
import numpy as np
import pytest

import ballgym
from ballgym import InputError
from ballgym_agents import load_agent
from support import ROOT, example

Fence = example("own_task.py").Fence
NoBounces = example("own_model.py").NoBounces


def test_the_optimum_of_a_users_task_earns_its_value():
    optimum = load_agent("optimal", task=Fence)
    assert ballgym.evaluate(optimum).mean_return.mean == pytest.approx(optimum.value, abs=0.008)


def test_an_export_of_a_users_task_is_scored_as_that_task(tmp_path, cli):
    cli("export", "sprt:3", "--task", f"{ROOT / 'examples/own_task.py'}:Fence", "--out", tmp_path)
    score = cli.json("score", "sprt:3", "--data", tmp_path)
    assert score["task"] == "fence"
    assert score["choice_r"] > 0.97


def test_a_registered_task_has_an_env_that_our_rules_can_play():
    observation, _ = gymnasium.make("mylab/Fence-v0").reset(seed=0)
    action, _ = load_agent("sprt:1", task="fence").predict(observation)
    assert action == 0


class Sided(Fence):
    """Has a column of text, and gives its truth as 1 and -1."""

    name = "sided"
    env_id = "mylab/Sided-v0"
    columns = (*Fence.columns, "side")

    def draw_stimuli(self, n, rng):
        return super().draw_stimuli(n, rng) | {"side": rng.choice(["left", "right"], n)}

    def truth(self, stimuli):
        return 2 * super().truth(stimuli) - 1


def test_a_task_may_give_its_truth_as_numbers():
    expected = load_agent("optimal", task=Fence).value
    assert load_agent("optimal", task=Sided).value == pytest.approx(expected)


def test_a_task_may_have_a_column_of_text():
    table = ballgym.export("sprt:1", task=Sided, participants=1).stimuli.to_frame()
    assert set(ballgym.read_stimuli(table).side) == {"left", "right"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"truth": lambda self, stimuli: stimuli.speed}, "truth must give True or False"),
        ({"observe": lambda self, s: {"far": s.fence_x}}, "far must be a number from -10 to 10"),
        ({"observe": lambda self, s: {"tell": 1.0 * self.truth(s)}}, "tell gives the answer away"),
        ({"scene": lambda self, stimulus: stimulus.colour}, "scene raised.*no column 'colour'"),
        ({"columns": ("speed", "mass")}, "gives no column mass"),
        ({"default_model": NoBounces}, "must be an instance"),
        ({"yes": None}, "yes must be a string"),
    ],
)
def test_check_task_says_what_is_wrong(changes, message):
    with pytest.raises(InputError, match=message):
        ballgym.check_task(type("Faulty", (Fence,), changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"segments": ((1, 2, 3, 4),)}, "must be a Segment"),
        ({"segments": (1, 2, 3, 4)}, "must be a Segment"),
        ({"segments": (ballgym.Segment(np.nan, 2, 3, 4),)}, "must be a Segment"),
        ({"occluder": ballgym.Rectangle(1, 2, 3, 4, "red")}, "must be a Rectangle"),
        ({"visible_s": -1}, "visible_s must be 0 or more"),
        ({"times": [0, 0]}, "times must rise"),
        ({"times": [0, 2000]}, "lasts 2,000 s"),
    ],
)
def test_check_task_refuses_a_scene_that_cannot_be_played(changes, message):
    scene = ballgym.Scene(width=99, height=99, path=np.array([[9, 9], [50, 50]]), **changes)
    with pytest.raises(InputError, match=message):
        ballgym.check_task(type("Faulty", (Fence,), {"scene": lambda self, stimulus: scene}))


@pytest.mark.parametrize("name", ["features", "candidates", "target"])
def test_a_task_may_use_common_words_for_its_own_methods(name):
    ballgym.check_task(type("Wordy", (Fence,), {name: lambda self: None}))


def test_check_task_lists_the_methods_that_are_missing():
    with pytest.raises(InputError, match=r"(?s)lacks the method scene.*lacks the method truth"):
        ballgym.check_task(type("Empty", (ballgym.ChoiceTask,), {}))


def test_no_code_but_tasks_and_papers_asks_for_a_task_by_name():
    asks_by_name = re.compile(
        r"""(==|!=| in) *[(\[{]?["'](hole|catch|red-green)["']|has_holes|["'](hole|catch)["']:"""
    )
    may_ask = {"tasks", "papers", "catalogue.py"}
    for path in [*(ROOT / "ballgym").rglob("*.py"), *(ROOT / "agents").rglob("*.py")]:
        if may_ask.isdisjoint(path.relative_to(ROOT).parts):
            assert not asks_by_name.search(path.read_text("utf-8")), path


def test_the_command_that_train_suggests_works_in_a_users_task(tmp_path, cli):
    file = ROOT / "examples/own_task.py"
    printed = cli("train", "--task", f"{file}:Fence", "--steps", 1, "--out", tmp_path / "my run")
    words = shlex.split(printed.rpartition("Next: ")[2])
    assert words[:4] == ["ballgym", "compare", str(tmp_path / "my run"), "--import"]
    assert str(file.resolve()) in words
