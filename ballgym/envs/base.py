"""What the Gymnasium, vector and SB3 envs have in common."""

from dataclasses import replace
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from ballgym.envs.core import Episodes, SeparateEpisodes
from ballgym.envs.observations import View
from ballgym.envs.pool import Pool
from ballgym.envs.settings import ENV_KEYWORDS, Settings
from ballgym.envs.snapshots import take_snapshot
from ballgym.errors import InputError, check_choice, check_count
from ballgym.physics.streams import PURPOSES, Stream
from ballgym.render.snapshot import Moment
from ballgym.tasks.stimuli import Stimuli

if TYPE_CHECKING:
    from ballgym.render.animation import Viewer

METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "human"], "render_fps": 4}
MAX_ENVS = 1 << 20
_PRICES = ("cost", "bounce_cost", "time_cost")


class EnvBase:
    """Holds an env's settings, its episode core and its viewer.

    Each env keyword can be read as an attribute, and the prices can be set.
    """

    render_mode: str | None
    _spec: EnvSpec | None = None

    def _configure(
        self, count: int, settings: Settings, purpose: str, render_mode: str | None
    ) -> "tuple[Box[Any], Discrete[np.int64]]":
        """Check a constructor's arguments, and return one env's observation and action spaces."""
        self.settings, self.render_mode, view = settings, render_mode, View.of(settings)
        self.observation_names = view.names
        if self.render_mode is not None:
            check_choice("render_mode", self.render_mode, METADATA["render_modes"])
        self._count = check_count("the number of envs", count, 1, MAX_ENVS)
        self._purpose = check_choice("purpose", purpose, PURPOSES)
        self._episodes: Episodes | SeparateEpisodes | None = None
        self._viewer: Viewer | None = None
        return view.space, Discrete(len(view.task.answer.actions))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_viewer": None}  # A window cannot be copied.

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """Keep the keywords as plain values that make the same env, so that `to_json` works."""
        if spec is not None:
            if spec.id == self.settings.task.env_id or "task" not in spec.kwargs:
                spec = replace(spec, kwargs={k: self._plain(k, v) for k, v in spec.kwargs.items()})
            elif spec.namespace == "ballgym":
                raise InputError(f"The id {spec.id} is another task's; choose the task by the id.")
        self._spec = spec

    def _plain(self, name: str, value: Any) -> Any:
        if name not in ("task", "model", "trials") or isinstance(value, str | None):
            return value
        if isinstance(value, PathLike):
            return fspath(value)
        if name == "trials" and isinstance(trials := self.settings.trials, Stimuli):
            return {column: values.tolist() for column, values in trials.columns().items()}
        plain = self.settings.to_json()[name]
        return value if name == "model" and "unstored" in plain else plain

    def _set_keyword(self, name: str, value: Any) -> None:
        is_range = isinstance(value, tuple | list) or isinstance(self.settings.cost, tuple)
        if name not in _PRICES or is_range:
            raise InputError(f"{name} cannot be set on this env; make a new one with {name}=...")
        self.settings = self.settings.replace(**{name: value})
        if self._episodes is not None:
            self._episodes.configure(self.settings)

    @property
    def _core(self) -> Episodes | SeparateEpisodes:
        if self._episodes is None:
            raise ResetNeeded("No episode has begun; call reset() first.")
        return self._episodes

    def _reset_core(self, seed: int | None) -> None:
        """Go to a seed's first episodes or, with no seed, on to the next ones."""
        if seed is None and self._episodes is not None:
            self._episodes.abandon()
        elif seed is not None and isinstance(self._episodes, Episodes):
            self._episodes.restart(Stream(seed, self._purpose))
        else:
            self._episodes = self._new_core(seed, self._count)

    def _new_core(self: Any, seed: int | None, count: int) -> Episodes:
        seed = int(self.np_random.integers(2**63)) if seed is None else seed
        return Episodes(Pool(self.settings, Stream(seed, self._purpose)), count)

    def _frames(self) -> list[NDArray[np.uint8]]:
        """A frame of every env. A window shows the first env alone, and gives no frames."""
        if self.render_mode is None:
            return []
        from ballgym.render import animation, frame  # They load pygame.

        snapshots = (take_snapshot(*self._core.locate(slot)) for slot in range(self._count))
        if self.render_mode == "rgb_array":
            return [frame.frame_array([Moment.latest(each)]) for each in snapshots]
        self._viewer = self._viewer or animation.Viewer()
        self._viewer.show(next(snapshots), METADATA["render_fps"])
        return []

    def close_extras(self, **_: Any) -> None:
        if self._viewer is not None:
            self._viewer.close()
            self._viewer = None


def _keyword(name: str) -> property:
    return property(
        lambda env: getattr(env.settings, name), lambda env, value: env._set_keyword(name, value)
    )


for _name in ENV_KEYWORDS:
    setattr(EnvBase, _name, _keyword(_name))


def final_info(correct: float, simulations: float, bounces: float) -> dict[str, Any]:
    """The info of an episode's last step."""
    return {"correct": correct > 0, "simulations": int(simulations), "simulated_bounces": bounces}
