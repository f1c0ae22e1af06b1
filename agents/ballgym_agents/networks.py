"""SB3 MlpPolicy zips as agents, read without unpickling: a zip from anywhere cannot run code."""

import json
import pickle
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.save_util import load_from_zip_file

from ballgym.arrays import Floats, Ints
from ballgym.envs.observations import observation_of_size
from ballgym.envs.settings import ACTION_NAMES
from ballgym.errors import InputError
from ballgym_agents.baseline import Baseline

_ACTIVATIONS = (
    "Tanh",
    "ReLU",
    "ELU",
    "LeakyReLU",
    "GELU",
    "SiLU",
    "Mish",
    "SELU",
    "Sigmoid",
    "Softplus",
)
_POLICY_MODULES = ("stable_baselines3.common.policies", "stable_baselines3.dqn.policies")
_LAYER = re.compile(r"(mlp_extractor\.policy_net\.\d+|action_net|q_net\.q_net\.\d+)\.weight")


@contextmanager
def one_thread() -> Iterator[None]:
    """Faster for networks this small, and the same result on any number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Network(Baseline):
    """The greedy policy of a PPO, A2C or DQN zip. Its shape tells its task and observation."""

    reads_any_observation = False

    def __init__(self, path: Path) -> None:
        self.path = path
        weights, activation = _read(path)
        layers: list[torch.nn.Module] = []
        for name in (match[1] for key in weights if (match := _LAYER.fullmatch(key))):
            weight = weights[f"{name}.weight"]
            layer = torch.nn.utils.skip_init(torch.nn.Linear, *reversed(weight.shape))  # type: ignore[no-untyped-call]
            layer.load_state_dict({"weight": weight, "bias": weights[f"{name}.bias"]})
            layers += [layer, getattr(torch.nn, activation)()]
        self._network = torch.nn.Sequential(*layers[:-1])
        linear = [layer for layer in layers if isinstance(layer, torch.nn.Linear)]
        self._inputs, actions = linear[0].in_features, linear[-1].out_features
        task = next((task for task, names in ACTION_NAMES.items() if len(names) == actions), None)
        observation = task and observation_of_size(task, self._inputs)
        if not task or not observation:
            raise InputError(
                f"{path} was trained on observations of {self._inputs} entries and {actions} "
                "actions, which no ballgym env has; train it on one, with no wrapper around them."
            )
        self.task, self.observation = task, observation

    def __repr__(self) -> str:
        return str(self.path)

    def act(self, observations: Floats) -> Ints:
        if observations.shape[-1] != self._inputs:
            raise InputError(
                f"{self} was trained on the {self.observation!r} observation of the {self.task} "
                f"task ({self._inputs} entries), and got {observations.shape[-1]} entries; "
                f"use observation={self.observation!r}."
            )
        with one_thread(), torch.inference_mode():
            values = self._network(torch.from_numpy(observations.astype(np.float32)))
        actions: Ints = values.numpy().argmax(axis=1)
        return actions


def _read(path: Path) -> tuple[dict[str, Any], str]:
    """The policy's weights and its activation's name, from the JSON around SB3's pickles."""
    try:
        with zipfile.ZipFile(path) as archive:
            data = json.loads(archive.read("data"))
        weights: Any = load_from_zip_file(path, load_data=False, device="cpu")[1]["policy"]
        module, options = data["policy_class"].get("__module__"), data["policy_kwargs"]
    except (zipfile.BadZipFile, pickle.UnpicklingError, KeyError, ValueError, RuntimeError):
        raise InputError(
            f"{path} is not a stable-baselines3 model with plain weights; "
            "give a zip that `model.save` wrote."
        ) from None
    default = "ReLU" if module == _POLICY_MODULES[1] else "Tanh"
    activation = str(options.get("activation_fn", f"torch.nn.modules.activation.{default}"))
    known = [
        name
        for name in _ACTIVATIONS
        if re.search(rf"torch\.nn\.modules\.activation\.{name}\b", activation)
    ]
    extractor = str(options.get("features_extractor_class", "FlattenExtractor"))
    if module not in _POLICY_MODULES or not known or "FlattenExtractor" not in extractor:
        raise InputError(
            f"{path} is not a plain MlpPolicy of PPO, A2C or DQN, so it cannot be read without "
            "running its code; if you trust it, load it with SB3 and pass it to ballgym.compare."
        )
    # On-policy algorithms keep this only under VecNormalize, whose statistics are not in the zip.
    if module == _POLICY_MODULES[0] and data.get("_last_original_obs") is not None:
        raise InputError(
            f"{path} was trained under VecNormalize, and would get observations that it never saw; "
            "train it without, since ballgym's are scaled already."
        )
    return weights, known[0]
