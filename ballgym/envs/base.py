"""What the Gymnasium, vector and SB3 envs have in common."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from ballgym.envs.core import Episodes, SeparateEpisodes
from ballgym.envs.observations import View
from ballgym.envs.pool import Pool
from ballgym.envs.settings import Settings
from ballgym.envs.snapshots import take_snapshot
from ballgym.envs.specs import plain_spec
from ballgym.errors import InputError, check_choice, check_count
from ballgym.physics.streams import PURPOSES, Stream

if TYPE_CHECKING:
    from ballgym.render.animation import Viewer

METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "human"], "render_fps": 4}
MAX_ENVS = 1 << 20
_PRICES = ("cost", "bounce_cost", "time_cost")


class _Keyword:
    """An attribute of an env that reads the keyword of the same name from its settings."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: "EnvBase | None", owner: type | None = None) -> Any:
        return self if env is None else getattr(env.settings, self._name)

    def __set__(self, env: "EnvBase", value: Any) -> None:
        env._set_keyword(self._name, value)


class EnvBase:
    """Holds an env's settings, its episode core and its viewer.

    Each env keyword can be read as an attribute, and the three prices can be set unless `cost` is
    a range.
    """

    task = _Keyword()
    cost = _Keyword()
    bounce_cost = _Keyword()
    time_cost = _Keyword()
    max_simulations = _Keyword()
    observation = _Keyword()
    model = _Keyword()
    trials = _Keyword()
    scenes = _Keyword()
    aim = _Keyword()

    render_mode: str | None
    _spec: EnvSpec | None = None

    def _configure(
        self, count: int, settings: Settings, purpose: str, render_mode: str | None
    ) -> View:
        """Check and keep a constructor's arguments, and return how an agent sees and acts."""
        if render_mode is not None:
            check_choice("render_mode", render_mode, METADATA["render_modes"])
        view = View.of(settings)
        self.settings = settings
        self.render_mode = render_mode
        self.observation_names = view.names
        self._count = check_count("the number of envs", count, 1, MAX_ENVS)
        self._purpose = check_choice("purpose", purpose, PURPOSES)
        self._episodes: Episodes | SeparateEpisodes | None = None
        self._viewer: Viewer | None = None
        return view

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_viewer": None}  # A window cannot be copied.

    @property
    def spec(self) -> EnvSpec | None:
        """Gymnasium's record of how the env was made."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = None if spec is None else plain_spec(spec, self.settings)

    def _set_keyword(self, name: str, value: Any) -> None:
        involves_range = isinstance(value, tuple | list) or isinstance(self.settings.cost, tuple)
        if name not in _PRICES or involves_range:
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

    def _new_core(self, seed: int | None, count: int) -> Episodes:
        if seed is None:
            seed = int(self.np_random.integers(2**63))  # type: ignore[attr-defined]
        return Episodes(Pool(self.settings, Stream(seed, self._purpose)), count)

    def _render_all(self) -> list[NDArray[np.uint8]]:
        """Return a frame of every env. A window shows the first env alone, and gives no frames."""
        if self.render_mode is None:
            return []
        from ballgym.render import animation, frame  # They load pygame.

        if self.render_mode == "human":
            self._viewer = self._viewer or animation.Viewer()
            self._viewer.show(take_snapshot(*self._core.locate(0)), METADATA["render_fps"])
            return []
        snapshots = [take_snapshot(*self._core.locate(slot)) for slot in range(self._count)]
        return [frame.frame_array([snapshot.last_moment()]) for snapshot in snapshots]

    def _close_viewer(self) -> None:
        if self._viewer is not None:
            self._viewer.close()
            self._viewer = None


def check_reset_options(options: Mapping[str, Any], known: Collection[str] = ()) -> None:
    """Refuse an option of `reset` that would have no effect."""
    # Minari passes this to every env, and acts on it itself.
    unknown = [name for name in options if name not in known and name != "minari_autoseed"]
    if unknown:
        accepted = f"only {', '.join(known)}" if known else "no options"
        raise InputError(
            f"reset got the option {unknown[0]!r}, and it takes {accepted}. To choose what is "
            "shown, make the env with trials=..., or give reset a seed."
        )


def final_info(correct: bool, simulations: int, bounces: float) -> dict[str, Any]:
    """Return the info of an episode's last step."""
    return {"correct": correct, "simulations": simulations, "simulated_bounces": bounces}
