"""The kinds of action: how an agent asks for a simulation, and how it gives its answer.

The compiled step works with action numbers. A number under the count of scenes simulates that
scene, and any other answers. Each kind is a class, which has the action space and turns an agent's
actions into those numbers, and a function beside it, with which the compiled step makes the
response. To add a kind, write those two, and name them in `respond` and `actions_for`.
"""

import math
import operator
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete, Space

from ballgym.arrays import Floats, Ints, Records
from ballgym.errors import InputError
from ballgym.physics.compiling import inlined
from ballgym.physics.samples import lands_between
from ballgym.physics.streams import Use, child, uniform
from ballgym.tasks.answers import Answer, ChoiceAnswer, PlaceAnswer

SIMULATE, ANSWER_NO, ANSWER_YES = range(3)
"""The actions of a two-choice task with one scene."""

_TIES = Use.TIES.value

# How the compiled step tells the kinds apart.
_YES_OR_NO, _PICK_A_SCENE, _PADDLE_AT_MEAN, _AIMED_PADDLE = range(4)


class Moves(NamedTuple):
    """A batch of actions, as the episode core takes them.

    Attributes:
        numbers: Each env's action number, as a contiguous array of int64.
        aims: Each env's place for the paddle, from -1 to 1, if the agent aims.
    """

    numbers: Ints
    aims: Floats | None = None


@dataclass(frozen=True)
class Actions(ABC):
    """What an agent can do. Unless a subclass says otherwise, an action is its own number.

    Attributes:
        kind: The number by which the compiled step knows this class.
        tracks_landings: Whether the response is made from where the simulations ended.
    """

    answer: Answer
    scenes: int = 1
    kind: ClassVar[int]
    tracks_landings: ClassVar[bool] = False

    @property
    @abstractmethod
    def meanings(self) -> tuple[str, ...]:
        """What each action number does, in words."""

    @property
    def space(self) -> Space[Any]:
        """One env's action space."""
        return Discrete(len(self.meanings))

    def read_batch(self, actions: Any, count: int) -> Moves:
        """Return the moves of `count` envs. Their range is left for `check_numbers`."""
        array = np.asarray(actions)
        if array.shape != (count,):
            raise InputError(
                f"The actions have shape {array.shape}; give one for each of {count} envs."
            )
        if array.dtype.kind not in "iu":
            raise self._refusal(array.tolist()[0])
        return Moves(np.ascontiguousarray(array, np.int64))

    def read_one(self, action: Any) -> Moves:
        """Return the checked move of a single env."""
        try:
            number = operator.index(action)
        except TypeError:
            raise self._refusal(action) from None
        if not 0 <= number < len(self._single_moves):
            raise self._refusal(number)
        return self._single_moves[number]

    def check_numbers(self, numbers: Ints) -> None:
        """Raise an error that names the first number that is no action."""
        invalid = numbers[(numbers < 0) | (numbers >= len(self.meanings))]
        if invalid.size:
            raise self._refusal(int(invalid[0]))

    @cached_property
    def _single_moves(self) -> list[Moves]:
        """Each action's move, made once: making an array would add a sixth to a single step."""
        return [Moves(np.array([number], np.int64)) for number in range(len(self.meanings))]

    def _refusal(self, action: object) -> InputError:
        return InputError(f"The action is {action!r}; give one of the integers {self._listing}.")

    @property
    def _listing(self) -> str:
        return ", ".join(f"{number} ({meaning})" for number, meaning in enumerate(self.meanings))


class YesOrNo(Actions):
    """Action 0 simulates, 1 answers no, and 2 answers yes. At the cap the majority answers."""

    kind = _YES_OR_NO

    @property
    def meanings(self) -> tuple[str, ...]:
        return self.answer.actions


@inlined
def majority(yes: Any, no: Any, tie: Any) -> Any:
    """Return the probability that the majority's answer is yes, which is `tie` for level votes."""
    return (yes > no) + tie * (yes == no)


@inlined
def _say_yes_or_no(action: int, slot: Any, tally: Any, constants: Any) -> float:
    if action != SIMULATE:
        return 1.0 * (action == ANSWER_YES)
    toss = uniform(child(constants.roots[_TIES], slot.episode))
    return 1.0 * (toss < majority(tally.yes, tally.no, constants.tie))  # type: ignore[no-any-return]


