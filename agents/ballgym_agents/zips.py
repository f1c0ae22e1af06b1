"""Reading an SB3 zip without running anything that it holds.

SB3's own `load` unpickles parts of a zip, and a pickle can run code. Here only the JSON that SB3
writes around those pickles is read, and the tensors.
"""

import base64
import io
import json
import pickletools
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete, Space
from torch import nn

from ballgym.arrays import Floats
from ballgym.errors import InputError
from ballgym_agents.hyperparameters import ACTIVATIONS
from ballgym_agents.scene_layers import SceneActor

# The JSON knows a policy's class by its module, and other classes by how they print.
_MLP_POLICY = "stable_baselines3.common.policies"
_DQN_POLICY = "stable_baselines3.dqn.policies"
_SCENE_POLICY = "ballgym_agents"
_ACTOR_PREFIXES = {
    _MLP_POLICY: "mlp_extractor.policy_net.",
    _DQN_POLICY: "q_net.q_net.",
    _SCENE_POLICY: "mlp_extractor.actor.",
}
_FLATTEN_EXTRACTOR = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"
_ACTIVATION_CLASSES = {
    f"<class 'torch.nn.modules.activation.{name}'>": getattr(nn, name) for name in ACTIVATIONS
}
_NOT_FOR_ACTING = ("mlp_extractor.value_net.", "value_net.", "q_net_target.", "log_std")
_PRINTED_NUMBER = re.compile(r"[^][\s]+")


@dataclass(frozen=True)
class SavedModel:
    """What can safely be read from a zip.

    Where the zip holds anything but a plain policy, the methods raise one of `UNREADABLE`.

    Attributes:
        attributes: The model's attributes, as far as the JSON holds them.
        parts: The state dict of each part that was read, such as "policy" or "policy.optimizer".
    """

    attributes: dict[str, Any]
    parts: dict[str, Any]

    @property
    def weights(self) -> dict[str, torch.Tensor]:
        """The policy's tensors, by name."""
        return dict(self.parts["policy"])

    @property
    def is_dqn(self) -> bool:
        """Whether the actor's outputs are values of actions, and not their logits."""
        return self._policy_module == _DQN_POLICY

    @property
    def sees_images(self) -> bool:
        """Whether an observation has the three axes of a picture."""
        space = self.attributes.get("observation_space")
        return isinstance(space, dict) and np.size(space.get("_shape", ())) >= 3

    @property
    def _policy_module(self) -> str:
        return str(self.attributes["policy_class"]["__module__"])

    def observation_bounds(self) -> tuple[Floats, Floats]:
        """Return the lowest and the highest value of each entry of the observation."""
        return _read_bounds(self.attributes["observation_space"])

    def action_space(self) -> Space[Any]:
        """Return the action space, if it is a `Discrete` or a `Box`."""
        space = self.attributes["action_space"]
        if "n" in space:
            return Discrete(int(space["n"]))
        low, high = _read_bounds(space)
        return Box(low.astype(np.float32), high.astype(np.float32))

    def last_observations(self, size: int) -> Floats | None:
        """Return the last batch of observations in training, if it is stored.

        The batch is the longest run of bytes in its pickle, which is scanned and never loaded.
        """
        entry = self.attributes.get("_last_obs")
        if not entry:
            return None
        pickled = base64.b64decode(entry[":serialized:"])
        arguments = [argument for _, argument, _ in pickletools.genops(pickled)]
        raw = max((item for item in arguments if isinstance(item, bytes | bytearray)), key=len)
        return np.frombuffer(raw, "<f8" if "f8" in arguments else "<f4").reshape(-1, size)

    def actor(self) -> nn.Module:
        """Return the layers that lead from a batch of observations to the outputs for acting."""
        options = self.attributes["policy_kwargs"]
        if options.get("features_extractor_class", _FLATTEN_EXTRACTOR) != _FLATTEN_EXTRACTOR:
            raise ValueError("The policy has a features extractor of its own.")
        if options.get("squash_output") or self.attributes.get("use_sde"):
            raise ValueError("The policy explores with state-dependent noise.")
        activation = nn.ReLU if self.is_dqn else nn.Tanh
        if "activation_fn" in options:
            activation = _ACTIVATION_CLASSES[options["activation_fn"]]

        weights = {
            name: tensor.detach().float()
            for name, tensor in self.weights.items()
            if not name.startswith(_NOT_FOR_ACTING)
        }
        # Each layer has one bias, whose length is the layer's width.
        widths = [len(tensor) for name, tensor in weights.items() if name.endswith(".bias")]
        low, _ = self.observation_bounds()
        actor: nn.Module
        # On the meta device, layers get no random weights, and so leave torch's generator alone.
        with torch.device("meta"):
            if self._policy_module == _SCENE_POLICY:
                scenes = int(self.attributes["action_space"]["n"]) // 2
                actor = SceneActor(scenes, len(low) // scenes, widths[:-1], activation)
            elif self._policy_module in (_MLP_POLICY, _DQN_POLICY):
                actor = _mlp([len(low), *widths], activation)
            else:
                raise ValueError("The policy is of another class.")
        return _load_weights(actor, weights, _ACTOR_PREFIXES[self._policy_module])


UNREADABLE = (LookupError, ValueError, TypeError, AttributeError, RuntimeError, ArithmeticError)
"""The errors that mean that a zip does not hold a plain policy."""


def read_zip(path: Path, parts: Iterable[str] = ("policy",)) -> SavedModel:
    """Return the attributes of the model in a zip, and the tensors of these of its parts."""
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            attributes = dict(json.loads(archive.read("data")))
            tensors = {part: _read_tensors(archive, part) for part in parts}
        except Exception:  # A damaged pickle can raise almost anything.
            raise InputError(
                f"{path} is not a stable-baselines3 model with plain weights; "
                "give a zip that `model.save` wrote."
            ) from None
    return SavedModel(attributes, tensors)


def _read_tensors(archive: zipfile.ZipFile, part: str) -> dict[str, Any]:
    contents = io.BytesIO(archive.read(f"{part}.pth"))
    return dict(torch.load(contents, map_location="cpu", weights_only=True))


def _read_bounds(space: dict[str, Any]) -> tuple[Floats, Floats]:
    """Return the bounds of a `Box`, which the JSON holds as NumPy printed them."""
    low = np.array(_PRINTED_NUMBER.findall(space["low"]), float)
    high = np.array(_PRINTED_NUMBER.findall(space["high"]), float)
    return low, high


def _mlp(sizes: list[int], activation: type[nn.Module]) -> nn.Sequential:
    """Return linear layers from each of these sizes to the next, with activations between them."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), activation()]
    return nn.Sequential(*layers[:-1])


def _load_weights(actor: nn.Module, weights: dict[str, torch.Tensor], prefix: str) -> nn.Module:
    """Return the actor with these weights. A missing or spare weight is an error.

    Their names in the zip begin with `prefix`, apart from those of an `MlpPolicy`'s last layer.
    """
    *_, (last_layer, _) = actor.named_children()
    state = {}
    for name, tensor in weights.items():
        state[name.removeprefix(prefix).replace("action_net.", f"{last_layer}.")] = tensor
    actor.load_state_dict(state, strict=True, assign=True)
    return actor.requires_grad_(False)
