"""SB3 MlpPolicy zips as agents. Nothing that a zip holds is ever run."""

import base64
import io
import json
import pickletools
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from ballgym.arrays import Floats, Ints
from ballgym.envs.observations import View
from ballgym.envs.steps import SIMULATE
from ballgym.errors import InputError
from ballgym.threads import one_torch_thread
from ballgym_agents.recipes import ACTIVATIONS
from ballgym_agents.rules import BatchAgent
from ballgym_agents.runs import MODEL_FILE, RECORD_FILE, SHIFT, STAMP, Run
from ballgym_agents.sb3_checks import AS_AN_OBJECT, check_finite, check_unchanged
from ballgym_agents.spaces import identify

_ACTIVATION_CLASSES = {f"<class 'torch.nn.modules.activation.{n}'>": n for n in ACTIVATIONS}
_FLATTEN = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"
_ACTOR_CRITIC, _DQN = "stable_baselines3.common.policies", "stable_baselines3.dqn.policies"
_NUMBER = re.compile(r"[^][\s]+")
_NOT_FOR_ACTING = re.compile(r"mlp_extractor\.value_net\.|value_net\.|q_net_target\.")


class Network(BatchAgent):
    """The greedy policy of a PPO, A2C or DQN zip, whose spaces tell its task and observation."""

    reads_any_observation = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self.saved, weights = read_zip(path)
        """The model's attributes, as far as the zip's JSON holds them."""
        try:
            self._read_layers(weights)
            self._read_spaces()
        except InputError:
            raise
        except (LookupError, ValueError, TypeError, AttributeError, RuntimeError):
            raise InputError(
                f"{path} is not a plain MlpPolicy of PPO, A2C or DQN with one of torch's "
                "activations at its defaults, so it cannot be read without running its code; "
                "if you trust it, load it with SB3 and pass the model to ballgym.compare."
            ) from None
        check_finite(path, weights.values())
        if self.saved.get("_total_timesteps") and not self.saved.get("num_timesteps"):
            raise InputError(
                f"{path} is a checkpoint from step 0, so its weights are random; continue it with "
                "`ballgym train --resume`, or train again."
            )

    def __repr__(self) -> str:
        return str(self.path)

    def act(self, observations: Floats) -> Ints:
        actions: Ints = self._outputs(observations).argmax(axis=1)
        return actions

    def action_chances(self, observations: Floats, stochastic: bool = False) -> Floats:
        """Each action's chance for each observation: 1 for the greedy one, or as in training.

        DQN learns values and no chances, so it is greedy either way.
        """
        outputs = self._outputs(observations).astype(float)
        if stochastic and not self._is_dqn:
            outputs[:, SIMULATE] -= self._shift
            return special.softmax(outputs, axis=1)
        return np.asarray(np.eye(outputs.shape[1])[outputs.argmax(axis=1)])

    def _outputs(self, observations: Floats) -> Floats:
        if observations.shape[-1] != self._inputs:
            raise InputError(
                f"{self} was trained on the {self.observation!r} observation "
                f"({self._inputs} entries), and got {observations.shape[-1]} entries; "
                f"use observation={self.observation!r}."
            )
        with one_torch_thread():
            inputs = self._layers[0][1].new_tensor(np.ascontiguousarray(observations))
            for depth, (weight, bias) in enumerate(self._layers):
                inputs = (self._activation(inputs) if depth else inputs) @ weight + bias
        return np.asarray(inputs)

    def _read_layers(self, weights: dict[str, Any]) -> None:
        import torch

        options = self.saved["policy_kwargs"]
        self._is_dqn = {_ACTOR_CRITIC: False, _DQN: True}[self.saved["policy_class"]["__module__"]]
        activation = "ReLU" if self._is_dqn else "Tanh"
        if "activation_fn" in options:
            activation = _ACTIVATION_CLASSES[options["activation_fn"]]
        self._activation = getattr(torch.nn, activation)()
        if options.get("features_extractor_class", _FLATTEN) != _FLATTEN:
            raise ValueError
        # Any weight that a plain policy does not have leaves one of these names missing.
        count = (sum(not _NOT_FOR_ACTING.match(name) for name in weights) + 1) // 2
        stack = "q_net.q_net" if self._is_dqn else "mlp_extractor.policy_net"
        names = [f"{stack}.{2 * depth}" for depth in range(count)]
        names[-1] = names[-1] if self._is_dqn else "action_net"
        floats = {name: each.detach().float() for name, each in weights.items()}
        self._layers = [(floats[f"{n}.weight"].t(), floats[f"{n}.bias"]) for n in names]
        self._inputs, self._shift = len(self._layers[0][0]), float(self.saved.get(SHIFT, 0))

    def _read_spaces(self) -> None:
        space: dict[str, Any] = self.saved["observation_space"]
        low, high = (np.array(_NUMBER.findall(space[side]), float) for side in ("low", "high"))
        actions = self._outputs(np.zeros((1, self._inputs))).shape[1]
        discrete = self.saved["action_space"].get("n") in (actions, str(actions))
        views = identify(low, high, actions) if discrete and len(low) == self._inputs else []
        if not views:
            raise InputError(
                f"{self} was trained on observations of {self._inputs} entries and {actions} "
                "actions, with bounds that no ballgym env has; train it on one, with no wrapper "
                f"that changes them, or load it with SB3 and {AS_AN_OBJECT}."
            )
        # Tasks with the same evidence share that observation, so it need not tell the task.
        self.views, self.tasks = views, [view.task for view in views]
        _, self.observation, self.shows_cost = views[0]
        self.task = views[0].task if len(set(self.tasks)) == 1 else None
        if last_seen := self.saved.get("_last_obs"):
            check_unchanged(self, views[0], _stored_observations(last_seen, self._inputs))
        elif self.saved.get("_last_original_obs"):  # Loaded and saved again: we cannot tell.
            check_unchanged(self, views[0], None)


