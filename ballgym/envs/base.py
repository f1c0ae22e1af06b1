"""What the Gymnasium, vector and SB3 envs have in common."""

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from ballgym.envs.core import Episodes
from ballgym.envs.observations import observation_names, observation_space
from ballgym.envs.pool import Pool
from ballgym.envs.settings import ACTION_NAMES, Settings
from ballgym.envs.snapshots import take_snapshot
from ballgym.errors import InputError, check_choice, check_count
from ballgym.physics.streams import PURPOSES, Stream

if TYPE_CHECKING:
    from ballgym.render.viewer import Viewer

METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "human"], "render_fps": 4}
MAX_ENVS = 1 << 20


class EnvBase:
    """Holds an env's settings, its episode core and its viewer."""

    render_mode: str | None

    def _configure(
        self, task: str, count: int, render_mode: str | None, purpose: str, keywords: dict[str, Any]
    ) -> "tuple[Box[Any], Discrete[np.int64]]":
        """Check the keywords, and return one env's observation and action spaces."""
        if keywords.pop("task", task) != task:
            raise InputError(f"This id is the {task} task's; choose the task by the id.")
        self.settings = Settings.of(task, **keywords)
        self.observation_names = observation_names(task, self.settings.observation)
        if render_mode is not None:
            check_choice("render_mode", render_mode, METADATA["render_modes"])
        self.render_mode = render_mode
        self._count = check_count("the number of envs", count, 1, MAX_ENVS)
        self._purpose = check_choice("purpose", purpose, PURPOSES)
        self._episodes: Episodes | None = None
        self._viewer: Viewer | None = None
        return observation_space(task, self.settings.observation), Discrete(len(ACTION_NAMES[task]))

    @property
    def _core(self) -> Episodes:
        if self._episodes is None:
            raise ResetNeeded("No episode has begun; call reset() first.")
        return self._episodes

    def _reset_core(self, seed: int | None, generator: np.random.Generator) -> Episodes:
        """Go to a seed's first episodes or, with no seed, on to the next ones."""
        if seed is None and self._episodes is not None:
            self._episodes.abandon()
        else:
            stream = Stream(int(generator.integers(2**63)) if seed is None else seed, self._purpose)
            self._episodes = Episodes(Pool(self.settings, stream), self._count)
        return self._episodes

    def _render_slot(self, slot: int) -> NDArray[np.uint8] | None:
        if self.render_mode is None:
            return None
        if self._viewer is None:
            from ballgym.render.viewer import Viewer  # Loads pygame.

            self._viewer = Viewer(METADATA["render_fps"])
        snapshot = take_snapshot(self._core, slot)
        if self.render_mode == "rgb_array":
            return self._viewer.array(snapshot)
        self._viewer.show(snapshot)
        return None

    def _render_slots(self) -> list[NDArray[np.uint8]]:
        """A frame of every env. A window shows the first env alone, and gives no frames."""
        frames = map(self._render_slot, range(self._count if self.render_mode != "human" else 1))
        return [frame for frame in frames if frame is not None]

    def _close_viewer(self) -> None:
        if self._viewer is not None:
            self._viewer.close()
            self._viewer = None


def final_info(correct: float, simulations: float, bounces: float) -> dict[str, Any]:
    """The info of an episode's last step."""
    return {"correct": correct > 0, "simulations": int(simulations), "simulated_bounces": bounces}
