"""The policy with which PPO and A2C learn an env that has several scenes."""

from typing import Any, cast

import numpy as np
import torch
from gymnasium.spaces import Discrete
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor, nn

from ballgym.envs.observations import View
from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym_agents.scene_layers import SceneActor, pool_scenes

_WEIGHT_OF_BARRIER = 0.25


class ScenePolicy(ActorCriticPolicy):
    """An SB3 policy whose network is shared by the scenes, as in `PPO(ScenePolicy, env)`.

    It takes the keywords of SB3's `MlpPolicy`. The actor's sizes in `net_arch` are those of the
    layers that every scene passes through. The first sees one scene alone, and each later one also
    sees the mean and the maximum over all scenes, so give at least two. The critic is a plain
    network on the mean and the maximum of the actor's last layer.
    """

    # SB3 stores the path of this class in each zip, so it must be the public one.
    __module__ = "ballgym_agents"

    def _build_mlp_extractor(self) -> None:
        """Make the hidden layers of the actor and the critic."""
        actions = int(self.action_space.n) if isinstance(self.action_space, Discrete) else 0
        scenes = actions // 2
        if scenes < 2 or actions % 2 or self.features_dim % scenes:
            raise InputError(
                "ScenePolicy is for an env with several scenes; make the env with scenes=2 or "
                'more, or use "MlpPolicy".'
            )
        if isinstance(self.net_arch, dict):
            actor_widths = self.net_arch.get("pi", [])
            critic_widths = self.net_arch.get("vf", [])
        else:
            actor_widths = critic_widths = self.net_arch
        actor = SceneActor(scenes, self.features_dim // scenes, actor_widths, self.activation_fn)
        extractor: Any = _SceneExtractor(actor, critic_widths, self.activation_fn)
        self.mlp_extractor = extractor

    def _build(self, lr_schedule: Schedule) -> None:
        """Make the networks as SB3 does, but leave the logits to the shared actor."""
        super()._build(lr_schedule)
        self.action_net = nn.Identity()
        if self.ortho_init:
            self.init_weights(self.actor.last_layer, gain=0.01)  # SB3's gain for this layer.
        options: dict[str, Any] = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    @property
    def actor(self) -> SceneActor:
        """The layers that lead from an observation to the logits."""
        return cast(_SceneExtractor, self.mlp_extractor).actor

    def pick_at_cap(self, settings: Settings) -> None:
        """Mask the actions that simulate, once an observation shows the cap of these settings.

        The env runs no simulation there, and picks the largest lead, which is often not the most
        probable scene. The mask makes the policy pick for itself, as the simple rules do. It is
        saved with the weights.
        """
        view = View.of(settings) if isinstance(settings, Settings) else None
        if view is None or view.space != self.observation_space:
            raise InputError(
                "pick_at_cap needs the settings of the env that the policy was made for; give it "
                "env.unwrapped.settings."
            )
        # The count is linear in the observation, so those of the unit vectors are its weights.
        simulations_per_unit = view.count_simulations(np.eye(len(view.names)))
        shares = torch.from_numpy(simulations_per_unit / settings.max_simulations)
        self.actor.share_of_cap.copy_(shares)

    def evaluate_actions(self, obs: PyTorchObs, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the values, the actions' log probabilities, and the bonus that `ent_coef` scales.

        The bonus is the entropy plus a log barrier on the probability of picking any scene. Early
        picks are mostly wrong, so that probability falls, and the entropy's gradient vanishes with
        it. A policy would then never find out when to stop. The barrier's gradient does not vanish.
        """
        values, log_probabilities, entropy = super().evaluate_actions(obs, actions)
        assert entropy is not None
        assert isinstance(self.action_dist, CategoricalDistribution)
        _, log_p_of_picks = self.action_dist.distribution.logits.chunk(2, dim=1)
        barrier = log_p_of_picks.logsumexp(dim=1)
        return values, log_probabilities, entropy + _WEIGHT_OF_BARRIER * barrier


class _SceneExtractor(nn.Module):
    """The actor and the critic's hidden layers, with the interface of SB3's `MlpExtractor`."""

    def __init__(
        self, actor: SceneActor, critic_widths: list[int], activation: type[nn.Module]
    ) -> None:
        super().__init__()
        self.actor = actor
        self.latent_dim_pi = 2 * actor.scenes
        pooled_width = 2 * actor.width
        self.value_net = nn.Sequential(*create_mlp(pooled_width, 0, critic_widths, activation))
        self.latent_dim_vf = critic_widths[-1] if critic_widths else pooled_width

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits and the critic's features."""
        features = self.actor.features(observations)
        return self.actor.logits(observations, features), self.value_net(pool_scenes(features))

    def forward_actor(self, observations: Tensor) -> Tensor:
        """Return the logits alone."""
        logits: Tensor = self.actor(observations)
        return logits

    def forward_critic(self, observations: Tensor) -> Tensor:
        """Return the critic's features alone."""
        critic_features: Tensor = self.value_net(pool_scenes(self.actor.features(observations)))
        return critic_features
