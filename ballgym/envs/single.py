"""The Gymnasium envs."""

import operator
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from ballgym.arrays import Floats
from ballgym.envs.base import METADATA, EnvBase, final_info


class BallEnv(EnvBase, gymnasium.Env[Floats, np.int64]):
    """One slot of the episode core. `HoleEnv` and `CatchEnv` document the two tasks."""

    task: ClassVar[str]
    metadata = METADATA

    def __init__(
        self, render_mode: str | None = None, purpose: str = "train", **keywords: Any
    ) -> None:
        spaces = self._configure(self.task, 1, render_mode, purpose, keywords)
        self.observation_space, self.action_space = spaces
        self._actions = list(np.arange(spaces[1].n, dtype=np.int64)[:, None])
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        core = self._reset_core(seed, self.np_random)
        self._running = True
        if self.render_mode == "human":
            self.render()
        return core.observations[0].copy(), {}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        core = self._core
        if not self._running:
            raise ResetNeeded("The episode has ended; call reset() before the next step.")
        try:
            number = operator.index(action)
        except TypeError:
            raise core.bad_action(action) from None
        if not 0 <= number < len(self._actions):
            raise core.bad_action(number)

        core.step_integers(self._actions[number])
        reward, ended, correct, simulations, bounces, _ = core.outcomes.ravel().tolist()
        self._running = not ended
        if self.render_mode == "human":
            self.render()
        info = final_info(correct, simulations, bounces) if ended else {}
        return core.observations[0].copy(), reward, ended > 0, False, info

    def render(self) -> Any:
        return self._render_slot(0)

    def close(self) -> None:
        self._close_viewer()


class HoleEnv(BallEnv):
    """Will the hidden ball go through the hole? The task of Hamrick et al. (2015).

    ## Actions
    0 runs one more simulation, which votes "in" or "miss". 1 answers "miss", and 2 answers "in".

    ## Observations
    A flat float32 Box, with its entries named in `observation_names`. It opens with the counts of
    votes. "trajectory" adds the visible path, the wall and the hole's size, but not its place.
    "scene" has a noisy percept of the path instead, and the hole's place too.

    ## Rewards
    Each simulation costs `cost`, and `bounce_cost` for each of its bounces. A right answer earns 1.

    ## Start
    A new trial, with no votes. `reset(seed=s)` goes back to the first episode of seed s.

    ## End
    An answer terminates the episode. Simulating past `max_simulations` costs nothing and gives the
    majority's answer, "in" for a tie. The last `info` has `correct`, `simulations` and
    `simulated_bounces`. Nothing truncates.

    ## Arguments
    - `cost=0.01`, `bounce_cost=0`, `max_simulations=50`
    - `observation`: "trajectory" (default), "evidence" or "scene"
    - `model`: a preset's name, a model file or an `InternalModel`
    - `trials`: a design's name (default "hamrick2015"), a stimulus file or a `TrialSet`
    - `purpose`: "train" (default), "tune" or "evaluate", which share no episodes under one seed
    - `render_mode`: None, "rgb_array" or "human"
    """

    task = "hole"


class CatchEnv(BallEnv):
    """Where should the paddle be? The task of Smith & Vul (2013).

    ## Actions
    0 runs one more simulation. 1 answers: the paddle goes to the mean of the samples.

    ## Observations
    A flat float32 Box, with its entries named in `observation_names`. It opens with the count of
    samples, their spread and their mean's standard error. "trajectory" adds the visible path, the
    paddle's plane and its size. "scene" has a noisy percept of the path instead, and the place
    to which the paddle would go.

    ## Rewards
    Each simulation costs `cost`, and `bounce_cost` for each of its bounces. A catch earns 1.
    An answer with no sample is a miss.

    ## Start
    A new trial, with no samples. `reset(seed=s)` goes back to the first episode of seed s.

    ## End
    An answer terminates the episode, and so does simulating past `max_simulations`, at no cost.
    The last `info` has `correct`, `simulations` and `simulated_bounces`. Nothing truncates.

    ## Arguments
    Those of `HoleEnv`. The designs are "hamrick2015" (default) and "smith-vul2013".
    """

    task = "catch"
