"""The layers of a network that is shared by the scenes of an episode.

The network is permutation-equivariant, as in Deep Sets (Zaheer et al., 2017): every scene passes
through the same weights, and learns of the others only through their mean and their maximum. What
it learns about one scene therefore holds for all.

Features have the shape (scenes, batch, width), since torch pools fastest over the first axis.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

# With few scenes, larger inputs help the first layer to tell small counts of votes apart. With
# many, they make training unsteady. Stored weights depend on both numbers.
_MOST_SCENES_WITH_GAIN = 4
_INPUT_GAIN = 3
_ROUNDING = 1e-4
_MASKING_PENALTY = 1e4  # An infinite one would make the entropy NaN.


def pool_scenes(features: Tensor) -> Tensor:
    """Return the mean and maximum over scenes, from (scenes, batch, n) to (batch, 2 n)."""
    return torch.cat([features.mean(dim=0), features.max(dim=0).values], dim=1)


class SceneMixer(nn.Module):
    """A linear layer whose inputs are one scene's features and the pooled features of all."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.scene = nn.Linear(inputs, outputs, bias=False)
        self.pooled = nn.Linear(2 * inputs, outputs)

    def forward(self, features: Tensor) -> Tensor:
        """Map (scenes, batch, inputs) to (scenes, batch, outputs)."""
        mixed: Tensor = self.scene(features) + self.pooled(pool_scenes(features))
        return mixed


class SceneActor(nn.Module):
    """Gives each scene a logit for simulating it and one for picking it.

    The first hidden layer sees each scene alone, and every later one mixes the scenes.

    Attributes:
        width: The number of features that each scene has in the last hidden layer.
        share_of_cap: The share of the cap on simulations that one unit of each entry of an
            observation stands for. Once those add up to 1, the actions that simulate are masked.
            It is all zeros for an actor that does not know the cap.
    """

    share_of_cap: Tensor

    def __init__(
        self, scenes: int, entries: int, widths: Sequence[int], activation: type[nn.Module]
    ) -> None:
        super().__init__()
        self.scenes = scenes
        self._input_gain = _INPUT_GAIN if scenes <= _MOST_SCENES_WITH_GAIN else 1
        sizes = [entries, *widths]
        self.width = sizes[-1]
        self.hidden = nn.Sequential()
        for depth, (inputs, outputs) in enumerate(pairwise(sizes)):
            layer = nn.Linear(inputs, outputs) if depth == 0 else SceneMixer(inputs, outputs)
            self.hidden.extend([layer, activation()])
        self.last_layer = nn.Linear(self.width, 2)
        self.register_buffer("share_of_cap", torch.zeros(scenes * entries))

    def forward(self, observations: Tensor) -> Tensor:
        """Map (batch, scenes * entries) to (batch, 2 scenes), in the order of the env's actions."""
        return self.logits(observations, self.features(observations))

    def features(self, observations: Tensor) -> Tensor:
        """Return the last hidden layer's values, with shape (scenes, batch, width)."""
        by_scene = torch.unflatten(observations, 1, (self.scenes, -1)).transpose(0, 1)
        features: Tensor = self.hidden(self._input_gain * by_scene.contiguous())
        return features

    def logits(self, observations: Tensor, features: Tensor) -> Tensor:
        """Return what `forward` does, given the `features` of these observations."""
        simulating, picking = self.last_layer(features).unbind(dim=2)
        is_at_cap = observations @ self.share_of_cap > 1 - _ROUNDING
        return torch.cat([simulating - _MASKING_PENALTY * is_at_cap, picking]).T