def read_zip(path: Path, part: str = "policy") -> tuple[dict[str, Any], dict[str, Any]]:
    """The JSON that SB3 writes around its pickles, and the tensors of one part of the model."""
    import torch  # It takes seconds to load, and most agents do without it.

    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            tensors = torch.load(io.BytesIO(archive.read(f"{part}.pth")), "cpu", weights_only=True)
            return dict(json.loads(archive.read("data"))), dict(tensors)
        except Exception:  # A damaged pickle can raise almost anything.
            raise InputError(
                f"{path} is not a stable-baselines3 model with plain weights; "
                "give a zip that `model.save` wrote."
            ) from None


def _stored_observations(entry: dict[str, Any], size: int) -> Floats:
    """A pickled batch of observations: the longest bytes in the pickle, which is only scanned."""
    values = [value for _, value, _ in pickletools.genops(base64.b64decode(entry[":serialized:"]))]
    raw = max((each for each in values if isinstance(each, bytes | bytearray)), key=len)
    return np.frombuffer(raw, "<f8" if "f8" in values else "<f4").reshape(-1, size)


def open_policy(path: Path) -> tuple[Network, Run | None] | None:
    """The policy in a run's folder or in a zip, whose ".zip" may be left out, and its run."""
    zipped = Path(f"{path}.zip")
    if not path.is_file() and not (path / RECORD_FILE).exists() and zipped.is_file():
        path = zipped
    if path.name == MODEL_FILE and (path.parent / RECORD_FILE).is_file():
        path = path.parent
    if not path.is_dir():
        return (Network(path), None) if path.exists() else None
    run = Run.read(path)
    return network_of(run), run


def network_of(run: Run) -> Network:
    """Refuses a zip from another run. One that is a checkpoint ahead of its record is fine."""
    network = Network(run.folder / MODEL_FILE)
    saved = network.saved
    same_start = (saved.get(STAMP), saved.get("seed")) == (run.stamp, run.seed)
    same_env = View.of(run.settings) in network.views
    if not same_start or not same_env or saved.get("num_timesteps", 0) < run.steps_done:
        raise InputError(
            f"{network} is not the model that {RECORD_FILE} describes; put the run's own back, "
            "or move the zip out of the folder and name it there."
        )
    return network
