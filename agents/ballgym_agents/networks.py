"""The policy in an SB3 zip or a run's folder, as an agent."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from ballgym.arrays import Floats
from ballgym.envs.observations import View
from ballgym.errors import InputError
from ballgym.threads import one_torch_thread
from ballgym_agents.rules import BatchAgent
from ballgym_agents.runs import MODEL_FILE, RECORD_FILE, SHIFT, STAMP, Run
from ballgym_agents.sb3_checks import AS_AN_OBJECT, check_finite, check_unchanged
from ballgym_agents.spaces import views_that_fit, wants_pixels


class Network(BatchAgent):
    """The greedy policy in a zip of PPO, A2C or DQN. Nothing that the zip holds is ever run.

    Attributes:
        path: The path of the zip.
        attributes: The SB3 model's attributes, as far as the zip's JSON holds them.
        views: The views of the envs whose spaces are the zip's. Tasks can share their spaces.
    """

    reads_any_observation = False

    def __init__(self, path: Path) -> None:
        # torch takes seconds to load, and most agents do without it.
        from ballgym_agents.zips import UNREADABLE, read_zip

        saved = read_zip(path)
        if saved.sees_images:
            raise wants_pixels(path)
        self.path = path
        self.attributes = saved.attributes
        try:
            self._actor = saved.actor()
            self._is_dqn = saved.is_dqn
            self._shift = float(saved.attributes.get(SHIFT, 0))
            self._log_std = saved.weights.get("log_std")
            low, high = saved.observation_bounds()
            action_space = saved.action_space()
            last_observations = saved.last_observations(len(low))
        except UNREADABLE:
            raise InputError(
                f"{path} is not a plain MlpPolicy or ScenePolicy of PPO, A2C or DQN with one of "
                "torch's activations at its defaults, so it cannot be read without running its "
                "code; if you trust it, load it with SB3 and pass the model to ballgym.compare."
            ) from None

        self._entries = len(low)
        self.views = views_that_fit(low, high, action_space)
        if not self.views:
            actions = f"{action_space.n} actions" if hasattr(action_space, "n") else action_space
            raise InputError(
                f"{path} was trained on observations of {len(low)} entries and {actions}, with "
                "bounds that no ballgym env has; train it on one, with no wrapper that changes "
                f"them, or load it with SB3 and {AS_AN_OBJECT}."
            )
        view = self.views[0]
        self.observation = view.observation
        self.scenes = view.scenes
        self.aim = view.aim
        if all(other.task == view.task for other in self.views):
            self.task = view.task

        # A model that was loaded and saved again keeps only the observations of VecNormalize.
        if last_observations is not None or saved.attributes.get("_last_original_obs"):
            check_unchanged(self, view, last_observations)
        check_finite(path, saved.weights.values())
        if saved.attributes.get("_total_timesteps") and not saved.attributes.get("num_timesteps"):
            raise InputError(
                f"{path} is a checkpoint from step 0, so its weights are random; continue it with "
                "`ballgym train --resume`, or train again."
            )

    def __repr__(self) -> str:
        return str(self.path)

    def act(self, observations: Floats) -> Any:
        """Return the greedy action for each row of a batch of observations."""
        outputs = self._outputs(observations)
        return outputs.clip(-1, 1) if self.aim else outputs.argmax(axis=1)

    def action_chances(self, observations: Floats, stochastic: bool = False) -> Floats:
        """Return each discrete action's probability, with a row for each observation.

        The greedy action's is 1, unless `stochastic` asks for the probabilities as they were
        learnt. DQN learns values and no probabilities, so it is greedy either way.
        """
        outputs = self._outputs(observations).astype(float)
        if stochastic and not self._is_dqn:
            outputs[:, : self.scenes] -= self._shift  # These are the actions that simulate.
            return softmax(outputs, axis=1)
        one_hot: Floats = np.eye(outputs.shape[1])[outputs.argmax(axis=1)]
        return one_hot

    def sample_aims(self, observations: Floats, rng: np.random.Generator) -> Floats:
        """Return continuous actions, drawn from the Gaussians that an aiming policy has learnt."""
        spreads = np.exp(np.asarray(self._log_std))
        actions: Floats = rng.normal(self._outputs(observations), spreads).clip(-1, 1)
        return actions

    def _outputs(self, observations: Floats) -> Floats:
        """Return the actor's outputs, with a row for each observation."""
        if observations.shape[-1] != self._entries:
            keywords = f"observation={self.observation!r}"
            if self.scenes > 1:
                keywords += f" and scenes={self.scenes}"
            raise InputError(
                f"{self} was trained on the {self.observation!r} observation ({self._entries} "
                f"entries), and got {observations.shape[-1]} entries; use {keywords}."
            )
        inputs = next(self._actor.parameters()).new_tensor(np.ascontiguousarray(observations))
        with one_torch_thread():
            return np.asarray(self._actor(inputs))


class SampledAims(BatchAgent):
    """Plays an aiming policy as it was trained, with each action drawn around the greedy one."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._rng = np.random.default_rng(0)

    def set_random_seed(self, seed: int) -> None:
        """Seed the draws, as this method of an SB3 model does."""
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Floats) -> Any:
        """Return an action for each row of a batch of observations."""
        return self._network.sample_aims(observations, self._rng)


def open_policy(path: Path) -> tuple[Network, Run | None] | None:
    """Return the policy at a path and its run, if it has one, or None if nothing is there.

    The path is that of a run's folder, or of a zip, whose ".zip" may be left out.
    """
    with_suffix = Path(f"{path}.zip")
    if not path.is_file() and not (path / RECORD_FILE).exists() and with_suffix.is_file():
        path = with_suffix
    if path.name == MODEL_FILE and (path.parent / RECORD_FILE).is_file():
        path = path.parent

    if path.is_dir():
        run = Run.read(path)
        return network_of(run), run
    if path.exists():
        return Network(path), None
    return None


def network_of(run: Run) -> Network:
    """Return a run's policy, and refuse a zip in its folder that comes from another run."""
    network = Network(run.folder / MODEL_FILE)
    attributes = network.attributes
    is_this_runs = (
        attributes.get(STAMP) == run.stamp
        and attributes.get("seed") == run.seed
        and View.of(run.settings) in network.views
        # The zip is saved before the record, so it can be a checkpoint ahead.
        and attributes.get("num_timesteps", 0) >= run.steps_done
    )
    if not is_this_runs:
        raise InputError(
            f"{network} is not the model that {RECORD_FILE} describes; put the run's own back, "
            "or move the zip out of the folder and name it there."
        )
    return network
