"""The policy with which PPO and A2C learn an env that has several scenes."""

from typing import Any

from gymnasium.spaces import Discrete
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from ballgym.errors import InputError
from ballgym_agents.scene_layers import SceneLogits, pool_scenes, scene_encoder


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
        extractor: Any = _SceneExtractor(
            scenes, self.features_dim // scenes, actor_widths, critic_widths, self.activation_fn
        )
        self.mlp_extractor = extractor

    def _build(self, lr_schedule: Schedule) -> None:
        """Make the networks as SB3 does, and then share the actor's last layer too."""
        super()._build(lr_schedule)
        self.action_net = SceneLogits(self.mlp_extractor.latent_dim_pi)
        if self.ortho_init:
            self.init_weights(self.action_net, gain=0.01)  # SB3's gain for this layer.
        options: dict[str, Any] = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)


class _SceneExtractor(nn.Module):
    """The hidden layers, with the attributes and methods of SB3's `MlpExtractor`."""

    def __init__(
        self,
        scenes: int,
        entries: int,
        actor_widths: list[int],
        critic_widths: list[int],
        activation: type[nn.Module],
    ) -> None:
        super().__init__()
        self.policy_net = scene_encoder(scenes, entries, actor_widths, activation)
        self.latent_dim_pi = actor_widths[-1] if actor_widths else entries
        pooled_width = 2 * self.latent_dim_pi
        self.value_net = nn.Sequential(*create_mlp(pooled_width, 0, critic_widths, activation))
        self.latent_dim_vf = critic_widths[-1] if critic_widths else pooled_width

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Return the actor's features (batch, scenes, width) and the critic's (batch, width)."""
        features = self.policy_net(observations)
        return features, self.value_net(pool_scenes(features))

    def forward_actor(self, observations: Tensor) -> Tensor:
        """Return the actor's features alone."""
        features: Tensor = self.policy_net(observations)
        return features

    def forward_critic(self, observations: Tensor) -> Tensor:
        """Return the critic's features alone."""
        _, critic_features = self.forward(observations)
        return critic_features