class PickAScene(Actions):
    """Of K scenes, action k simulates scene k, and action K + k picks it.

    At the cap the scene with the largest lead of yes over no is picked, or the first of several.
    """

    kind = _PICK_A_SCENE

    @property
    def meanings(self) -> tuple[str, ...]:
        simulations = [f"simulate scene {scene}" for scene in range(self.scenes)]
        picks = [f"pick scene {scene}" for scene in range(self.scenes)]
        return (*simulations, *picks)

    @property
    def _listing(self) -> str:
        return (
            f"0 to {self.scenes - 1} (simulate a scene) or "
            f"{self.scenes} to {2 * self.scenes - 1} (pick one)"
        )


@inlined
def _pick_a_scene(action: int, tallies: Records) -> int:
    scenes = len(tallies)
    if action >= scenes:
        return action - scenes
    leader = 0
    for scene in range(1, scenes):
        if tallies[scene].yes - tallies[scene].no > tallies[leader].yes - tallies[leader].no:
            leader = scene
    return leader


class PaddleAtMean(Actions):
    """Action 0 simulates, and 1 puts the paddle at the mean of the samples."""

    kind = _PADDLE_AT_MEAN
    tracks_landings = True

    @property
    def meanings(self) -> tuple[str, ...]:
        return self.answer.actions


class AimedPaddle(Actions):
    """An action is two numbers: it answers if the first is over 0, and the second is the place.

    The place runs from -1 at the top to 1 at the bottom, and one beyond them is clipped.
    """

    kind = _AIMED_PADDLE

    @property
    def meanings(self) -> tuple[str, ...]:
        return self.answer.actions

    @property
    def space(self) -> Space[Any]:
        return Box(-1, 1, (2,), np.float32)

    @staticmethod
    def encode(answers: Any, places: Floats) -> Floats:
        """Return the actions that answer where `answers` is true, with the paddle at `places`."""
        return np.stack([np.where(answers, 1, -1), np.clip(places, -1, 1)], -1, dtype=np.float32)

    def read_batch(self, actions: Any, count: int) -> Moves:
        array = np.asarray(actions)
        if array.shape != (count, 2):
            raise InputError(
                f"The actions have shape {array.shape}; with aim=True, give two numbers for each "
                f"of {count} envs."
            )
        if array.dtype.kind not in "fiu":
            raise self._refusal(array.tolist()[0])
        is_nan = np.isnan(array)
        if is_nan.any():
            raise self._refusal(array[is_nan.any(axis=1)][0].tolist())
        answers, places = array.T
        return Moves((answers > 0).astype(np.int64), places.clip(-1, 1))

    def read_one(self, action: Any) -> Moves:
        if np.shape(action) != (2,):
            raise self._refusal(action)
        return self.read_batch([action], 1)

    def _refusal(self, action: object) -> InputError:
        return InputError(
            f"The action is {action!r}; with aim=True, give two numbers that are not NaN: the "
            "first answers if it is over 0, and the second is the paddle's place, from -1 to 1."
        )


@inlined
def _aim_the_paddle(slot: Any, target: Any) -> float:
    return (slot.aim + 1.0) / 2 * target.extent  # type: ignore[no-any-return]


# Choosing among the kinds.


@inlined
def respond(
    action: int, slot: Any, tallies: Records, targets: Records, constants: Any
) -> tuple[float, bool]:
    """Return an episode's response, and whether it is right.

    `tallies` and `targets` have a record for each of the episode's scenes. An action that asks for
    a simulation comes here only at the cap, and forces the answer.
    """
    kind = constants.action_kind
    if kind == _PICK_A_SCENE:
        scene = _pick_a_scene(action, tallies)
        return float(scene), targets[scene].low > 0
    target = targets[0]
    if kind == _YES_OR_NO:
        response = _say_yes_or_no(action, slot, tallies[0], constants)
    elif slot.samples == 0:
        # With no sample there is no paddle, or an agent could win by waiting at the centre.
        response = math.nan
    elif kind == _PADDLE_AT_MEAN:
        response = tallies[0].mean_y
    else:
        response = _aim_the_paddle(slot, target)
    return response, lands_between(response, target.low, target.high)


_PLAIN_KINDS: dict[type[Answer], type[Actions]] = {ChoiceAnswer: YesOrNo, PlaceAnswer: PaddleAtMean}


def actions_for(answer: Answer, scenes: int, aim: bool) -> Actions:
    """Return the actions of an env with this answer and these keywords."""
    if scenes > 1:
        return PickAScene(answer, scenes)
    if aim:
        return AimedPaddle(answer)
    return _PLAIN_KINDS[type(answer)](answer)
