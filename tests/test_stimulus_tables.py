"""Stimuli that are built in Python are checked as carefully as those from a file."""

import numpy as np
import pytest

import ballgym
from ballgym import InputError, Stimuli
from ballgym.tasks.drop.stimuli import DropStimuli
from ballgym.tasks.red_green.stimuli import RedGreenStimuli
from ballgym.tasks.registry import get_task
from ballgym.tasks.stimuli import Column

# Neither ball ever stops or reaches a goal, so only an outcome can say what is right.
TO_AND_FRO = RedGreenStimuli(
    {"start_x": 500, "start_y": 300, "heading_deg": 0}
    | {"red": ["0 0 90 90"], "green": ["0 530 90 620"], "walls": [""]}
)
UP_AND_DOWN = DropStimuli(
    {"start_x": 400, "start_y": 50, "floor_y": 988, "elasticity": 1, "damping": 1}
    | {"goal": ["0 940 80 986"], "lines": ["0 500 800 500"]}
)
ENDLESS = [("red-green", TO_AND_FRO, "red"), ("drop", UP_AND_DOWN, "yes")]


@pytest.mark.parametrize(("task", "stimuli", "outcome"), ENDLESS)
def test_an_endless_scene_needs_an_outcome(task, stimuli, outcome):
    with pytest.raises(InputError, match="say what is right as its outcome"):
        ballgym.simulate(stimuli, 2)


@pytest.mark.parametrize(("task", "stimuli", "outcome"), ENDLESS)
def test_a_users_model_can_run_our_physics_on_a_scene_that_needs_its_outcome(
    task, stimuli, outcome
):
    class BuildsOnOurs(ballgym.Model):
        def sample(self, stimuli, n, rng):
            samples = get_task(task).default_model.sample(stimuli, n, rng)
            return ballgym.Samples(vote=samples.vote > 0)

    table = ballgym.simulate(stimuli.assign(outcome=outcome), 2, model=BuildsOnOurs)
    assert table["true_outcome"].tolist() == [outcome]


@pytest.mark.parametrize(("stimuli", "outcome"), [(TO_AND_FRO, "Red"), (UP_AND_DOWN, "Yes")])
def test_an_outcome_that_is_no_answer_is_refused(stimuli, outcome):
    with pytest.raises(InputError, match=f"outcome is '{outcome}'; give {outcome.lower()}"):
        stimuli.assign(outcome=outcome).check()


@pytest.mark.parametrize("goal", ["left", "1 2 3", [1, 2, 3, 4, 5], ""])
def test_a_cell_that_holds_no_shape_is_refused_by_name(goal):
    with pytest.raises(InputError, match=r"goal is .*; give four numbers for each rectangle"):
        UP_AND_DOWN.assign(goal=[goal])


def test_a_column_that_the_task_would_not_read_cannot_be_assigned():
    with pytest.raises(InputError, match="gravitation"):
        UP_AND_DOWN.assign(gravitation=980)


def test_any_nan_as_a_default_makes_a_column_optional():
    class Towers(Stimuli):
        schema = {"blocks": Column(1, 9), "wind": Column(0, 1, np.nan)}  # noqa: RUF012

    assert list(Towers({"blocks": [3, 4]}).check().columns()) == ["stimulus", "blocks"]
