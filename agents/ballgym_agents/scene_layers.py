"""The layers of a network that is shared by the scenes of an episode.

The network is permutation-equivariant, as in Deep Sets (Zaheer et al., 2017): every scene passes
through the same weights, and learns of the others only through their mean and their maximum. What
it learns about one scene therefore holds for all.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


def pool_scenes(features: Tensor) -> Tensor:
    """Return the mean and maximum over scenes, from (batch, scenes, n) to (batch, 2 n)."""
    return torch.cat([features.mean(dim=1), features.max(dim=1).values], dim=1)


class SceneMixer(nn.Module):
    """A linear layer whose inputs are one scene's features and the pooled features of all."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.scene = nn.Linear(inputs, outputs, bias=False)
        self.pooled = nn.Linear(2 * inputs, outputs)

    def forward(self, features: Tensor) -> Tensor:
        """Map (batch, scenes, inputs) to (batch, scenes, outputs)."""
        mixed: Tensor = self.scene(features) + self.pooled(pool_scenes(features)).unsqueeze(1)
        return mixed


class SceneLogits(nn.Linear):
    """The last layer, which gives each scene a logit for simulating it and one for picking it."""

    def __init__(self, inputs: int) -> None:
        super().__init__(inputs, 2)

    def forward(self, features: Tensor) -> Tensor:
        """Map (batch, scenes, inputs) to (batch, 2 scenes), in the order of the env's actions."""
        return super().forward(features).transpose(1, 2).flatten(1)


def scene_encoder(
    scenes: int, entries: int, widths: Sequence[int], activation: type[nn.Module]
) -> nn.Sequential:
    """Return the hidden layers, which map (batch, scenes * entries) to (batch, scenes, width).

    The first layer sees each scene alone, and every later one mixes the scenes.
    """
    layers: list[nn.Module] = [nn.Unflatten(1, (scenes, entries))]
    for depth, (inputs, outputs) in enumerate(pairwise([entries, *widths])):
        layers.append(nn.Linear(inputs, outputs) if depth == 0 else SceneMixer(inputs, outputs))
        layers.append(activation())
    return nn.Sequential(*layers)
